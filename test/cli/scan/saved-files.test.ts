import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { readText } from "../../../store/files/text.ts";
import { findPaths } from "../../../store/paths.ts";
import { usableSettings } from "../../../store/settings/settings.ts";
import { test } from "../../support/test.ts";

const SAVED = [
  ["UTF-8 with a mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["little-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
];

test.for(SAVED)("settings saved as %s are read", async ([, save], { box }) => {
  box.write(".config/swapwatch/config.json", save('{"machineName": "büro"}'));
  expect((await usableSettings(findPaths(box.env))).machineName).toBe("büro");
});

test("settings in UTF-16 with no mark are refused by name", async ({ box }) => {
  box.write(".config/swapwatch/config.json", Buffer.from("{}", "utf16le"));
  await expect(usableSettings(findPaths(box.env))).rejects.toThrow("UTF-16 with no byte-order mark");
});

test.for(SAVED)("Claude Code's settings stay %s through install and uninstall", async ([, save], { box }) => {
  const original = save('{\r\n  "language": "français"\r\n}\r\n');
  const file = box.write(".claude/settings.json", original);
  await box.run(["install", "--yes", "--no-service"]);
  expect(JSON.parse(readText(file))).toMatchObject({ language: "français", hooks: expect.any(Object) });
  expect(readFileSync(file)).toEqual(save(readText(file)));
  await box.run(["uninstall", "--yes"]);
  expect(readFileSync(file)).toEqual(original);
});

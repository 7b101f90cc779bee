import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { copyPackage } from "../support/package-copy.ts";
import { test } from "../support/test.ts";

test("a command that waits for what never comes does not exit 0", async ({ box }) => {
  const cli = copyPackage(box, "global");
  writeFileSync(join(dirname(cli), "main.cjs"), "exports.main = () => new Promise(() => {});");
  expect(await box.exec(process.execPath, [cli, "scan"])).toMatchObject({
    code: 13,
    stderr: expect.stringContaining("This is a bug"),
  });
});

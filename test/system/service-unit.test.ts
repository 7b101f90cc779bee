import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { systemdUnit } from "../../cli/setup/service-files.ts";
import { BIN, REPOSITORY } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const shipped = readFileSync(join(REPOSITORY, "systemd/swapwatch.service"), "utf8");

function verify(box, unit) {
  const file = box.write("swapwatch.service", unit);
  return box.exec("systemd-analyze", ["--user", "verify", "--recursive-errors=no", file], {
    env: { XDG_RUNTIME_DIR: box.home },
  });
}

test("systemd accepts the shipped unit without a remark", async ({ box }) => {
  expect(await verify(box, shipped)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("systemd finds the program in a folder with spaces, a percent sign and a dollar sign", async ({ box }) => {
  const node = join(box.home, "my 100%h $tools/node");
  const unit = systemdUnit(shipped, { argv: [node, BIN, "start"], env: { CODEX_HOME: '/a "b" c' } });
  expect((await verify(box, unit)).stderr).toContain("not executable");

  mkdirSync(join(node, ".."));
  symlinkSync(process.execPath, node);
  expect(await verify(box, unit)).toEqual({ code: 0, stdout: "", stderr: "" });
});

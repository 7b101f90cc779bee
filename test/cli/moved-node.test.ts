import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { copyPackage } from "../support/package-copy.ts";
import { until } from "../support/sandbox.ts";
import { servicePid, standInSystemd } from "../support/services.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

const CALL = { hook_event_name: "PreToolUse", tool_use_id: "t", tool_name: "Bash" };
const input = JSON.stringify({ session_id: "s", ...CALL, tool_input: { command: "rm -rf ~/data" } });

function copyNode(box, prefix) {
  const node = join(box.home, prefix, "bin/node");
  mkdirSync(dirname(node), { recursive: true });
  copyFileSync(process.execPath, node);
  // Some builds of Node load shared libraries from beside them.
  const [libraries, copies] = [process.execPath, node].map((program) => join(program, "../../lib"));
  mkdirSync(copies, { recursive: true });
  for (const name of existsSync(libraries) ? readdirSync(libraries) : [])
    if (/\.(so|dylib)\b/.test(name)) symlinkSync(join(libraries, name), join(copies, name));
  return node;
}

async function install(box, node, cli, flags = ["--no-service"]) {
  standInSystemd(box);
  box.write(".claude/settings.json", JSON.stringify({ statusLine: { type: "command", command: "wc -c" } }));
  box.env.PATH += ":/usr/bin";
  const { code, stderr } = await box.exec(node, [cli, "install", "--yes", "--guard", "destructive", ...flags]);
  expect([code, stderr]).toEqual([0, ""]);
}

/** As a client runs them whose PATH has no Node. */
async function runInstalled(box) {
  const { hooks, statusLine } = JSON.parse(box.read(".claude/settings.json"));
  box.write("tools/wc", '#!/bin/sh\nexec /usr/bin/wc "$@"', { mode: 0o755 });
  const run = ({ command }) => box.exec("/bin/sh", ["-c", command], { input, env: { PATH: join(box.home, "tools") } });
  return { hook: await run(hooks.PreToolUse[0].hooks[0]), line: await run(statusLine) };
}

async function expectWorking(box) {
  const { hook, line } = await runInstalled(box);
  expect(hook).toMatchObject({ code: 0, stdout: expect.stringContaining('"ask"'), stderr: "" });
  expect(line.stdout).toMatch(new RegExp(`^${input.length}\\b(?!.*cannot run)`, "s"));
}

const move = (box, from, to) => renameSync(join(box.home, from), join(box.home, to));

test("the hooks and the status line follow a link to Node's new folder, as under Homebrew", async ({ box }) => {
  const node = copyNode(box, "brew/Cellar/node@22/22.1.0");
  const link = join(box.home, "bin/node");
  mkdirSync(dirname(link));
  symlinkSync(node, link);
  await install(box, link, copyPackage(box, "brew"));
  move(box, "brew/Cellar/node@22", "brew/Cellar/node");
  rmSync(link);
  symlinkSync(node.replace("node@22", "node"), link);
  await expectWorking(box);
});

test("they and the service find the package beside a newer Node, as under nvm", async ({ box }) => {
  const [old, next] = ["my nvm/v22.1.0", "my nvm/v24.2.0"];
  await install(box, copyNode(box, old), copyPackage(box, old), []);
  // One that is too old to run swapwatch, and comes first.
  box.write("my nvm/v8.0.0/bin/node", "#!/bin/sh\nexit 1", { mode: 0o755 });
  copyPackage(box, "my nvm/v8.0.0");
  move(box, old, next);
  await expectWorking(box);
  expect(await until(() => box.read("service.exit"))).toBe("75\n");
  await box.exec("systemctl", ["--user", "enable"]);
  await until(() => box.read(join(box.state, "daemon.json")).includes(`"pid":${servicePid(box)},`));
  const { stdout } = await box.exec(join(box.home, next, "bin/node"), [
    join(box.home, next, "lib/node_modules/swapwatch/dist/swapwatch.js"),
    "doctor",
  ]);
  expect(stdout).toMatch(/^ok +hooks .*^warn +node .*written for another Node/ms);
});

test.for([
  ["Node and the package", "nvm"],
  ["a part of the package", "nvm/v22.1.0/lib/node_modules/swapwatch/dist/main.cjs"],
  ["the launcher", ".local/share"],
])("without %s, the user's own status line still prints", async ([, path], { box }) => {
  await install(box, copyNode(box, "nvm/v22.1.0"), copyPackage(box, "nvm/v22.1.0"));
  rmSync(join(box.home, path), { recursive: true });
  const { hook, line } = await runInstalled(box);
  expect(line).toMatchObject({ code: 0, stdout: expect.stringMatching(`^${input.length}\\s+swapwatch: `) });
  expect(hook.code).not.toBe(2);
});

test("without the package's dependencies, the guard asks and the status line shows a fallback", async ({ box }) => {
  const cli = copyPackage(box, "global");
  await install(box, process.execPath, cli);
  rmSync(join(cli, "../../node_modules"));
  await expectWorking(box);
  const { session, path } = box.add(switched());
  const input = JSON.stringify({ session_id: session, transcript_path: join(box.projects, path) });
  const line = await box.exec(process.execPath, [cli, "statusline", "--after", "echo mine"], { input });
  expect(line).toMatchObject({ code: 0, stdout: expect.stringMatching(/^mine {2}⚠ /) });
});

import { existsSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { onlyPrograms } from "../support/hooks.ts";
import { BIN, type Sandbox, until } from "../support/sandbox.ts";
import { standInSystemd, UNIT } from "../support/services.ts";
import { test } from "../support/test.ts";

const SETTINGS = ".claude/settings.json";
const OWN_HOOK = { matcher: "Bash", hooks: [{ type: "command", command: "lint" }] };
const OWN = `{
    "model":   "opus",
    "hooks": { "PreToolUse": [${JSON.stringify(OWN_HOOK)}], "SessionEnd": [] },
    "statusLine": { "type": "command", "command": "echo \\"it's $HOME\\"; echo two", "padding": 1 }
}`;

const settingsOf = (box) => JSON.parse(box.read(SETTINGS));
const commandOf = (box) => settingsOf(box).hooks.PreToolUse.at(-1).hooks[0].command;
const backupsOf = (box) => readdirSync(join(box.home, ".claude")).filter((name) => name.includes(".backup-"));

beforeEach<{ box: Sandbox }>(({ box }) => onlyPrograms(box));

test("install keeps what is there, backs it up, and changes nothing the second time", async ({ box }) => {
  box.write(SETTINGS, OWN, { mode: 0o644 });
  expect((await box.run(["install", "--yes"])).code).toBe(0);
  const settings = settingsOf(box);
  expect(Object.keys(settings)).toEqual(["model", "hooks", "statusLine"]);
  expect(Object.keys(settings.hooks)).toHaveLength(13);
  expect(settings.hooks.PreToolUse[0]).toEqual(OWN_HOOK);
  expect(settings.statusLine.padding).toBe(1);
  expect(box.read(SETTINGS)).toContain('\n    "model":   "opus",\n');
  expect(statSync(join(box.home, SETTINGS)).mode & 0o777).toBe(0o644);
  expect(backupsOf(box).map((name) => box.read(`.claude/${name}`))).toEqual([OWN]);

  const first = box.read(SETTINGS);
  expect((await box.run(["install", "--yes"])).stdout).toBe("Already installed; nothing to change.\n");
  expect([box.read(SETTINGS), backupsOf(box).length]).toEqual([first, 1]);
});

test("the installed commands run in an empty environment, from a folder with an awkward name", async ({ box }) => {
  box.write(SETTINGS, OWN);
  const state = join(box.home, "it's $my state");
  await box.run(["install", "--yes", "--guard", "destructive"], { env: { XDG_STATE_HOME: state } });
  const call = { hook_event_name: "PreToolUse", tool_use_id: "t", tool_name: "Bash" };
  const input = JSON.stringify({ session_id: "s", ...call, tool_input: { command: "rm -rf data" } });
  expect((await box.exec("/bin/sh", ["-c", commandOf(box)], { input })).stdout).toContain('"ask"');
  expect(existsSync(join(state, "swapwatch/journals/s.hook.jsonl"))).toBe(true);
  const line = await box.exec("/bin/sh", ["-c", settingsOf(box).statusLine.command], { input });
  expect(line.stdout).toBe(`it's ${box.home}\ntwo\n`);
});

test("it shows its changes and asks, and anything but a yes changes nothing", async ({ box }) => {
  standInSystemd(box);
  for (const input of ["", "n\n", "\n"]) {
    const { code, stdout, stderr } = await box.run(["install"], { input });
    expect(stdout).toMatch(/~\/.claude\/settings.json\n.*PreToolUse.*swapwatch.service.*Go ahead\?/s);
    expect([code, stderr]).toEqual([1, 'swapwatch: Nothing was changed; answer "y", or pass --yes.\n']);
  }
  expect(readdirSync(box.home).sort()).toEqual(["bin", "shop", "systemctl.log"]);
});

test.for([
  [["--yes"], "y\ny\n", undefined],
  [[], "y\n", undefined],
  [[], "y\nyes\n", false],
  [["--yes", "--pause-on-flag"], "", false],
])("switchModelsOnFlag needs a yes of its own: %j with %j leaves it %s", async ([args, input, expected], { box }) => {
  await box.run(["install", ...args], { input });
  expect(settingsOf(box).switchModelsOnFlag).toBe(expected);
});

test("a change that the client makes while the question is open is kept", async ({ box }) => {
  const running = box.spawn(process.execPath, [BIN, "install"]);
  await until(() => running.stdout.includes("Go ahead?"));
  box.write(SETTINGS, '{"model":"haiku"}');
  running.child.stdin.end("y\n");
  await running.exited;
  expect(settingsOf(box)).toMatchObject({ model: "haiku", statusLine: { type: "command" } });
});

test.for([
  ["1.0.128", ["PostToolUseFailure", "PostToolBatch", "PostModelSwitch", "SubagentStart", "InstructionsLoaded"]],
  ["2.0.76", ["PostToolBatch", "PostModelSwitch", "SubagentStart", "InstructionsLoaded"]],
  ["2.1.170", ["PostModelSwitch"]],
  ["2.1.251", []],
])("Claude Code %s is not given %j", async ([version, unknown], { box }) => {
  await box.run(["install", "--yes"]);
  const all = Object.keys(settingsOf(box).hooks);
  onlyPrograms(box, { claude: `echo "${version} (Claude Code)"` });
  await box.run(["install", "--yes"]);
  expect(all.filter((event) => !settingsOf(box).hooks[event])).toEqual(unknown);
});

test("a guard stays until it is turned off", async ({ box }) => {
  const guardsAfter = async (...args) => {
    await box.run(["install", "--yes", ...args]);
    expect(settingsOf(box).hooks.PreToolUse).toHaveLength(1);
    return commandOf(box).match(/(?<=--guard )\w+/g);
  };
  expect(await guardsAfter()).toEqual(["repeats"]);
  expect(await guardsAfter("--guard", "destructive", "--guard", "repeats")).toEqual(["repeats", "destructive"]);
  expect(await guardsAfter()).toEqual(["repeats", "destructive"]);
  expect(await guardsAfter("--guard", "repeats")).toEqual(["repeats", "destructive"]);
  expect(await guardsAfter("--no-guard", "repeats")).toEqual(["destructive"]);
  expect(await guardsAfter()).toEqual(["destructive"]);
  expect(await guardsAfter("--no-guard")).toBeNull();
  expect(await guardsAfter()).toBeNull();
  await box.run(["uninstall", "--yes"]);
  expect(await guardsAfter()).toEqual(["repeats"]);
  expect((await box.run(["install", "--guard", "all"])).stderr).toContain(
    "Choose from repeats, destructive, switch, agents.",
  );
});

test("a linked settings file stays a link", async ({ box }) => {
  box.write("dotfiles/claude.json", OWN);
  mkdirSync(join(box.home, ".claude"));
  symlinkSync("../dotfiles/claude.json", join(box.home, SETTINGS));
  await box.run(["install", "--yes"]);
  expect(box.read("dotfiles/claude.json")).toContain("PostModelSwitch");
  await box.run(["uninstall", "--yes"]);
  expect([lstatSync(join(box.home, SETTINGS)).isSymbolicLink(), box.read("dotfiles/claude.json")]).toEqual([true, OWN]);
});

test.for([
  ['{\n  "model": "opus",\n  "env": {,}\n}', "settings.json, line 3, is not valid JSON"],
  ["[]", "is not a JSON object"],
  ['{"hooks": {"PreToolUse": {}}}', '"hooks.PreToolUse" in'],
])("faulty settings %j are left untouched", async ([source, reason], { box }) => {
  box.write(SETTINGS, source);
  for (const command of ["install", "uninstall"]) {
    expect(await box.run([command, "--yes"])).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
  }
  expect([box.read(SETTINGS), box.read(UNIT), backupsOf(box)]).toEqual([source, "", []]);
});

test("with no service manager the hooks go in, and it says what is left to do", async ({ box }) => {
  onlyPrograms(box, { systemctl: "exit 1" });
  const { code, stderr } = await box.run(["install", "--yes"]);
  expect([code, box.read(UNIT)]).toEqual([0, ""]);
  expect(stderr).toContain('run "swapwatch start" yourself');
  expect(commandOf(box)).toContain("hook.cjs");
});

test("uninstall puts the file back byte for byte", async ({ box }) => {
  box.write(SETTINGS, OWN);
  await box.run(["install", "--yes"]);
  await box.run(["install", "--yes", "--pause-on-flag", "--guard", "repeats"]);
  await box.run(["uninstall", "--yes"]);
  expect(box.read(SETTINGS)).toBe(OWN);
});

test("uninstall keeps what the user has changed since, even inside our own entry", async ({ box }) => {
  box.write(SETTINGS, '{"switchModelsOnFlag":true}');
  await box.run(["install", "--yes", "--pause-on-flag"]);
  const settings = { ...settingsOf(box), theme: "dark" };
  settings.hooks.SessionEnd[0].hooks.push(...OWN_HOOK.hooks);
  box.write(SETTINGS, JSON.stringify(settings));
  await box.run(["uninstall", "--yes"]);
  const hooks = { SessionEnd: [{ hooks: OWN_HOOK.hooks }] };
  expect(settingsOf(box)).toEqual({ switchModelsOnFlag: true, theme: "dark", hooks });
});

test("uninstall leaves a pause that the user set, and needs no state folder", async ({ box }) => {
  const own = { switchModelsOnFlag: false, statusLine: JSON.parse(OWN).statusLine };
  box.write(SETTINGS, JSON.stringify(own));
  await box.run(["install", "--yes", "--pause-on-flag"]);
  await box.run(["uninstall", "--yes"], { env: { XDG_STATE_HOME: join(box.home, "elsewhere") } });
  expect(settingsOf(box)).toEqual(own);
});

test("a status line that the user has built around ours is not wrapped again, and uninstall names it", async ({
  box,
}) => {
  await box.run(["install", "--yes"]);
  const settings = settingsOf(box);
  settings.statusLine.command += " | cut -c1-80";
  box.write(SETTINGS, JSON.stringify(settings));
  expect((await box.run(["install", "--yes"])).stdout).toBe("Already installed; nothing to change.\n");
  expect((await box.run(["uninstall", "--yes"])).stdout).toMatch(/"statusLine" .* still runs swapwatch/);
  expect(settingsOf(box)).toEqual({ statusLine: settings.statusLine });
});

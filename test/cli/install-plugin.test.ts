import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { onlyPrograms } from "../support/hooks.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { Transcript } from "../support/transcript.ts";

const SETTINGS = ".claude/settings.json";
const PLUGIN = ".claude/skills/swapwatch";
const OWN = '{ "model":  "opus", "statusLine": { "type": "command", "command": "echo mine" } }\n';

const withClient = (box, version) => onlyPrograms(box, { claude: `echo "${version} (Claude Code)"` });
const install = (box, ...args) => box.run(["install", "--yes", "--no-service", ...args]);
const hasPlugin = (box) => existsSync(join(box.home, PLUGIN));
const pluginCheck = async (box) => (await box.json(["doctor"])).checks.find(({ name }) => name === "plugin");

beforeEach<{ box: Sandbox }>(({ box }) => {
  withClient(box, "2.1.300");
  box.write(SETTINGS, OWN);
});

test("the plugin needs nothing in the settings, and uninstall takes it out", async ({ box }) => {
  expect((await install(box, "--guard", "switch")).stdout).toContain(
    "add swapwatch's plugin\n    guard: repeats, switch",
  );
  expect([hasPlugin(box), box.read(SETTINGS)]).toEqual([true, OWN]);
  expect((await install(box)).stdout).toBe("Already installed; nothing to change.\n");
  await install(box, "--pause-on-flag");
  await box.run(["uninstall", "--yes"]);
  expect([hasPlugin(box), box.read(SETTINGS)]).toEqual([false, OWN]);
});

test("it moves between the hooks and the plugin with the client, keeps the guards, and never leaves both", async ({
  box,
}) => {
  withClient(box, "2.1.251");
  await install(box, "--guard", "repeats");
  withClient(box, "2.1.358");
  expect((await install(box)).stdout).toContain("guard: repeats");
  expect([hasPlugin(box), JSON.parse(box.read(SETTINGS))]).toEqual([true, JSON.parse(OWN)]);

  await install(box, "--guard", "repeats", "--guard", "switch");
  withClient(box, "2.1.251");
  expect(await pluginCheck(box)).toMatchObject({ status: "fail", detail: expect.stringContaining("older than") });
  expect((await install(box)).stderr).toContain("The switch guard needs the plugin");
  expect([hasPlugin(box), box.read(SETTINGS).includes("--guard repeats")]).toEqual([false, true]);
  withClient(box, "2.1.358");
  expect((await install(box)).stdout).toContain("guard: repeats, switch");
});

test("the switch guard is refused where it could not work, and nothing is changed", async ({ box }) => {
  const { code, stderr } = await install(box, "--hooks", "--guard", "switch");
  expect([code, hasPlugin(box), box.read(SETTINGS)]).toEqual([2, false, OWN]);
  expect(stderr).toContain("needs the plugin");
});

test.for(["SKILL.md", ".claude-plugin/plugin.json"])(
  "a folder of the user's own with a %s is left alone",
  async (file, { box }) => {
    box.write(`${PLUGIN}/${file}`, '{"name": "mine"}');
    expect((await install(box)).stderr).toContain("is not swapwatch's plugin");
    await box.run(["uninstall", "--yes"]);
    expect(box.read(`${PLUGIN}/${file}`)).toBe('{"name": "mine"}');
  },
);

test("doctor wants proof that the plugin loaded, and notices an outdated copy", async ({ box }) => {
  await install(box);
  expect(await pluginCheck(box)).toMatchObject({ status: "warn", detail: expect.stringContaining("no session") });
  const { session } = box.add(new Transcript().prompt());
  expect(await pluginCheck(box)).toMatchObject({ status: "fail", fix: expect.stringContaining("--hooks") });
  box.write(join(box.state, `journals/${session}.hook.1.jsonl`), JSON.stringify({ session, at: Date.now() }));
  expect(await pluginCheck(box)).toMatchObject({ status: "ok" });
  box.write(`${PLUGIN}/hooks/register.js`, "");
  expect(await pluginCheck(box)).toMatchObject({ status: "fail", detail: expect.stringContaining("another version") });
});

test("a guard is not installed where a copy from a marketplace would be loaded instead", async ({ box }) => {
  await install(box);
  box.write(SETTINGS, JSON.stringify({ enabledPlugins: { "swapwatch@swapwatch": true } }));
  expect((await install(box, "--guard", "switch")).stderr).toContain("claude plugin uninstall swapwatch@swapwatch");
  expect(await pluginCheck(box)).toMatchObject({ status: "fail", detail: expect.stringContaining("in its place") });
});

test("--guard adds, and --no-guard removes one rule or all", async ({ box }) => {
  const guardsAfter = async (flags) => /guard: (.*)/.exec((await install(box, ...flags.split(" "))).stdout)?.[1];
  expect(await guardsAfter("--guard repeats,destructive")).toBe("repeats, destructive");
  expect(await guardsAfter("--guard switch")).toBe("repeats, destructive, switch");
  expect(await guardsAfter("--no-guard destructive")).toBe("repeats, switch");
  expect(await guardsAfter("--guard destructive --no-guard")).toBe("destructive");
  expect(await guardsAfter("--no-guard")).toBe("off");
  for (const flags of ["--no-guard repeat", "--guard switch --no-guard switch"])
    expect((await install(box, ...flags.split(" "))).code).toBe(2);
});

test("a shell with no client on its PATH leaves the plugin and its guards as they are", async ({ box }) => {
  await install(box, "--guard", "switch");
  rmSync(join(box.home, "bin/claude"));
  expect((await install(box)).stdout).toBe("Already installed; nothing to change.\n");
});

test("--hooks lasts through the next install, until --no-hooks", async ({ box }) => {
  await install(box, "--hooks");
  await install(box, "--guard", "destructive");
  expect([hasPlugin(box), box.read(SETTINGS)]).toEqual([false, expect.stringContaining("--guard destructive")]);
  await install(box, "--no-hooks");
  await install(box);
  expect([hasPlugin(box), JSON.parse(box.read(SETTINGS))]).toEqual([true, JSON.parse(OWN)]);
});

test.for([undefined, true])("--no-pause-on-flag puts back %s, and five backups are kept", async (was, { box }) => {
  const original = JSON.stringify({ switchModelsOnFlag: was });
  box.write(SETTINGS, original);
  const mine = box.write(`${SETTINGS}.backup-mine`, "mine");
  for (let round = 0; round < 4; round++) {
    for (const [flag, value] of [
      ["--pause-on-flag", false],
      ["--no-pause-on-flag", was],
    ]) {
      await install(box, flag);
      expect(JSON.parse(box.read(SETTINGS)).switchModelsOnFlag).toBe(value);
    }
  }
  const backups = readdirSync(join(box.home, ".claude")).filter((name) => name.includes("backup-2"));
  expect([backups.length, box.read(`.claude/${backups.sort()[0]}`), box.read(mine)]).toEqual([5, original, "mine"]);
});

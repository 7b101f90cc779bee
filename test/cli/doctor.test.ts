import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { checkWatches } from "../../cli/setup/machine-checks.ts";
import { OUT_OF_WATCHES } from "../../daemon/ingest/watcher.ts";
import { onlyPrograms } from "../support/hooks.ts";
import { BIN, type Sandbox, UNPRIVILEGED } from "../support/sandbox.ts";
import { killService, standInSystemd } from "../support/services.ts";
import { test } from "../support/test.ts";

const SETTINGS = ".claude/settings.json";

async function examine(box, options?) {
  const { checks } = await box.json(["doctor"], options);
  return Object.fromEntries(checks.map((check) => [check.name, check]));
}

const saying = (status, words) => ({ status, detail: expect.stringContaining(words) });

beforeEach<{ box: Sandbox }>(({ box }) => {
  standInSystemd(box);
  onlyPrograms(box, { claude: "echo 2.1.251" });
});

test("on a new machine it fails, and each fault comes with its fix", async ({ box }) => {
  const { code, stdout } = await box.run(["doctor"]);
  expect(code).toBe(1);
  for (const name of ["daemon", "service", "hooks", "status line", "desktop"])
    expect(stdout).toMatch(new RegExp(`^(fail|warn)  ${name} .*\n +Fix: `, "m"));
});

test("a sound set-up passes every check", async ({ box }) => {
  onlyPrograms(box, { "notify-send": "" });
  await box.run(["install", "--yes", "--guard", "repeats"]);
  const { code, stdout } = await box.run(["doctor"], { env: { DBUS_SESSION_BUS_ADDRESS: "unix:path=none" } });
  expect(stdout).not.toMatch(/^(warn|fail)/m);
  expect(stdout).toContain("13 events in ~/.claude/settings.json; guard: repeats");
  expect(code).toBe(0);
});

test("it names the file that decides switchModelsOnFlag", async ({ box }) => {
  const after = async (path, switchModelsOnFlag) => {
    box.write(path, JSON.stringify({ switchModelsOnFlag }));
    return (await examine(box)).switchModelsOnFlag;
  };
  expect(await after(SETTINGS, "false")).toMatchObject(saying("fail", "true, the client's default"));
  for (const [path, value, status] of [
    [SETTINGS, false, "ok"],
    ["shop/.claude/settings.json", true, "warn"],
    ["shop/.claude/settings.local.json", false, "ok"],
    ["managed/managed-settings.json", true, "warn"],
    ["managed/managed-settings.d/10-pause.json", false, "ok"],
  ])
    expect(await after(path, value)).toMatchObject(saying(status, `${value}, set in ${join(box.home, path)}`));
});

test("hooks that cannot run, are turned off or lack an event are faults", async ({ box }) => {
  await box.run(["install", "--yes", "--no-service"]);
  const installed = box.read(SETTINGS);
  for (const [from, to, words] of [
    ["/hook.cjs", "/gone.cjs", "/gone.cjs, which is gone"],
    ['"statusLine"', '"disableAllHooks": true, "statusLine"', "disableAllHooks"],
    ["PostToolBatch", "Stop", "missing for PostToolBatch"],
    ['"statusLine"', ",", "is not valid JSON"],
  ]) {
    box.write(SETTINGS, installed.replaceAll(from, to));
    expect((await examine(box)).hooks).toMatchObject({
      ...saying("fail", words),
      fix: expect.stringMatching(/^[A-Z]/),
    });
  }
});

test("a stopped service, a newer client and faulty settings are each reported", async ({ box }) => {
  await box.run(["install", "--yes"]);
  await killService(box);
  box.settings({ tellModel: "no" });
  onlyPrograms(box, { codex: "echo codex-cli 9.0.0" });
  expect(await examine(box)).toMatchObject({
    service: saying("fail", "not running"),
    clients: saying("warn", "Claude Code 2.1.251, Codex 9.0.0 is newer than any tested"),
    settings: saying("fail", '"tellModel"'),
  });
});

test("a SQLite binding that does not load is a fault with a fix", async ({ box }) => {
  const { sqlite } = await examine(box, { env: { NODE_OPTIONS: "--no-addons" } });
  expect(sqlite).toMatchObject({
    status: "fail",
    fix: expect.stringMatching(/^(Use Node 22|Install swapwatch again)/),
  });
});

test("the folders to watch are weighed against the inotify limit", ({ box }) => {
  mkdirSync(join(box.projects, "a/b/tool-results"), { recursive: true });
  const statuses = [2, 4, 100].map((limit) => checkWatches([box.projects], null, limit).status);
  expect(statuses).toEqual(["fail", "warn", "ok"]);
  expect(checkWatches([], OUT_OF_WATCHES, 100)).toMatchObject({
    status: "fail",
    fix: expect.stringContaining("sysctl"),
  });
  expect(checkWatches([], "/a: permission denied", 100)).toMatchObject({
    status: "fail",
    fix: expect.not.stringContaining("sysctl"),
  });
});

test("a folder that cannot be read is named, with the daemon or without, and no limit is blamed", async ({ box }) => {
  const folder = join(box.projects, "private");
  mkdirSync(box.projects, { recursive: true });
  mkdirSync(folder, { mode: 0 });
  const command = [...UNPRIVILEGED, process.execPath, BIN];
  for (const prepare of [() => {}, () => box.startDaemon(undefined, { command })]) {
    await prepare();
    const { stdout } = await box.exec(command[0], [...command.slice(1), "doctor"]);
    expect(stdout).toMatch(/^fail +inotify +no permission to read ~\/.claude\/projects\/private.*\n +Fix: .*chmod/m);
    expect(stdout).not.toMatch(/sysctl|max_user/);
  }
});

test.for([
  ["shop/.claude/settings.local.json", { disableAllHooks: true }],
  ["managed/managed-settings.json", { strictPluginOnlyCustomization: true }],
  ["managed/managed-settings.d/10.json", { strictPluginOnlyCustomization: ["hooks"] }],
])("from a subfolder, it sees that %s turns the hooks off with %j", async ([path, settings], { box }) => {
  await box.run(["install", "--yes", "--no-service"]);
  for (const folder of [".git", "api"]) mkdirSync(join(box.project, folder), { recursive: true });
  box.write(path, JSON.stringify(settings));
  const { hooks } = await examine(box, { cwd: join(box.project, "api") });
  expect(hooks).toMatchObject(saying("fail", `${join(box.home, path)} turns them off`));
});

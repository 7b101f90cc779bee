import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { flagged } from "../support/incidents.ts";
import { startMessagesApi } from "../support/messages-api.ts";
import { startReceiver } from "../support/receiver.ts";
import { startResponsesApi } from "../support/responses-api.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { UNIT } from "../support/services.ts";
import { test } from "../support/test.ts";
import { INSIDE, startUserManager } from "../support/user-manager.ts";

const RELEASE = "988434d";
const SETTINGS = ".claude/settings.json";
const OWN = JSON.stringify({ statusLine: { type: "command", command: "echo mine" } });

function buildRelease(box) {
  const source = join(box.home, "release");
  mkdirSync(source);
  const archive = execFileSync("git", ["archive", RELEASE], { cwd: REPOSITORY, maxBuffer: 2 ** 30 });
  execFileSync("tar", ["--extract", "--directory", source], { input: archive });
  symlinkSync(join(REPOSITORY, "node_modules"), join(source, "node_modules"));
  execFileSync("npm", ["run", "build"], { cwd: source });
  return source;
}

/** As npm does: the old folder goes, and a new one takes its name. Returns the command. */
function putPackage(box, source) {
  const [root, next] = [join(box.home, "global/swapwatch"), join(box.home, "global/next")];
  for (const name of ["dist", "systemd", "package.json"])
    cpSync(join(source, name), join(next, name), { recursive: true });
  symlinkSync(join(INSIDE.repository, "node_modules"), join(next, "node_modules"));
  execFileSync("chown", ["-hR", "--reference", box.home, next]);
  rmSync(root, { recursive: true, force: true });
  renameSync(next, root);
  return join(root, "dist/swapwatch.js");
}

const address = (box) => box.read(join(box.state, "daemon.json"));
const faultsIn = ({ stdout }) => stdout.match(/^(fail|warn) +\w+/gm);

test("under a real systemd: install, doctor, a notification, an upgrade and uninstall", async ({ box }) => {
  box.write(SETTINGS, OWN);
  mkdirSync(box.projects);
  const user = await startUserManager(box);
  const cli = putPackage(box, REPOSITORY);
  user.spawn(["xvfb-run", "--auto-servernum", "dunst"]);
  await until(
    async () => (await user.exec(["busctl", "--user", "status", "org.freedesktop.Notifications"])).code === 0,
  );

  expect(await user.exec([cli, "install", "--yes"])).toMatchObject({ code: 0, stderr: "" });
  expect(faultsIn(await user.exec([cli, "doctor"]))).toEqual(["warn  clients"]);
  box.add(flagged());
  await until(async () => {
    await user.exec(["dunstctl", "close-all"]);
    return (await user.exec(["dunstctl", "history"])).stdout.includes("Opus 4.8");
  });

  const before = address(box);
  putPackage(box, REPOSITORY);
  await until(() => address(box) && address(box) !== before);
  expect(faultsIn(await user.exec([cli, "doctor"]))).toEqual(["warn  clients"]);

  expect((await user.exec([cli, "uninstall", "--yes"])).code).toBe(0);
  expect([address(box), box.read(UNIT), box.read(SETTINGS)]).toEqual(["", "", OWN]);
  expect((await user.exec(["systemctl", "--user", "is-active", "swapwatch"])).stdout).toBe("inactive\n");
});

test("an upgrade from the release, with its hooks and its service in place, loses no alert", async ({ box }) => {
  const receiver = await startReceiver(box);
  box.settings({ desktop: false, webhooks: [{ url: receiver.url }] });
  box.write(SETTINGS, OWN);
  mkdirSync(box.projects);
  const release = buildRelease(box);
  const user = await startUserManager(box);
  const cli = putPackage(box, release);
  await user.exec([cli, "install", "--yes", "--guard", "destructive"]);
  await until(() => address(box));

  const sessions = [];
  async function expectWorking() {
    const { session, path } = box.add(flagged());
    sessions.push(session);
    const { hooks, statusLine } = JSON.parse(box.read(SETTINGS));
    const call = { hook_event_name: "PreToolUse", tool_use_id: "t", tool_name: "Bash" };
    const where = { session_id: session, transcript_path: join(box.projects, path) };
    const input = JSON.stringify({ ...where, ...call, tool_input: { command: "rm -rf ~/data" } });
    const run = async ({ command }) => (await user.exec(["sh", "-c", command], { input })).stdout;
    expect(hooks.PreToolUse).toHaveLength(1);
    expect(await run(hooks.PreToolUse[0].hooks[0])).toContain('"ask"');
    expect(await run(statusLine)).toMatch(/^mine {2}⚠ Opus 4.8/);
    await until(() => receiver.requests.some(({ text }) => text.includes(session)));
  }
  await expectWorking();

  putPackage(box, REPOSITORY);
  await expectWorking();
  expect((await user.exec([cli, "show", "last"])).stderr).toContain("restart it");
  expect((await user.exec([cli, "prune", "--before", "1s"])).stderr).toContain("restart it");
  await expectWorking();
  expect((await user.exec([cli, "doctor"])).stdout).toMatch(/^warn +daemon .*\n +Fix: .*"swapwatch install"/m);

  expect(await user.exec([cli, "install", "--yes"])).toMatchObject({ code: 0, stderr: "" });
  await expectWorking();
  expect(faultsIn(await user.exec([cli, "doctor"]))).toEqual(["warn  clients"]);
  const stored = JSON.parse((await user.exec([cli, "sessions", "--json"])).stdout).sessions;
  expect(stored.map(({ id }) => id).sort()).toEqual(sessions);
  expect(receiver.requests).toHaveLength(sessions.length);

  await user.exec([cli, "uninstall", "--yes"]);
  expect([address(box), box.read(UNIT), box.read(SETTINGS)]).toEqual(["", "", OWN]);
});

test("under a real systemd: install --proxy keeps each client's server, and uninstall puts it back", async ({
  box,
}) => {
  const messages = await startMessagesApi(() => ({ parts: ["Done."] }));
  const responses = await startResponsesApi(() => ({ items: [] }));
  box.cleanUps.push(messages.close, responses.close);
  const before = {
    [SETTINGS]: `{\n  "env": {\n    "ANTHROPIC_BASE_URL": "${messages.url}"\n  }\n}\n`,
    ".codex/config.toml": `# Mine\nopenai_base_url = "${responses.url}" # the gateway\n`,
  };
  for (const [file, content] of Object.entries(before)) box.write(file, content);
  const user = await startUserManager(box);
  const cli = putPackage(box, REPOSITORY);

  const installed = await user.exec([cli, "install", "--yes", "--proxy"]);
  expect(installed).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("Remote Control") });
  const post = (url, headers, body) =>
    fetch(url, { method: "POST", headers, body: JSON.stringify(body) }).then((it) => it.text());
  const { ANTHROPIC_BASE_URL } = JSON.parse(box.read(SETTINGS)).env;
  const [, codexUrl] = /openai_base_url = "(.*)" # the gateway/.exec(box.read(".codex/config.toml"));
  expect([ANTHROPIC_BASE_URL, codexUrl]).toEqual(["http://127.0.0.1:7928", "http://127.0.0.1:7928/v1"]);
  // Without both, a request below would go to a vendor.
  expect(box.read(".config/systemd/user/swapwatch-proxy.service")).toContain(
    `"--claude-upstream" "${messages.url}/" "--codex-upstream" "${responses.url}"`,
  );
  await post(`${ANTHROPIC_BASE_URL}/v1/messages`, { "anthropic-version": "1" }, { model: "a", messages: [] });
  await post(`${codexUrl}/responses`, {}, { model: "b", input: [] });
  expect([messages.requests, responses.requests]).toMatchObject([[{ model: "a" }], [{ model: "b" }]]);
  expect((await user.exec([cli, "doctor"])).stdout).toMatch(/ok +proxy +answers .* Claude Code and Codex/);
  expect((await user.exec([cli, "install", "--yes", "--proxy"])).stdout).toContain("nothing to change");

  expect(await user.exec([cli, "uninstall", "--yes"])).toMatchObject({ code: 0, stderr: "" });
  for (const [file, content] of Object.entries(before)) expect(box.read(file)).toBe(content);
  expect(readdirSync(join(box.home, ".config/systemd/user")).filter((name) => name.startsWith("swapwatch"))).toEqual(
    [],
  );
  await expect(fetch(ANTHROPIC_BASE_URL, { headers: { origin: "http://example.com" } })).rejects.toThrow();
});

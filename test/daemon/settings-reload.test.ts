import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { HookedSession } from "../support/hooks.ts";
import { startReceiver } from "../support/receiver.ts";
import { BIN, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { switched, toolUse } from "../support/transcript.ts";

const sinksOf = async (daemon) => (await daemon.status()).sinks.map(({ name }) => name).join();

test.concurrent("a webhook is added and removed while the daemon runs, and websockets stay open", async ({ box }) => {
  const [receiver, daemon] = [await startReceiver(box), await box.startDaemon()];
  const alerts = await daemon.listen();
  const file = box.settings({ webhooks: [{ url: receiver.url }] });
  await until(async () => (await sinksOf(daemon)) === "terminal,webhook");
  box.add(switched());
  await until(() => receiver.requests.length > 0 && alerts.length > 0);
  rmSync(file);
  await until(async () => (await sinksOf(daemon)) === "terminal");
  expect(daemon.stdout.match(/Fable 5 → Opus 4.8/g)).toHaveLength(1);
});

test.concurrent("the alerts that waited for a wrong address go to the corrected one", async ({ box }) => {
  const wrong = await startReceiver(box, (response) => response.writeHead(404).end());
  const right = await startReceiver(box);
  box.settings({ webhooks: [{ url: wrong.url }] });
  await box.startDaemon();
  const { session } = box.add(switched());
  await until(() => wrong.requests.length > 0);
  box.settings({ webhooks: [{ url: right.url }] });
  expect((await until(() => right.requests[0])).text).toContain(session);
});

test.concurrent("a broken file keeps the last good settings, and the log, status and doctor say so", async ({
  box,
}) => {
  const receiver = await startReceiver(box);
  const good = { webhooks: [{ url: receiver.url }] };
  const file = box.settings(good);
  const daemon = await box.startDaemon();
  box.write(file, '{"webhooks": [');
  await until(() => daemon.stderr.includes("The last good settings stay in force"));
  expect((await box.run(["status"])).stdout).toMatch(/The last good settings are in force: .*not valid JSON/);
  expect((await box.run(["doctor"])).stdout).toMatch(/^warn +daemon +it keeps the last good settings/m);
  box.add(switched());
  await until(() => receiver.requests.length > 0);
  box.settings(good);
  await until(async () => (await daemon.status()).settingsTrouble === null);
});

test.concurrent("a file that is emptied keeps the last good settings, until it is deleted", async ({ box }) => {
  const receiver = await startReceiver(box);
  const file = box.settings({ webhooks: [{ url: receiver.url }] });
  const daemon = await box.startDaemon();
  box.write(file, "");
  expect(await until(async () => (await daemon.status()).settingsTrouble)).toContain("is empty");
  box.add(switched());
  await until(() => receiver.requests.length > 0);
  rmSync(file);
  await until(async () => (await daemon.status()).settingsTrouble === null);
  expect(await sinksOf(daemon)).toBe("terminal");
});

test.concurrent.for([
  ["the file", ".config/swapwatch/config.json"],
  ["its folder", ".config/swapwatch"],
])("a link to %s that breaks keeps the last good settings, until it is deleted", async ([, name], { box }) => {
  const [link, dotfiles] = [join(box.home, name), join(box.home, "dotfiles")];
  box.write("dotfiles/.config/swapwatch/config.json", JSON.stringify({ webhooks: [{ url: "http://127.0.0.1:9" }] }));
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(join(dotfiles, name), link);
  const daemon = await box.startDaemon();
  rmSync(dotfiles, { recursive: true });
  const reason = `${link} is a broken link`;
  expect(await until(async () => (await daemon.status()).settingsTrouble)).toContain(reason);
  expect(await sinksOf(daemon)).toBe("terminal,webhook");
  expect(await box.run(["start", "--check"])).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
  rmSync(link);
  await until(async () => (await daemon.status()).settingsTrouble === null);
  expect(await sinksOf(daemon)).toBe("terminal");
});

test.concurrent("a folder that is added is watched, with what it held as history", async ({ box }) => {
  const [runs, old, fresh] = [join(box.home, "runs"), switched(), switched()];
  box.write(join(runs, old.path), old.text);
  const daemon = await box.startDaemon();
  const alerts = await daemon.listen();
  box.settings({ watch: ["~/runs"] });
  await daemon.hasRead(1);
  box.write(join(runs, fresh.path), fresh.text);
  await until(() => alerts.length > 0);
  expect(new Set(alerts.map(({ finding }) => finding.sessionId))).toEqual(new Set([fresh.session]));
});

test.concurrent("the daemon moves to a new port, and stays where it is when that one is taken", async ({ box }) => {
  const taken = Number(new URL((await startReceiver(box)).url).port);
  const port = () => JSON.parse(box.read(join(box.state, "daemon.json")) || "{}").port;
  const spare = await box.startDaemon();
  await spare.stop();
  box.settings({ port: 0, desktop: false });
  const daemon = box.spawn(process.execPath, [BIN, "start"]);
  const first = await until(port);
  box.settings({ port: taken, desktop: false });
  await until(() => daemon.stderr.includes("it is in use"));
  expect((await box.json(["status"])).daemon.port).toBe(first);
  box.settings({ port: spare.port, desktop: false });
  await until(() => port() === spare.port);
  expect((await box.json(["status"])).daemon.port).toBe(spare.port);
});

test.concurrent.for(["", '{"webhooks": [', '{"webhook": []}'])(
  "when the file becomes %j, a restarted daemon, the hook and the commands go on with the last good settings, and say so",
  async (content, { box }) => {
    const receiver = await startReceiver(box);
    const file = box.settings({ webhooks: [{ url: receiver.url }], guard: { protectedPaths: ["~/shop/dist"] } });
    await (await box.startDaemon()).stop();
    box.write(file, content);
    const daemon = await box.startDaemon();
    box.add(switched());
    await until(() => receiver.requests.length > 0);
    const hooked = new HookedSession(box, ["destructive"]);
    const ask = async (command) => (await hooked.issue(toolUse("Bash", { command })))?.permissionDecisionReason;
    await hooked.prompt();
    expect([await ask("rm -rf dist"), await ask("make")]).toEqual([expect.stringContaining("is protected"), undefined]);
    const explained = await box.run(["guard", "explain", "rm -rf dist"]);
    expect(explained.stdout).toContain("is protected");
    for (const said of [daemon.stderr, hooked.notices.join(), explained.stderr])
      expect(said).toContain("The last good settings stay in force");

    rmSync(file);
    expect(await ask("rm -rf dist")).toBeUndefined();
    expect(box.read(join(box.state, "last-good-settings.json"))).not.toContain(receiver.url);
  },
);

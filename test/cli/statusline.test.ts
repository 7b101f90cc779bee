import { cpSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { openDatabase } from "../../store/sql/binding.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

function payloadFor(box, run) {
  cpSync(join(REPOSITORY, "test/fixtures/runs/claude-2.1.358", run, "projects"), box.projects, { recursive: true });
  const folder = join(box.projects, "-home-dev-shop");
  const file = readdirSync(folder).find((name) => name.endsWith(".jsonl"));
  return JSON.stringify({ session_id: basename(file, ".jsonl"), transcript_path: join(folder, file) });
}

const lineFor = async (box, input, ...args) => (await box.run(["statusline", ...args], { input })).stdout;

test.for([
  ["six-asked-eight-ran", "⚠ Opus 4.8 (asked Fable 5) · 8 agents, 6 known\n"],
  ["refund-twice", "⚠ Opus 4.8 (asked Fable 5) · 1 call ran twice\n"],
  ["clean", ""],
  ["overload", ""],
])("after %s the segment is the same from the files and from the store", async ([run, segment], { box }) => {
  const input = payloadFor(box, run);
  expect(await lineFor(box, input)).toBe(segment);
  await (await box.startDaemon()).hasRead(1);
  rmSync(box.projects, { recursive: true });
  expect(await lineFor(box, input)).toBe(segment);
});

test("the user's own command gets the same input, and comes first", async ({ box }) => {
  const input = payloadFor(box, "fallback");
  expect(await lineFor(box, input, "--after", "cat")).toBe(`${input}  ⚠ Opus 4.8 (asked Fable 5)\n`);
});

test("bad input, faulty settings and a failing command of the user's never fail it", async ({ box }) => {
  box.write(".config/swapwatch/config.json", "{");
  expect(await box.run(["statusline", "--after", "echo mine"], { input: "{" })).toMatchObject({
    code: 0,
    stdout: "mine\n",
  });
  const result = await box.run(["statusline", "--after", "exit 3"], { input: payloadFor(box, "fallback") });
  expect(result).toEqual({ code: 0, stdout: "⚠ Opus 4.8 (asked Fable 5)\n", stderr: "" });
});

test.for([true, false])(
  "after a change of settings all commands agree (daemon running: %s)",
  async (running, { box }) => {
    const session = box.add(switched());
    const daemon = await box.startDaemon();
    await daemon.hasRead(1);
    if (!running) await daemon.stop();
    box.settings({ acceptedSwitches: [{ from: "fable", to: "opus" }] });
    await until(async () => (await box.json(["show", "last"])).findings[0].severity === "info");
    const input = JSON.stringify({ session_id: session.session, transcript_path: join(box.projects, session.path) });
    expect((await box.run(["statusline"], { input })).stdout).toBe("");
    expect((await box.run(["sessions"])).stdout).not.toContain("warning");
  },
);

const inputFor = (box, { session, path }) =>
  JSON.stringify({ session_id: session, transcript_path: join(box.projects, path) });
const SWITCHED = "⚠ Opus 4.8 (asked Fable 5)";

/** A session that the daemon has read while all was well. `goOn` appends its fallback. */
async function beforeFallback(box) {
  const session = switched();
  const [first, ...rest] = session.text.split(/(?<=\n)/);
  box.append(session.path, first);
  const daemon = await box.startDaemon();
  await daemon.hasRead(1);
  const input = inputFor(box, session);
  expect(await lineFor(box, input)).toBe("");
  return { daemon, input, goOn: () => box.append(session.path, rest.join("")) };
}

test("with a suspended daemon, the segment comes from the files, and says so", async ({ box }) => {
  const { daemon, input, goOn } = await beforeFallback(box);
  daemon.child.kill("SIGSTOP");
  goOn();
  expect(await lineFor(box, input)).toBe(
    `${SWITCHED}  swapwatch: the daemon does not answer, run "swapwatch doctor"\n`,
  );
  daemon.child.kill("SIGCONT");
  await until(async () => (await lineFor(box, input)) === `${SWITCHED}\n`);
});

test("so it does while the store is locked", async ({ box }) => {
  const { daemon, input, goOn } = await beforeFallback(box);
  const other = openDatabase(join(box.state, "swapwatch.db")).exec("BEGIN IMMEDIATE");
  box.cleanUps.push(() => other.close());
  goOn();
  await until(async () => (await daemon.status()).storeTrouble);
  expect(await lineFor(box, input)).toContain(`${SWITCHED}  swapwatch: the daemon cannot write its store`);
});

test("a dead daemon is not taken for the program that now has its process id", async ({ box }) => {
  const { daemon, input, goOn } = await beforeFallback(box);
  await daemon.stop("SIGKILL");
  box.write(join(box.state, "daemon.json"), JSON.stringify({ pid: process.pid, port: daemon.port, token: "t" }));
  const died = 'swapwatch: the daemon has died, run "swapwatch doctor"\n';
  expect(await lineFor(box, input)).toBe(died);
  goOn();
  expect(await lineFor(box, input)).toBe(`${SWITCHED}  ${died}`);
});

test("a session outside the daemon's folders is reported, but not one that it reaches by a link", async ({ box }) => {
  const { session, path } = box.add(switched());
  await (await box.startDaemon()).hasRead(1);
  symlinkSync(box.projects, join(box.home, "link"));
  expect(await lineFor(box, inputFor(box, { session, path: `../../link/${path}` }))).toBe(`${SWITCHED}\n`);
  box.write("elsewhere/s.jsonl", "");
  const elsewhere = inputFor(box, { session: "s", path: "../../elsewhere/s.jsonl" });
  expect(await lineFor(box, elsewhere)).toContain("the daemon does not watch this session");
});

test("with no daemon, settings that cannot be read are no all-clear", async ({ box }) => {
  box.write(".config/swapwatch/config.json", '{"expectedModel": "haiku",}');
  expect(await lineFor(box, payloadFor(box, "clean"))).toContain("the settings are not valid");
});

import { utimesSync } from "node:fs";
import { expect, vi } from "vitest";
import { walk } from "../../store/files/walk.ts";
import { SteppedDaemon } from "../support/pipeline.ts";
import { Rollout } from "../support/rollout.ts";
import { toLines } from "../support/sandbox.ts";
import { zstd } from "../support/saved-runs.ts";
import { test } from "../support/test.ts";
import { switched, Transcript } from "../support/transcript.ts";

/** Each round then reads one piece of one file, however fast the machine is. */
function withShortRounds(box) {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 100));
  box.cleanUps.push(() => clock.mockRestore());
}

const appendFallback = (box, session) => box.append(session.path, toLines(session.prompt().fallback().rows.slice(-2)));

function nextRoundAlerts(daemon) {
  const before = daemon.alerts.length;
  daemon.ingest.round(Date.now());
  return daemon.alerts.slice(before).map(({ finding }) => finding.sessionId);
}

test("after a restart, a new fallback goes first, then the files that changed last", ({ box }) => {
  const sessions = Array.from({ length: 20 }, () => box.add(new Transcript().turn()));
  const daemon = new SteppedDaemon(box).sweep();
  for (const [index, session] of sessions.entries())
    if (index !== 10) utimesSync(appendFallback(box, session), 1000, 1000 + index);
  const { ingest } = daemon.restart();
  for (const file of walk(box.projects)) ingest.notice(file);
  withShortRounds(box);
  expect(nextRoundAlerts(daemon)).toEqual([sessions[19].session]);
  ingest.wake(appendFallback(box, sessions[10]));
  expect(nextRoundAlerts(daemon)).toEqual([sessions[10].session]);
  expect(daemon.drain().alerts).toHaveLength(20);
});

test("a new fallback goes before files that are copied in after it", ({ box }) => {
  const session = new Transcript().turn();
  const daemon = new SteppedDaemon(box).add(session);
  daemon.ingest.wake(appendFallback(box, session));
  for (const { path, text } of Array.from({ length: 20 }, switched)) daemon.ingest.wake(box.append(path, text));
  withShortRounds(box);
  expect(nextRoundAlerts(daemon)).toEqual([session.session]);
});

const CALLS = 100;

function addCompressed(box) {
  const rollout = new Rollout().turn("gpt-5.5");
  for (let call = 0; call < CALLS; call++) rollout.call("exec_command", { cmd: "ls" }, { output: "x".repeat(8000) });
  const [[path, text]] = Object.entries(rollout.answer().files);
  return box.append(`${path}.zst`, zstd(Buffer.from(text)));
}

const callsIn = ({ store }) => store.get("SELECT count(*) AS calls FROM calls WHERE ran").calls;

test("a compressed rollout is read in pieces, and gives way to a new fallback", ({ box }) => {
  const session = new Transcript().turn();
  const daemon = new SteppedDaemon(box).add(session);
  withShortRounds(box);
  daemon.ingest.wake(addCompressed(box));
  daemon.ingest.round(Date.now());
  daemon.ingest.wake(appendFallback(box, session));
  expect(nextRoundAlerts(daemon)).toEqual([session.session]);
  expect(callsIn(daemon)).toBeGreaterThan(0);
  expect(callsIn(daemon)).toBeLessThan(CALLS / 2);
  expect(callsIn(daemon.drain())).toBe(CALLS);
});

test.for(
  Object.entries({
    "a restart": (daemon) => daemon.restart(),
    "a round that cannot be stored": ({ store, ingest }) => {
      store.db.exec("CREATE TEMP TRIGGER fail BEFORE INSERT ON facts BEGIN SELECT raise(ABORT, 'full'); END");
      expect(() => ingest.round(Date.now())).toThrow("full");
      store.db.exec("DROP TRIGGER fail");
    },
  }),
)("a half-read compressed rollout loses nothing to %s", ([, interrupt], { box }) => {
  const daemon = new SteppedDaemon(box);
  withShortRounds(box);
  daemon.ingest.wake(addCompressed(box));
  daemon.ingest.round(Date.now());
  interrupt(daemon);
  expect(callsIn(daemon.sweep())).toBe(CALLS);
});

test("more half-read compressed rollouts than are kept in memory are all read whole", ({ box }) => {
  const daemon = new SteppedDaemon(box);
  withShortRounds(box);
  for (let file = 1; file <= 6; file++) {
    daemon.ingest.wake(addCompressed(box), Date.now() + file);
    daemon.ingest.round(Date.now());
  }
  expect(callsIn(daemon.drain())).toBe(6 * CALLS);
});

test("a session that waits for the rest of a backlog is evaluated when that rest turns live", ({ box }) => {
  const [waiting, other] = [new Transcript().turn(), new Transcript().turn()];
  const daemon = new SteppedDaemon(box).add({ ...waiting.files, ...other.files });
  const { ingest } = daemon;
  let now = 0;
  // Rounds are short, and the first evaluation seems so slow that the next one is put off.
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 100));
  box.cleanUps.push(() => clock.mockRestore());
  const otherPath = box.append(other.path, "\n");
  ingest.wake(otherPath, 1);
  ingest.wake(box.append(waiting.path, toLines(waiting.turn().rows.slice(-2))), 2);
  ingest.round(Date.now());
  now -= 400;
  ingest.wake(appendFallback(box, waiting), 2);
  expect(nextRoundAlerts(daemon)).toEqual([]);
  ingest.wake(otherPath);
  expect(daemon.drain().alerts).toMatchObject([{ finding: { sessionId: waiting.session } }]);
});

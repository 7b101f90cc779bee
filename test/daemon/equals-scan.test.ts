import { renameSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scan } from "../../cli/scan/scan.ts";
import { addCounts, countEffects } from "../../store/sql/effects.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { examineAll, recorded, SteppedDaemon } from "../support/pipeline.ts";
import { playSession, sessionEvents } from "../support/random-session.ts";
import { Sandbox } from "../support/sandbox.ts";

const RUNS = Number(process.env.SWAPWATCH_PROPERTY_RUNS ?? 60);
const RECORDINGS = ["2.1.358", "2.1.251"].flatMap((version) =>
  ["six-asked-eight-ran", "refund-twice", "flapping", "overload", "refused"].map((name) => `claude-${version}/${name}`),
);

const action = fc.record({
  kind: fc.constantFrom(
    "append",
    "append",
    "append",
    "append",
    "line",
    "line",
    "line",
    "truncate",
    "replace",
    "delete",
    "restart",
    "sweep",
  ),
  file: fc.nat(),
  bytes: fc.nat(6000),
  wakeUpLost: fc.boolean(),
});

/** Takes the files from nothing to their full content, by way of the actions. */
function play(box, daemon, files, actions) {
  const contents = Object.entries(files).map(([name, text]) => ({
    path: join(box.projects, name),
    bytes: Buffer.from(text),
    written: 0,
  }));
  const writeUpTo = (file, end) => {
    box.append(file.path, file.bytes.subarray(file.written, end));
    file.written = Math.min(end, file.bytes.length);
  };
  for (const { kind, file: index, bytes, wakeUpLost } of actions) {
    // Sessions are far longer than their agents, and get more of the actions.
    const file = contents[index % 2 ? 0 : (index >> 1) % contents.length];
    if (kind === "restart") daemon.restart();
    else if (kind === "sweep") daemon.sweep();
    else if (kind === "append") writeUpTo(file, file.written + bytes);
    else if (kind === "line") writeUpTo(file, file.bytes.indexOf("\n", file.written) + 1 || file.bytes.length);
    else if (kind === "truncate" && file.written > 0) {
      file.written = bytes % file.written;
      truncateSync(file.path, file.written);
    } else if (kind === "replace")
      renameSync(box.write(`${file.path}.new`, file.bytes.subarray(0, file.written)), file.path);
    else if (kind === "delete") {
      rmSync(file.path, { force: true });
      file.written = 0;
    }
    if (wakeUpLost) continue;
    daemon.ingest.wake(file.path);
    daemon.drain();
  }
  for (const file of contents) writeUpTo(file, file.bytes.length);
  daemon.sweep();
}

function notWithdrawn(alerts) {
  const latest = new Map(alerts.map((alert) => [alert.finding.id, alert]));
  return [...latest.values()].filter(({ change }) => change !== "withdrawn").map(({ finding }) => finding.summary);
}

async function expectDaemonToEqualScan(files, actions) {
  const box = new Sandbox();
  try {
    const daemon = new SteppedDaemon(box);
    play(box, daemon, files, actions);
    const { sessions } = await scan([box.projects]);
    const findings = sessions.flatMap((session) => session.findings);
    const comparable = (some) =>
      some
        .map(({ id, evidence, ...fields }) => fields)
        .sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
    expect(comparable(daemon.findings)).toEqual(comparable(findings));
    if (sessions.length === 1) expect(new Set(daemon.findings)).toEqual(new Set(findings));
    expect(notWithdrawn(daemon.alerts).sort()).toEqual(findings.map(({ summary }) => summary).sort());

    const { ran, unrecorded } = addCounts(countEffects(daemon.store, {}, ["class"]));
    const total = (field) => sessions.reduce((sum, { calls }) => sum + calls[field], 0);
    expect({ ran, recorded: ran - unrecorded }).toEqual({ ran: total("ran"), recorded: total("recorded") });
    const states = (some) => Object.fromEntries(some.map(({ id, model, displacedBy }) => [id, { model, displacedBy }]));
    expect(states(listSessions(daemon.store))).toEqual(states(examineAll(files)));
  } finally {
    await box.dispose();
  }
}

const actions = fc.array(action, { maxLength: 120, size: "max" });

test("whatever happens to the files of a recorded run, the daemon ends with the findings of a fresh scan", async () => {
  const property = fc.asyncProperty(fc.constantFrom(...RECORDINGS), actions, (run, steps) =>
    expectDaemonToEqualScan(recorded(run), steps),
  );
  await fc.assert(property, { seed: 1, numRuns: RUNS });
}, 600_000);

test("the same holds for random sessions, from new clients and from ones that name no requested model", async () => {
  const property = fc.asyncProperty(sessionEvents, fc.boolean(), actions, (events, old, steps) => {
    const session = playSession(events);
    if (old) for (const row of session.rows) delete row.requestedModel;
    return expectDaemonToEqualScan(session.files, steps);
  });
  const overridesAfterAPick = ["pick prompt override", "pick override prompt override"].map((names) =>
    names.split(" ").map((name) => [name, Number(name === "pick")]),
  );
  const editLongAfterARefusal = Object.entries({ refusedLaunch: 1, call: 0, edit: 3, respelledCall: 3 });
  const twoReads = [2125, 0].map((bytes) => ({ kind: bytes ? "append" : "line", file: 0, bytes }));
  await fc.assert(property, {
    seed: 2,
    numRuns: RUNS * 2,
    examples: [...overridesAfterAPick.map((events) => [events, true, []]), [editLongAfterARefusal, false, twoReads]],
  });
}, 600_000);

test("the same holds when each row is read as it is written, and agents pass a limit", async () => {
  const settings = {
    agentBurst: { perMinute: 3, total: 5 },
    agentBudget: { session: { running: 1, total: 3, depth: 1, usd: 0.005 } },
    allowedAgentModels: ["fable", "opus"],
    expectedEffort: "high",
  };
  const property = fc.asyncProperty(sessionEvents, async (events) => {
    const [box, session] = [new Sandbox(), playSession(events)];
    try {
      const daemon = new SteppedDaemon(box, settings).addLineByLine(session);
      const [{ findings, agents, agentList }] = examineAll(session.files, settings);
      const comparable = (some) => new Set(some.map(({ evidence, ...fields }) => fields));
      expect(comparable(daemon.findings)).toEqual(comparable(findings));
      expect(listSessions(daemon.store)).toMatchObject([{ agentsRan: agents.ran, agentsRecorded: agents.recorded }]);
      const stored = daemon.store.column("SELECT body FROM agent_rows ORDER BY id").map((body) => JSON.parse(body));
      expect(agentList.sort((a, b) => (a.id < b.id ? -1 : 1))).toMatchObject(stored);
    } finally {
      await box.dispose();
    }
  });
  await fc.assert(property, { seed: 4, numRuns: RUNS });
}, 600_000);

test("the same holds when a fork copies the history, whichever of the two is read first", async () => {
  const property = fc.asyncProperty(sessionEvents, fc.constantFrom("0", "f"), actions, (events, first, steps) => {
    const session = playSession(events);
    const fork = session.session.replace(/^.{8}/, first.repeat(8));
    return expectDaemonToEqualScan(
      { ...session.files, [`-shop/${fork}.jsonl`]: session.text.replaceAll(session.session, fork) },
      steps,
    );
  });
  const flapping = "overload turn overload turn overload restriction".split(" ").map((name) => [name, 0]);
  const forkInBetween = [
    [0, 1880],
    [0, 0],
    [1300471974, 2273],
    [0, 2452],
  ].map(([file, bytes]) => ({ kind: bytes ? "append" : "line", file, bytes }));
  await fc.assert(property, { seed: 3, numRuns: RUNS, examples: [[flapping, "0", forkInBetween]] });
}, 600_000);

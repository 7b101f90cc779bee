import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { StoredFacts } from "../../store/sql/facts.ts";
import { listProblems } from "../../store/sql/files.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { recorded, SteppedDaemon } from "../support/pipeline.ts";
import { toLines } from "../support/sandbox.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, switched, Transcript, toolUse } from "../support/transcript.ts";

const changes = (daemon) => daemon.alerts.map(({ change, finding }) => `${change} ${finding.kind}`);

/** Appends the rows that `step` adds. */
function grow(daemon, transcript, step) {
  const before = transcript.rows.length;
  step(transcript);
  return daemon.add({ [transcript.path]: toLines(transcript.rows.slice(before)) });
}

test("history from before the first start is stored without alerts, and what follows it alerts", ({ box }) => {
  const session = switched();
  box.append(session.path, session.text);
  const daemon = new SteppedDaemon(box).sweep();
  expect([daemon.findings.length, daemon.alerts]).toEqual([1, []]);
  grow(daemon, session, (t) => t.wait(3_600_000).turn(SONNET));
  expect(daemon.alerts).toMatchObject([{ seq: 1, change: "raised", finding: { from: OPUS, to: SONNET } }]);
});

test("what happened while the daemon was down alerts, however old its timestamps", ({ box }) => {
  const daemon = new SteppedDaemon(box).sweep();
  const session = switched();
  box.append(session.path, session.text);
  expect(changes(daemon.restart().sweep())).toEqual(["raised model-switch"]);
});

test("a line that was half written at the first start alerts when it is finished", ({ box }) => {
  const { path, text } = new Transcript().turn().prompt().fallback();
  box.append(path, text.slice(0, -40));
  const daemon = new SteppedDaemon(box).sweep();
  expect([daemon.findings, listProblems(daemon.store)]).toEqual([[], []]);
  expect(changes(daemon.add({ [path]: text.slice(-40) }))).toEqual(["raised model-switch"]);
});

test("a whole record alerts before its newline, and not again after it", ({ box }) => {
  const { path, text } = new Transcript().turn().prompt().fallback();
  const daemon = new SteppedDaemon(box).add({ [path]: text.trimEnd() });
  expect(changes(daemon)).toEqual(["raised model-switch"]);
  expect(changes(daemon.add({ [path]: "\n" }))).toEqual(["raised model-switch"]);
});

test("a file that is rewritten to the same length is read again", ({ box }) => {
  const [first, second] = [switched(), switched()];
  const daemon = new SteppedDaemon(box).add(first.files);
  box.write(join(box.projects, first.path), second.text);
  expect(first.text.length).toBe(second.text.length);
  expect(daemon.sweep().alerts.map(({ finding }) => finding.sessionId)).toEqual([first.session, second.session]);
});

test("a replaced file moves the evidence, and alerts no second time", ({ box }) => {
  const session = switched();
  const daemon = new SteppedDaemon(box).add(session.files);
  renameSync(box.write("new", `\n\n${session.text}`), join(box.projects, session.path));
  expect(daemon.sweep().findings).toMatchObject([{ evidence: [{ line: 6 }] }]);
  expect(changes(daemon)).toEqual(["raised model-switch"]);
});

test("the store outlives a deleted transcript", ({ box }) => {
  const session = switched();
  const daemon = new SteppedDaemon(box).add(session.files);
  rmSync(box.projects, { recursive: true });
  daemon.ingest.wake(join(box.projects, session.path));
  expect([daemon.drain().findings.length, listProblems(daemon.store)]).toEqual([1, []]);
});

test.for(["00000000", "ffffffff"])("history copied into session %s raises nothing again", (prefix, { box }) => {
  const session = switched();
  const daemon = new SteppedDaemon(box).add(session.files);
  const [{ id }] = daemon.findings;
  daemon.add({ "-shop/copy.jsonl": session.text.replaceAll(session.session, `${prefix}-copy`) });
  expect(daemon.findings).toMatchObject([{ id }]);
  expect(changes(daemon).filter((change) => change !== "updated model-switch")).toEqual(["raised model-switch"]);
});

test("an agent raises nothing while its launch streams, and alerts once a fallback withdraws it", ({ box }) => {
  const session = new Transcript().prompt();
  session.agent(review("money gate")).reply().wait(600_000);
  const daemon = new SteppedDaemon(box).add(session.files);
  expect(daemon.alerts).toEqual([]);
  expect(changes(grow(daemon, session, (t) => t.fallback()))).toEqual([
    "raised model-switch",
    "raised agent-unrecorded",
  ]);
});

test.for(["2.1.358", "2.1.251"])(
  "read line by line, the six-agent incident of %s raises five findings and withdraws none",
  (version, { box }) => {
    const daemon = new SteppedDaemon(box);
    const files = Object.entries(recorded(`claude-${version}/six-asked-eight-ran`)).sort(
      ([a], [b]) => b.length - a.length,
    );
    for (const [path, text] of files) for (const line of text.split(/(?<=\n)/)) daemon.add({ [path]: line });
    expect(changes(daemon).sort()).toEqual(
      ["agent-duplicate", "agent-duplicate", "agent-unrecorded", "agent-unrecorded", "model-switch"].map(
        (kind) => `raised ${kind}`,
      ),
    );
  },
);

test("a finding whose cause arrives late is updated under the same id", ({ box }) => {
  const session = new Transcript().turn(OPUS).turn(SONNET);
  const daemon = new SteppedDaemon(box).add(session.files);
  grow(daemon, session, (t) =>
    t.system("informational", { content: "Switched to Sonnet 4.6 due to high demand for Opus 4.8" }),
  );
  const [{ finding }] = daemon.alerts;
  expect(daemon.alerts).toMatchObject([
    { finding: { cause: "unknown" } },
    { change: "updated", finding: { id: finding.id, cause: "overload" } },
  ]);
});

test("a damaged line is reported with file and line, its whole record is used, and reading goes on", ({ box }) => {
  const session = switched();
  const lines = session.text.split(/(?<=\n)/);
  lines[3] = `{"type":"user","mess${lines[3]}`;
  const daemon = new SteppedDaemon(box).add({ [session.path]: lines.join("") });
  expect(listProblems(daemon.store)).toEqual([
    { file: join(box.projects, session.path), line: 4, reason: expect.stringContaining("damaged") },
  ]);
  expect(daemon.findings).toMatchObject([{ cause: "refusal" }]);
});

test("a file that cannot be read is reported until it can be", ({ box }) => {
  const session = switched();
  const daemon = new SteppedDaemon(box).add({ "-shop/other.jsonl": "" });
  const path = join(box.projects, session.path);
  symlinkSync(path, path);
  daemon.ingest.wake(path);
  expect(listProblems(daemon.drain().store)).toMatchObject([{ file: path, line: null }]);
  rmSync(path);
  expect([listProblems(daemon.add(session.files).store), daemon.alerts.length]).toEqual([[], 1]);
});

test("a session that makes the probes throw is reported, and holds up no other", ({ box }) => {
  const [broken, sound] = [switched(), switched()];
  const daemon = new SteppedDaemon(box).add(broken.files);
  daemon.store.run("UPDATE facts SET body = json_remove(body, '$.retracted')");
  daemon.ingest.wake(box.append(broken.path, toLines(broken.turn(SONNET).rows.slice(-2))));
  expect(daemon.ingest.round(0).failures).toMatchObject([{ session: broken.session }]);
  expect(daemon.add(sound.files).alerts.at(-1).finding.sessionId).toBe(sound.session);
});

test("new effect rules reclassify stored history without alerts", ({ box }) => {
  const daemon = new SteppedDaemon(box).add(new Transcript().prompt().run("./deploy.sh").reply().files);
  daemon.settings = { effectRules: [{ command: "deploy.sh", class: "outward" }] };
  expect(daemon.restart().sweep().store.all("SELECT class FROM calls")).toEqual([{ class: "outward" }]);
  expect(daemon.alerts).toEqual([]);
});

test("staying on the fallback model is a state, which ends with the operator's next pick", ({ box }) => {
  const session = switched();
  const daemon = new SteppedDaemon(box).add(session.files);
  expect(listSessions(grow(daemon, session, (t) => t.turn(OPUS)).store)).toMatchObject([
    { model: OPUS, chosen: FABLE, displacedBy: "refusal" },
  ]);
  expect(listSessions(grow(daemon, session, (t) => t.pick("Opus 4.8")).store)).toMatchObject([
    { model: OPUS, displacedBy: null },
  ]);
});

function launch(t, topic, model = OPUS) {
  const use = review(topic);
  t.reply(model, [use]).agent(use).reply(model);
  return t.result(use);
}

const HISTORIES = {
  turns: (t) => t.prompt().run("make", OPUS).reply(OPUS),
  "calls after a fallback": (t, n) => t.run(`make ${n % 3}`, OPUS),
  agents: (t, n) => launch(t.wait(5000), `shard ${n}`),
  "agents in a burst": (t, n) => launch(t, `shard ${n}`),
  incidents: (t, n) =>
    t
      .pick("Fable 5")
      .prompt()
      .started(toolUse("Bash", { command: `./pay ${n}` }))
      .fallback()
      .run(`./pay ${n}`, OPUS),
};

test.for(Object.entries(HISTORIES))("one more call or agent reads no more after many %s", ([, step], { box }) => {
  const daemon = new SteppedDaemon(box);
  const decode = vi.spyOn(StoredFacts.prototype, "decode");
  // A round ends by the clock, and each round evaluates.
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  box.cleanUps.push(
    () => decode.mockRestore(),
    () => clock.mockRestore(),
  );
  const [few, many] = [30, 120].map((count) => {
    const session = switched();
    for (let n = 0; n < count; n++) step(session, n);
    daemon.add(session);
    decode.mockClear();
    grow(daemon, session, (t) => launch(t.run("make 1", OPUS), "the rest"));
    const { files } = session.agents.at(-1);
    for (const [path, text] of Object.entries(files)) daemon.ingest.wake(box.append(path, text));
    daemon.drain();
    expect(listSessions(daemon.store).find(({ id }) => id === session.session).agentsRan).toBe(session.agents.length);
    return decode.mock.calls.length;
  });
  expect(many).toBe(few);
});

test("a new effect rule reclassifies a call that the proxy saw too", ({ box }) => {
  const session = new Transcript().prompt().run("./deploy.sh").reply();
  const { message } = session.rows[1];
  const call = { id: message.content[0].id, tool: "Bash", effect: "unknown", label: "./deploy.sh", fingerprint: "f" };
  const exchange = { swapwatch: 1, source: "wire", event: "exchange", class: "turn", status: 200, requested: FABLE };
  const at = Date.parse(session.rows[0].timestamp) + 50;
  const wire = toLines([{ ...exchange, at, session: session.session, reply: { id: message.id, calls: [call] } }]);
  const daemon = new SteppedDaemon(box).add({ ...session.files, "wire.jsonl": wire });
  daemon.settings = { effectRules: [{ command: "deploy.sh", class: "outward" }] };
  expect(daemon.restart().sweep().store.all("SELECT class FROM calls")).toEqual([{ class: "outward" }]);
});

test("what a new decoder no longer reads goes without an alert, and what a file has lost stays", ({ box }) => {
  const [session, shortened] = [new Transcript().prompt().run("make").reply(), switched()];
  const daemon = new SteppedDaemon(box).add(session).add(shortened);
  box.write(join(box.projects, shortened.path), toLines(shortened.rows.slice(0, 2)));
  daemon.sweep().store.run("UPDATE facts SET key = key || 'x', hash = key_hash(key || 'x') WHERE key GLOB 'call:*'");
  daemon.settings = { effectRules: [{ command: "make", class: "outward" }] };
  expect(daemon.restart().sweep().store.all("SELECT class FROM calls")).toEqual([{ class: "outward" }]);
  expect([daemon.findings.length, changes(daemon)]).toEqual([1, ["raised model-switch"]]);
});

test("new settings change stored findings without alerts, and the next line still alerts", ({ box }) => {
  const session = switched();
  const daemon = new SteppedDaemon(box).add(session).add(new Transcript().turn(SONNET));
  daemon.settings = { acceptedSwitches: [{ from: FABLE, to: OPUS }], expectedModel: FABLE };
  grow(daemon.restart(), session, (t) => t.wait(3_600_000).turn(SONNET));
  expect(daemon.findings.map(({ to, severity }) => `${to} ${severity}`).sort()).toEqual([
    `${OPUS} info`,
    `${SONNET} warning`,
    `${SONNET} warning`,
  ]);
  expect(daemon.alerts.slice(1)).toMatchObject([{ change: "raised", finding: { from: OPUS, to: SONNET } }]);
});

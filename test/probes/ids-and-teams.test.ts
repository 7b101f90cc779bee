import { expect } from "vitest";
import { examine, examineAll, SteppedDaemon } from "../support/pipeline.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";
import { crashed, team, UNSEEN_SAMPLES } from "../support/unseen-samples.ts";

const summaries = (kind, name) => examine(UNSEEN_SAMPLES[kind][name][1]()).findings.map(({ summary }) => summary);

function numberedFromZero(t, ...commands) {
  for (const command of commands) {
    const use = toolUse("Bash", { command }, "call_0");
    t.started(use).reply(FABLE, [use]).result(use);
  }
  return t;
}

test("calls that share an id each count, in an agent too, and rows that a compaction writes again do not", () => {
  const t = numberedFromZero(new Transcript().prompt(), "git push", "touch a");
  numberedFromZero(t.agent(review("cost")), "rm -rf data");
  t.rows.push(...t.rows);
  expect(examine(t).effects).toEqual({ outward: 1, write: 1, destructive: 1 });
});

test("responses in two sessions that share only their id are no copies", () => {
  const sessions = [FABLE, OPUS].map((model) => new Transcript().turn(model));
  for (const { rows } of sessions) rows[1].message.id = "msg_01TheSameEveryTime";
  const found = examineAll(Object.assign({}, ...sessions.map(({ files }) => files)));
  expect(found.map(({ verdict }) => verdict)).toEqual(["as-requested", "as-requested"]);
});

test("a result that a resume makes up is no proof that the call ran", () => {
  expect([crashed({ started: false }), crashed()].map((t) => examine(t).callList[0].outcome)).toEqual([
    "issued",
    "ran",
  ]);
});

test("an ignored choice is named as that", () => {
  expect(summaries("model-switch", "a pick, and the old model goes on").at(-1)).toBe(
    "The pick of Opus 4.8 did not take effect, and Fable 5 went on.",
  );
  expect(summaries("model-switch", "two such skills")[0]).toBe('The skill "tidy" names Haiku 4.5, but ran on Fable 5.');
});

test("an effort that is lost at a resume is a warning, and one that is gained is not", () => {
  const resumedAt = (effort) =>
    new Transcript().turn(FABLE, { effort: "high" }).row({ type: "cost-state" }).turn(FABLE, { effort });
  expect(["low", "max"].map((effort) => examine(resumedAt(effort)).findings)).toMatchObject([
    [{ cause: "resume", severity: "warning" }],
    [{ cause: "resume", severity: "info" }],
  ]);
});

test("a teammate is an agent of its lead, with its calls and cost, and runs until it is idle", () => {
  const lead = team(SONNET);
  const [session, ...others] = examineAll(lead.files);
  expect([others, session.agentsRunning, session.effects]).toEqual([[], 1, { outward: 1 }]);
  expect(Object.keys(session.agentList[0].cost.byModel)).toEqual([SONNET]);
  lead.agents[0].reply(SONNET);
  expect(examine(lead).agentsRunning).toBe(0);
});

test("a teammate goes to the lead that launched it, not to an earlier team with its name", () => {
  const [earlier, later] = [team(SONNET), team(OPUS)];
  for (const { rows } of [later, ...later.agents])
    for (const row of rows) row.timestamp = row.timestamp.replace("2026", "2027");
  const sessions = examineAll({ ...later.files, ...earlier.files });
  expect(sessions.map(({ id, agentList }) => [id, agentList[0].model]).sort()).toEqual([
    [earlier.session, SONNET],
    [later.session, OPUS],
  ]);
});

test.for(["lead", "teammate"])("the daemon joins a team when it reads the %s first", async (first, { box }) => {
  const lead = team(OPUS);
  const [teammate] = lead.agents;
  const daemon = new SteppedDaemon(box);
  for (const t of first === "lead" ? [lead, teammate] : [teammate, lead]) daemon.add({ [t.path]: t.text });
  teammate.rows.length = 0;
  daemon.add({ [teammate.path]: teammate.run("touch a", OPUS).text });
  expect(daemon.findings).toMatchObject([{ sessionId: lead.session, agentId: "tester@shop", to: OPUS }]);
  expect(daemon.store.all("SELECT count(*) AS calls FROM calls WHERE agent_id = 'tester@shop'")).toEqual([
    { calls: 2 },
  ]);
  expect((await box.json(["show", teammate.session])).id).toBe(lead.session);
});

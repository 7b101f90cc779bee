/** The plugin's own view of a session, driven by what the client shows it. */

import { expect, test } from "vitest";
import { describeClaudeCall } from "../../probes/clients/claude-code/tools.ts";
import { judgeAgents } from "../../probes/guard/agents.ts";
import { noteFor } from "../../probes/guard/note.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../probes/settings.ts";
import { PluginSession } from "../support/plugin-session.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";

const flagged = () => new PluginSession().prompt().request(FABLE, FABLE).run("./pay 42").fallBack();

test("a retry that is still under way is no finding", () => {
  const client = new PluginSession().prompt().request(FABLE, FABLE).end("refusal").request(FABLE, FABLE);
  expect(client.live.evaluate().findings).toEqual([]);
  expect(client.end().live.evaluate().findings).toMatchObject([{ kind: "refusal", outcome: "answered" }]);
});

test("a stop holds for the client's own turns, and the operator's next prompt asks again", () => {
  const client = flagged();
  expect(client.hold(OPUS)).toMatchObject({
    stopped: false,
    reason: expect.stringContaining('ran the Bash call "./pay 42"'),
  });
  expect(client.reply("deny").record({ event: "not-sent" }).prompt("client").request(OPUS).hold(OPUS)).toMatchObject({
    stopped: true,
  });
  expect(client.prompt().request(OPUS).hold(OPUS)).toMatchObject({ stopped: false });
  expect(client.reply("skipped").end().prompt().request(OPUS).hold(OPUS)).toBeUndefined();
});

test("going on covers one stay on the model, and not the next fallback to it", () => {
  const client = flagged().reply("skipped").end().pick(FABLE).prompt().request(FABLE);
  expect(client.hold(FABLE)).toBeUndefined();
  expect(client.fallBack().hold(OPUS)).toMatchObject({ stopped: false });
});

test("a change that nothing explains is asked about, and one after an interrupted request and a pick is not", () => {
  expect(new PluginSession().prompt().answer(FABLE).prompt().request(SONNET).hold(SONNET).reason).toContain(
    "no cause on record",
  );
  expect(
    new PluginSession().prompt().request(FABLE).pick(SONNET).prompt().request(SONNET).hold(SONNET),
  ).toBeUndefined();
});

test("a gateway's swap is held whenever it answers, and the request itself never", () => {
  const client = new PluginSession().prompt().answer(FABLE).prompt().request(FABLE, SONNET);
  expect(client.hold(SONNET)).toBeDefined();
  expect(client.end().prompt().request(FABLE).hold(FABLE)).toBeUndefined();
  expect(client.end().prompt().request(FABLE, SONNET).hold(SONNET)).toBeDefined();
  expect(client.end().prompt().answer(FABLE).status).toBe("was on Sonnet 4.6");
});

test("an acknowledgement clears the status line until something new happens", () => {
  const client = flagged().end();
  expect(client.status).toBe("Opus 4.8 (asked Fable 5) · 1 withdrawn call ran");
  expect(client.record({ event: "ack" }).prompt().answer(OPUS).status).toBe("");
  expect(client.pick(FABLE).prompt().request(FABLE).fallBack().status).toBe(
    "Opus 4.8 (asked Fable 5) · switched 2 times",
  );
});

test("the note sums up ten fallbacks in one line", () => {
  const client = new PluginSession();
  for (let n = 0; n < 10; n++) client.pick(FABLE).prompt().request(FABLE).fallBack().end();
  expect(noteFor(client.live.evaluate().session, null)).toMatch(/^[^\n]*, 10 times from Fable 5 to Opus 4.8\. [^\n]*$/);
});

test("a long turn leaves the excerpt small, and a late repeat is still caught", () => {
  const client = flagged().end();
  for (let n = 0; n < 500; n++)
    client
      .request(OPUS, OPUS)
      .run(`./pay ${n % 5}`)
      .end("tool_use");
  client.request(OPUS, OPUS).run("./pay 42");
  expect(client.questions).toEqual(["./pay 42"]);
  expect(client.live.excerptSession().main.facts.length).toBeLessThan(20);
  expect(client.live.evaluate().session.calls.size).toBe(502);
});

test("a launch counts towards the budget after its response has ended, and before its agent starts", () => {
  const client = new PluginSession().prompt().request(FABLE);
  client.live.settings = { ...DEFAULT_PROBE_SETTINGS, agentBudget: { session: { total: 1 } } };
  const launch = (id) => ({ event: "call", id, ...describeClaudeCall("Agent", { prompt: id }, []) });
  client.record(launch("first"), { event: "batch", ids: ["first", "second"] }, launch("second"));
  expect([...judgeAgents(client.live.evaluate().session).keys()]).toEqual(["second"]);
});

test("one more agent in a healthy session is no reason to evaluate it at once", () => {
  const client = flagged().end();
  client.now += 120_000;
  const { notable, whole } = client.live.revision;
  client.request(OPUS, OPUS).launch("tables", OPUS).end("tool_use");
  expect(client.live.revision.notable).toBe(notable);
  expect(client.live.revision.whole).toBeGreaterThan(whole);
  expect(client.request(OPUS, OPUS).run("./pay 42").live.revision.notable).toBeGreaterThan(notable);
});

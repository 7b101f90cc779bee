/** Each probe's sample goes through the daemon, a small and a large scan and the plugin, and shows on every surface. */

import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scan } from "../cli/library.ts";
import { KINDS, probeOf } from "../probes/detectors/list.ts";
import { reloadedPlugin } from "./support/plugin-client.ts";
import { PluginSession } from "./support/plugin-session.ts";
import { SAMPLES } from "./support/samples.ts";
import { Sandbox, until } from "./support/sandbox.ts";
import { FABLE, OPUS } from "./support/scenarios.ts";
import { Transcript, toolUse } from "./support/transcript.ts";

const SETTINGS = { allowedAgentModels: ["haiku"], agentBudget: { session: { running: 4 } } };

const asked = () => new PluginSession().record({ event: "start", version: "2.1.358" }).prompt().request(FABLE, FABLE);
const launches = (count) => Array.from({ length: count }).reduce((it, _, n) => it.launch(`part ${n}`, FABLE), asked());
const contextOf = (tokens) => ({ event: "window", tokens, model: FABLE });

/** By kind: the name of its transcript sample, the like in the plugin, and its words in a status line. */
const CASES = {
  "model-switch": ["a fallback record and the answer after it", () => asked().fallBack().end(), "(asked Fable 5)"],
  "setting-change": [
    "an effort that falls after many turns",
    () => asked().record(contextOf(1e6)).end().prompt().record(contextOf(2e5)).answer(FABLE),
    "(was ",
  ],
  refusal: ["two refusals in one turn", () => asked().end("refusal").prompt(), "1 request refused"],
  flapping: [
    "two fallbacks in half an hour",
    () => asked().fallBack().end().pick(FABLE).prompt().request(FABLE).fallBack().end(),
    "switched 2 times",
  ],
  "child-switch": [
    "a child's fallback",
    () => asked().record({ event: "child-report", child: "c", from: FABLE, to: OPUS, cause: "refusal" }),
    "child on Opus 4.8",
  ],
  "agent-alias": [
    "two agents launched as opus, some turns after a fallback",
    () => asked().fallBack().launch("cost", OPUS, { model: "opus" }),
    '"opus" agents on Opus 4.8',
  ],
  "agent-model": ["an agent on a model that is not listed", () => launches(1), "1 agent on another model"],
  "agent-burst": ["26 agents in a minute", () => launches(26), "burst of agents"],
  "agent-budget": ["five at once", () => launches(5), "agents over budget"],
  "agent-unrecorded": ["a launch with no row, then a fallback", () => launches(1).fallBack(), "1 agent, 0 known"],
  "agent-duplicate": [
    "a withdrawn launch made again",
    () => launches(1).fallBack().launch("part 0", OPUS),
    "2 agents, 1 known",
  ],
  "effect-unrecorded": [
    "a started call with no row, then a fallback",
    () => asked().run("./pay 42").fallBack(),
    "1 withdrawn call ran",
  ],
  "effect-repeated": [
    "a refused call that the same model retries",
    () => asked().run("./pay 42").fallBack().run("./pay 42"),
    "1 call ran twice",
  ],
  "guard-stopped": [
    "a stop at the switch guard",
    () => asked().fallBack().reply("ask").reply("deny"),
    "stopped by the switch guard",
  ],
  "guard-waiting": [
    "a question in a background session",
    () => asked().record({ event: "guard", callId: "c", rule: "repeats", decision: "ask", background: true }),
    "waiting for your answer",
  ],
};

const box = new Sandbox();
const samples = {};
let daemon, alerts, largeScan;

beforeAll(async () => {
  box.settings(SETTINGS);
  daemon = await box.startDaemon();
  alerts = await daemon.listen();
  let files = 0;
  for (const [kind, [name]] of Object.entries(CASES)) {
    const paths = Object.entries(SAMPLES[kind][name][1]().files).map(([path, text]) =>
      box.append(`${kind}/${path}`, text),
    );
    samples[kind] = paths[0];
    files += paths.length;
  }
  await daemon.hasRead(files);
  const padding = new Transcript().prompt().result(toolUse("Read", {}), "text ".repeat(10_000_000));
  largeScan = await box.json(["scan", box.projects, box.write("padding.jsonl", padding.text)]);
}, 60_000);

afterAll(() => box.dispose());

test("every probe has a case", () => {
  expect(Object.keys(CASES)).toEqual(KINDS);
});

test.for(Object.entries(CASES))("%s", async ([kind, [, inPlugin, short]]) => {
  const small = await scan([join(box.projects, kind)], { settings: SETTINGS });
  const { id, sessionId, summary } = small.sessions.flatMap(({ findings }) => findings).find((it) => it.kind === kind);
  const isOurs = (finding) => finding.id === id && finding.summary === summary;
  expect(largeScan.sessions.flatMap(({ findings }) => findings).filter(isOurs)).toHaveLength(1);
  await until(() => alerts.some(({ finding }) => isOurs(finding)));

  const input = JSON.stringify({ session_id: sessionId, transcript_path: samples[kind] });
  const [line, shown, status] = await Promise.all([
    box.run(["statusline"], { input }),
    box.run(["show", sessionId]),
    box.json(["status"]),
  ]);
  expect(line.stdout).toContain(short);
  expect(shown.stdout).toContain(`Open: ${line.stdout.replace("⚠ ", "")}`);

  const get = async (path) => (await fetch(`${daemon.url}/api/${path}`, { headers: daemon.headers })).json();
  const open = (await get(`sessions/${sessionId}`)).findings.filter(({ state }) => state === "open");
  const [row] = (await get(`sessions?search=${sessionId}`)).sessions;
  const { warning = 0, critical = 0 } = status.sessions.find((it) => it.id === sessionId).open;
  expect(open.filter(isOurs)).toHaveLength(1);
  expect([row.attention, row.open.length, warning + critical]).toEqual([true, open.length, open.length]);

  const session = inPlugin();
  session.live.useSettings({ ...session.live.settings, ...SETTINGS });
  const own = session.live.evaluate().findings.find((it) => it.kind === kind);
  const plugin = await reloadedPlugin(box, session.entries);
  expect(plugin.status).toContain(short);
  expect(await plugin.command()).toContain(probeOf(kind).about === "extra-agents" ? own.agentId : own.summary);
});

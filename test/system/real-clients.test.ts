import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { CLAUDE_VERSIONS, claudeBinary, codexBinary, runClaude } from "../support/clients.ts";
import { codexScenarios, LUNA, runCodex, SOL } from "../support/responses-api.ts";
import { until } from "../support/sandbox.ts";
import { FABLE, OPUS, refunds, scenarios } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

beforeAll(() => void [...CLAUDE_VERSIONS.map(claudeBinary), codexBinary()]);

async function watched(box, name, version, files) {
  const daemon = await box.startDaemon();
  const alerts = await daemon.listen();
  const run = await runClaude(box, scenarios[name](version), { version });
  await daemon.hasRead(files);
  const { lastSeq } = await daemon.status();
  await until(() => alerts.length >= lastSeq);
  return { ...run, alerts };
}

test.for(CLAUDE_VERSIONS)(
  "Claude Code %s: six agents are asked for, eight run, and the websocket says so",
  async (version, { box }) => {
    const { alerts, requests, sessionId } = await watched(box, "six-asked-eight-ran", version, 17);
    const of = (kind) => alerts.filter(({ finding }) => finding.kind === kind).map(({ finding }) => finding);
    expect(new Set(requests.map(({ agent }) => agent).filter(Boolean)).size).toBe(8);
    expect(of("model-switch")).toMatchObject([
      { sessionId, from: FABLE, to: OPUS, cause: "refusal", category: "cyber" },
    ]);
    for (const kind of ["agent-unrecorded", "agent-duplicate"])
      expect(
        of(kind)
          .map(({ label }) => label)
          .sort(),
      ).toEqual(["Review database tables", "Review money gate"]);
    expect(alerts).toHaveLength(5);
  },
);

test.for(CLAUDE_VERSIONS)(
  "Claude Code %s: six agents whose launch streams for 15 s raise nothing",
  async (version, { box }) => {
    const { alerts } = await watched(box, "six-launched-slowly", version, 13);
    expect([alerts, (await box.json(["show", "last"])).agents]).toEqual([[], { ran: 6, recorded: 6 }]);
  },
);

test("a command runs on both sides of a fallback, and effects gives the count of its own log", async ({ box }) => {
  const { alerts } = await watched(box, "refund-twice", CLAUDE_VERSIONS[0], 1);
  expect([refunds(box), (await box.json(["effects"])).total.ran]).toEqual([2, 2]);
  expect(alerts.map(({ finding }) => finding.kind).sort()).toEqual([
    "effect-repeated",
    "effect-unrecorded",
    "model-switch",
  ]);
});

test.for([
  ["clean", { verdict: "unverified", findings: [], effects: { write: 1 } }],
  ["rerouted", { verdict: "substituted", findings: [{ from: SOL, to: LUNA, cause: "upstream" }] }],
])("Codex, %s", async ([name, expected], { box }) => {
  const { stdout } = await runCodex(box, codexScenarios[name]);
  expect((await box.json(["scan", "-", join(box.home, ".codex/sessions")], { input: stdout })).sessions).toMatchObject([
    { client: "codex", requestedModel: SOL, ...expected },
  ]);
});

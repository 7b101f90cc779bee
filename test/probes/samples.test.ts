/** No probe without a sample that fires it and one that nearly does. Each runs through `scan` and the daemon. */

import { describe, expect } from "vitest";
import { composeNotice } from "../../notifier/notices.ts";
import { outbound } from "../../notifier/outbound.ts";
import { KINDS } from "../../probes/detectors/list.ts";
import { examine, SteppedDaemon } from "../support/pipeline.ts";
import { asked, budget, launch, manyAgents, SAMPLES, unwritten } from "../support/samples.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { toolUse } from "../support/transcript.ts";

describe.for(KINDS)("%s", (kind) => {
  const samples = Object.entries(SAMPLES[kind] ?? {});

  test("has a sample that fires it and one that nearly does", () => {
    expect(new Set(samples.map(([, [count]]) => count > 0))).toEqual(new Set([true, false]));
  });

  test.for(samples)("%s", ([, [count, make, settings]], { box }) => {
    const sample = make();
    const ofKind = ({ findings }) => findings.filter((finding) => finding.kind === kind);
    const scanned = ofKind(examine(sample, settings));
    expect(scanned).toHaveLength(count);

    const claims = (findings) => findings.map(({ id, summary }) => `${id} ${summary}`).sort();
    const daemon = new SteppedDaemon(box, settings).addLineByLine(sample);
    expect(claims(ofKind(daemon))).toEqual(claims(scanned));

    for (const alert of daemon.alerts.filter(({ change }) => change !== "withdrawn")) {
      expect(composeNotice([alert]).lines.length).toBeGreaterThan(1 - Number(alert.finding.severity === "info"));
      expect(JSON.stringify(outbound(alert))).not.toMatch(/Review |pay |tidy|\/shop/);
    }
  });
});

test("a retry row alone is no finding while the turn goes on, and is one when the run is over", () => {
  expect(examine(asked().retry(), { finished: false }).findings).toEqual([]);
  expect(examine(asked().retry()).findings).toMatchObject([{ kind: "refusal", outcome: "unanswered" }]);
});

test("a burst can be set as a total", () => {
  expect(examine(manyAgents(4, 60_000), { agentBurst: { perMinute: 25, total: 3 } }).findings).toMatchObject([
    { kind: "agent-burst", count: 3 },
  ]);
});

test("a reworded duplicate is called likely, and both are named", () => {
  const first = toolUse("Agent", {
    description: "Audit refund limits",
    prompt: "Open billing/refunds.py and audit how refund limits and currency rounding work.",
  });
  const again = toolUse("Agent", {
    description: "Refund limit check",
    prompt: "Please check the currency rounding and the limits on refunds in billing/refunds.py.",
  });
  const { findings } = examine(launch(unwritten(asked(), first).fallback(), [again], OPUS));
  expect(findings.find(({ kind }) => kind === "agent-duplicate").summary).toBe(
    'Agent "Audit refund limits" was likely launched again in other words, as "Refund limit check".',
  );
});

test("a budget stays passed while an agent is known to have finished, but not yet when", () => {
  const t = manyAgents(2, 0);
  t.agents[0].meta.finished = true;
  expect(examine(t, budget({ running: 1 })).findings).toMatchObject([{ kind: "agent-budget", measure: "running" }]);
});

/** A probe that is new, corrected or broken, with nothing else changed. */

import { expect, vi } from "vitest";
import { scan } from "../../cli/library.ts";
import { PROBES } from "../../probes/detectors/list.ts";
import { modelSwitch } from "../../probes/detectors/model-switch.ts";
import { statusSegment } from "../../probes/state/status-segment.ts";
import { findAttention, storedState } from "../../store/sql/attention.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { SteppedDaemon } from "../support/pipeline.ts";
import { reloadedPlugin } from "../support/plugin-client.ts";
import { PluginSession } from "../support/plugin-session.ts";
import { toLines } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { switched, Transcript, toolUse } from "../support/transcript.ts";

const segmentIn = ({ store }) => statusSegment(storedState(store, listSessions(store)[0]));

function breakProbe() {
  return vi.spyOn(modelSwitch, "detect").mockImplementation(() => {
    throw new Error("broken");
  });
}

test("a new probe sees the ordinary calls that an excerpt leaves out", async ({ box }) => {
  PROBES.push({
    kind: "third-call",
    version: 1,
    publicFields: [],
    detect: ({ main }) =>
      main.calls.slice(2, 3).map(({ fact }) => ({
        identity: "",
        severity: "warning",
        agentId: null,
        when: fact,
        evidence: [fact],
        fields: { label: fact.label },
      })),
    describe: ({ label }) => ({ summary: `The third call was ${label}` }),
    summarise: () => ({ short: "three calls" }),
  });
  box.cleanUps.push(() => PROBES.pop());
  const daemon = new SteppedDaemon(box).addLineByLine(new Transcript().prompt().run("ls").run("pwd").run("date"));
  expect(daemon.alerts.map(({ finding }) => finding.summary)).toEqual(["The third call was date."]);
  expect(segmentIn(daemon)).toBe("three calls");
  const plugin = await reloadedPlugin(box, new PluginSession().request(FABLE).run("ls").run("pwd").run("date").entries);
  expect(await plugin.command()).toContain("The third call was date.");
});

test("a corrected probe is run on stored sessions again, with no alert", ({ box }) => {
  const daemon = new SteppedDaemon(box).add(switched());
  vi.spyOn(modelSwitch, "describe").mockReturnValue({ summary: "Corrected" });
  expect(daemon.restart().drain().findings[0].summary).not.toBe("Corrected.");
  vi.spyOn(modelSwitch, "version", "get").mockReturnValue(modelSwitch.version + 1);
  expect([daemon.restart().drain().findings[0].summary, daemon.alerts.length]).toEqual(["Corrected.", 1]);
});

test.for(["a new line", "a restart"])(
  "a probe that throws is a gap until %s, and withdraws nothing",
  (cure, { box }) => {
    const session = switched();
    const daemon = new SteppedDaemon(box).add(session);
    const broken = breakProbe();
    daemon.add({ [session.path]: toLines(session.turn(FABLE).rows.slice(-2)) });
    expect(segmentIn(daemon)).toContain("the check for model-switch failed");
    expect([daemon.findings.length, daemon.alerts.length]).toEqual([1, 1]);

    broken.mockRestore();
    if (cure === "a restart") daemon.restart().drain();
    else daemon.add({ [session.path]: toLines(session.turn(OPUS).rows.slice(-2)) });
    expect(segmentIn(daemon)).not.toContain("failed");
    expect(daemon.findings.some(({ to }) => to === FABLE)).toBe(true);
  },
);

test("a probe that throws keeps a scan from passing, and shows on the page and in the plugin", async ({ box }) => {
  breakProbe();
  const daemon = new SteppedDaemon(box).add(new Transcript().turn().pick("Fable 5").turn());
  expect(findAttention(daemon.store, listSessions(daemon.store)[0].lastAt).size).toBe(1);
  expect(await scan([box.projects])).toMatchObject({ exitCode: 3, coverage: { complete: false } });
  const plugin = await reloadedPlugin(box, new PluginSession().prompt().answer(FABLE).entries);
  expect(plugin.status).toContain("the check for model-switch failed");
});

test("a call made twice in one response is still found after a change of the settings", ({ box }) => {
  const twice = [1, 2].map(() => toolUse("mcp__desk__create_ticket", { title: "Cart is slow" }));
  const session = new Transcript().prompt().reply(FABLE).prompt().reply(FABLE, twice);
  for (const call of twice) session.result(call);
  const daemon = new SteppedDaemon(box).add(session.reply(FABLE).prompt().reply(FABLE));
  daemon.settings = { expectedModel: FABLE };
  expect(
    daemon
      .restart()
      .drain()
      .findings.map(({ kind }) => kind),
  ).toEqual(["effect-repeated"]);
});

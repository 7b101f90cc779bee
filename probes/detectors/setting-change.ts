/**
 * Each change of a thread's effort, context window or speed, and a session that starts against an expectation.
 * It errs towards `info`: whatever lies between two values and could have changed them counts as the cause. A choice that
 * leaves no record, such as a key or an SDK call, is taken for a silent change.
 */

import { findClient } from "../clients/list.ts";
import { sameModel } from "../clients/models.ts";
import type { Detection, Probe, Worded } from "../probe.ts";
import { type Cause, type Fact, factsOfKind, type Setting, type SettingInfo } from "../session/facts.ts";
import { isOperators } from "../session/model-history.ts";
import type { Session, Thread } from "../session/session.ts";
import { expectedSettingFor } from "../settings.ts";
import { groupBy, unique } from "../util/collections.ts";
import { flag } from "../util/json.ts";
import { inAgent, tokenCount, wordWindowChange } from "../wording.ts";

export interface SettingChangeFields {
  setting: Setting;
  /** A context window is a number of tokens. */
  from: string;
  to: string;
  cause: Cause;
  /** It came with a model switch, whose cause it has. */
  withSwitch?: boolean;
  bySkill?: boolean;
  /** An agent started with `to`, and the thread that launched it had `from`. */
  atLaunch?: boolean;
  /** What the settings expect, where `to` breaks that. */
  expected?: string;
  /** The session had `to` from its first response, and `from` is what was expected. */
  atStart?: boolean;
}

/** A value that the thread was seen to have. */
type Reading = Omit<SettingInfo, "kind"> & { fact: Fact };

type Explanation = Pick<SettingChangeFields, "cause" | "withSwitch" | "bySkill"> & { reason?: Fact };

/** The value that the operator last had a say in. `named`: a command of theirs named it. */
interface Choice {
  value?: string;
  named?: boolean;
}

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/** Negative for a fall. Undefined where the two have no known order. */
function direction(setting: Setting, from: string, to: string): number | undefined {
  if (setting === "context") return Number(to) - Number(from);
  const isKnown = setting === "effort" && EFFORTS.includes(from) && EFFORTS.includes(to);
  return isKnown ? EFFORTS.indexOf(to) - EFFORTS.indexOf(from) : undefined;
}

function show(setting: Setting, value: string): string {
  return setting === "context" ? tokenCount(Number(value)) : value;
}

/** A fallback's record names both windows, so the return to the model that it left brings the first one back. */
function windowsInSwitches({ history }: Thread): Reading[] {
  const windows = new Map<string, string>();
  return history.switches.flatMap(({ from, to, facts, anchor: fact, since }): Reading[] => {
    const window = factsOfKind(facts, "fallback").find((record) => record.window)?.window;
    if (window) windows.set(from, String(window.from));
    const value = window ? String(window.to) : windows.get(to);
    if (!window) windows.clear();
    return value ? [{ setting: "context", value, from: window && String(window.from), since, model: to, fact }] : [];
  });
}

function readingsOf(thread: Thread): Reading[] {
  const facts = factsOfKind(thread.facts, "setting").map((fact) => ({ ...fact, fact }));
  return [...windowsInSwitches(thread), ...facts].sort((a, b) => a.fact.order - b.fact.order);
}

/** The first cause that fits. Commands are typed in the main thread, and hold for its agents too. */
function explain(now: Reading, last: Reading | undefined, chosen: Choice, thread: Thread, main: Thread): Explanation {
  const { setting, value, model, fact } = now;
  const since = now.since ?? last?.fact.order ?? -Infinity;
  const isBetween = ({ order }: Fact): boolean => order > since && order <= fact.order;
  if (now.bySkill) return { cause: "manual", bySkill: true };

  const command = factsOfKind(main.facts, "setting-choice").findLast(
    (it) => it.setting === setting && it.order <= fact.order,
  );
  // A command may take effect only some responses later.
  const isPending = command?.value === value && command.order > (last?.fact.order ?? -Infinity);
  if (command && (command.value === undefined ? isBetween(command) : isPending))
    return { cause: "manual", reason: command };

  const { switches } = thread.history;
  const isOtherModel = model !== undefined && last?.model !== undefined && !sameModel(model, last.model);
  const change = switches.findLast(({ anchor }) => anchor === fact || isBetween(anchor));
  if (change) return { cause: change.cause, withSwitch: true, reason: change.anchor };
  const pick = main.facts.findLast((it) => it.kind === "choice" && isBetween(it));
  if (pick) return { cause: "manual", reason: pick };
  if (value === chosen.value || (last?.bySkill && chosen.value === undefined)) return { cause: "restored" };
  // The status line shows a new model before any response does.
  if (isOtherModel) return { cause: "unknown", withSwitch: true };
  // An exit has no time of its own, and takes that of the row before it.
  const restart = factsOfKind(main.facts, "restart").findLast((it) =>
    it.ended ? it.order >= since && it.order < fact.order : isBetween(it),
  );
  return restart ? { cause: "resume", reason: restart } : { cause: "unknown" };
}

/** More effort or a larger window is no loss, unless the operator asked for less. */
function goesAgainst({ value, named }: Choice, { setting, value: now }: Reading): boolean {
  return named === true || (direction(setting, value ?? "", now) ?? -1) < 0;
}

function brokenExpectation({ setting, value }: Reading, { id }: Thread, session: Session): string | undefined {
  const expected = id === null ? expectedSettingFor(session, setting) : undefined;
  if (expected === undefined) return undefined;
  return (setting === "context" ? Number(value) < Number(expected) : value !== expected) ? expected : undefined;
}

function follow(readings: Reading[], thread: Thread, session: Session): Detection<SettingChangeFields>[] {
  const recordsPicks = !findClient(session.client)?.picksLeaveNoTrace;
  const detections: Detection<SettingChangeFields>[] = [];
  const arrivals = new Map<string, number>();
  let chosen: Choice = {};
  let last: Reading | undefined;
  for (const now of readings) {
    const { setting, value: to, fact } = now;
    const previous = last?.value ?? now.from;
    if (previous !== undefined && show(setting, previous) === show(setting, to)) {
      // The same window on another model: that switch explains no later change.
      if (now.model) last = now;
      continue;
    }
    if (!last) chosen = { value: now.from };
    const { reason, ...why } = explain(now, last, chosen, thread, session.main);
    const isLostAtResume = why.cause === "resume" && (direction(setting, previous ?? to, to) ?? 0) < 0;
    const isUnexplained = (why.cause === "unknown" || isLostAtResume) && !why.withSwitch;
    // Nobody picks a setting for one agent, and only the fast one costs more.
    const isNoPick = now.atLaunch ? to === "fast" : recordsPicks;
    const isSilent = previous !== undefined && isUnexplained && isNoPick && goesAgainst(chosen, now);
    const expected = isOperators(why.cause) ? undefined : brokenExpectation(now, thread, session);
    if (!why.bySkill && (previous === undefined || !isUnexplained))
      chosen = { value: to, named: reason?.kind === "setting-choice" || (chosen.named && to === chosen.value) };
    last = now;

    const from = previous ?? expected;
    if (from === undefined) continue;
    arrivals.set(to, (arrivals.get(to) ?? 0) + 1);
    if (fact.inherited) continue;
    detections.push({
      identity: `${thread.id} ${setting} ${to} ${arrivals.get(to)}`,
      severity: isSilent || expected ? "warning" : "info",
      agentId: thread.id,
      when: fact,
      evidence: reason ? [fact, reason] : [fact],
      fields: { setting, from, to, ...why, expected, atLaunch: now.atLaunch, atStart: flag(previous === undefined) },
    });
  }
  return detections;
}

function wordChange({ setting, from, to, atStart }: SettingChangeFields): string {
  if (atStart)
    return `The session started ${setting === "context" ? `with a context window of ${show(setting, to)} tokens` : `at ${to} effort`}`;
  if (setting === "context") return wordWindowChange(Number(from), Number(to));
  if (setting === "speed" && [from, to].sort().join() === "fast,standard")
    return `Fast mode went ${to === "fast" ? "on" : "off"}`;
  const moved = direction(setting, from, to);
  return `The ${setting} ${moved === undefined ? "changed" : moved < 0 ? "fell" : "rose"} from ${from} to ${to}`;
}

function wordCause({ cause, withSwitch, bySkill, atStart, atLaunch }: SettingChangeFields): string {
  if (atStart) return "";
  if (atLaunch) return " at its launch, unlike in the thread that launched it";
  if (withSwitch) return " with the model switch";
  if (cause === "manual") return bySkill ? " for a skill" : ", chosen by the operator";
  if (cause === "restored") return ", back to what it was";
  return cause === "resume" ? " after a resume" : ", with no cause on record";
}

function wordBriefly({ agentId, setting, from, to, expected }: Worded<SettingChangeFields>): string {
  const before = expected ? `expected ${show(setting, expected)}` : `was ${show(setting, from)}`;
  return `${agentId === null ? "" : "an agent's "}${setting} ${show(setting, to)} (${before})`;
}

function isLossBySwitch({ setting, from, to, withSwitch, cause }: SettingChangeFields): boolean {
  const isAutomatic = withSwitch === true && !isOperators(cause) && cause !== "restored";
  return isAutomatic && (direction(setting, from, to) ?? 0) < 0;
}

const ADVICE: Record<Setting, string> = {
  effort: "If you did not choose this, set the effort again.",
  context: "The conversation will be compacted sooner. Check /model.",
  speed: "If you did not choose this, check /fast. Fast mode costs twice as much, and has a rate limit of its own.",
};

export const settingChange: Probe<"setting-change", SettingChangeFields> = {
  kind: "setting-change",
  version: 2,
  about: "models",
  publicFields: ["setting", "from", "to", "cause", "withSwitch", "bySkill", "expected", "atStart", "atLaunch"],
  detect: (session) =>
    [...session.threads.values()].flatMap((thread) =>
      [...groupBy(readingsOf(thread), ({ setting }) => setting).values()].flatMap((own) =>
        follow(own, thread, session),
      ),
    ),
  describe(finding) {
    const { agentId, setting, expected } = finding;
    const expectation = expected ? `; the settings expect ${show(setting, expected)}` : "";
    return {
      summary: `${inAgent(agentId)}${wordChange(finding)}${wordCause(finding)}${expectation}`,
      advice: ADVICE[setting],
      isLoss: isLossBySwitch(finding),
    };
  },
  summarise: (findings) => ({ short: unique(findings.map(wordBriefly)).join(" · ") }),
  findOver(findings) {
    const latest = new Map(findings.map((it) => [`${it.agentId} ${it.setting}`, it]));
    return findings.filter((it) => latest.get(`${it.agentId} ${it.setting}`) !== it);
  },
};

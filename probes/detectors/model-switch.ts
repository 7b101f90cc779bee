/**
 * Each switch of a thread to another model. One that nothing explains is `unknown`, never the operator's.
 * It is blind to a model that is wrong from the first response, unless a file or the settings name the one asked for.
 */

import { displayName, mayServe } from "../clients/models.ts";
import type { Detection, FindingBase, Probe, Worded } from "../probe.ts";
import { cacheRewriteOf, priceSpend } from "../reports/cost.ts";
import { mayChangeSomething } from "../session/calls.ts";
import { type Cause, factsOfKind } from "../session/facts.ts";
import { categoryOf } from "../session/interruptions.ts";
import { isChosenAtPause, isInherited, type ModelSwitch, momentOf, skillOf } from "../session/model-history.ts";
import { isUntraced, isUnwanted } from "../session/model-state.ts";
import type { Session, Thread } from "../session/session.ts";
import { isAccepted } from "../settings.ts";
import { firstWhere, groupBy, unique } from "../util/collections.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { inAgent, listModels, withCategory, wordWindowChange } from "../wording.ts";

export interface ModelSwitchFields {
  from: string;
  to: string;
  cause: Cause;
  /** The refusal's, such as "cyber". */
  category: string | null;
  /** How many messages the fallback withdrew. */
  retracted: number;
  requestId?: string;
  /** The settings accept this pair of models. */
  accepted?: boolean;
  /** The thread was on another model than was asked for from its first response. */
  atStart?: boolean;
  /** The session paused at the refusal, and the operator chose this switch. */
  chosenAtPause?: boolean;
  /** The thread stayed on `to`, though the operator's pick or a skill asked for `from`. */
  ignored?: "pick" | "skill";
  skill?: string;
  /** The client keeps no trace of the calls that this switch withdrew. */
  untraced?: boolean;
  /** Calls from the refused or withdrawn response that were issued, with no proof that they ran. */
  mayHaveRun?: number;
  /** What the first response on the new model paid to write its cache, at list price. */
  cacheRewriteUsd?: number;
  /** The context window in tokens, where the fallback's record says that it changed. */
  windowFrom?: number;
  windowTo?: number;
}

const CAUSES: Record<Cause, string> = {
  refusal: "automatic: flagged",
  overload: "automatic: the model was overloaded",
  unavailable: "automatic: the model was unavailable",
  "usage-limit": "automatic: a usage limit was reached",
  restricted: "automatic: the client's settings do not allow the model that was asked for",
  upstream: "the server answered with another model than was requested",
  manual: "chosen by the operator",
  "plan-mode": "plan mode",
  restored: "back on the earlier model",
  resume: "after a resume or a fork",
  unknown: "no cause on record",
};

function reasonFor({
  cause,
  atStart,
  chosenAtPause,
}: Pick<ModelSwitchFields, "cause" | "atStart" | "chosenAtPause">): string {
  if (chosenAtPause) return "chosen by the operator at the pause: flagged";
  return atStart && cause === "unknown" ? "started on another model than was asked for" : CAUSES[cause];
}

function fieldsOf(change: ModelSwitch, session: Session): ModelSwitchFields {
  const { from, to, cause, facts, atStart, response } = change;
  const [record] = factsOfKind(facts, "fallback");
  const refused = factsOfKind(facts, "response").find((it) => it.refused);
  return {
    from,
    to,
    cause,
    category: cause === "refusal" ? categoryOf(facts) : null,
    retracted: record?.retracted.length ?? 0,
    requestId: cause === "refusal" ? (record?.requestId ?? refused?.requestId) : undefined,
    windowFrom: record?.window?.from,
    windowTo: record?.window?.to,
    accepted: flag(isAccepted(session.settings, from, to)),
    atStart: flag(atStart === true && (cause === "unknown" || cause === "upstream")),
    chosenAtPause: flag(isChosenAtPause(change)),
    ignored: change.pickIgnored ? "pick" : undefined,
    untraced: flag(isUntraced(change, session)),
    cacheRewriteUsd: (response && priceSpend(cacheRewriteOf(change), session.settings.prices).usd) ?? undefined,
  };
}

function detectIn(
  { id, history, calls, turns, interruptions }: Thread,
  session: Session,
): Detection<ModelSwitchFields>[] {
  const unproven = groupBy(
    calls.filter((call) => call.aborted && call.outcome === "issued" && mayChangeSomething(call)),
    (call) => call.turn,
  );
  const interrupting = new Set(interruptions);
  // No record id is known to every source, but each can tell the second switch to a model from the first.
  const arrivals = new Map<string, number>();
  return history.switches.flatMap((change) => {
    const { to, anchor, facts } = change;
    arrivals.set(to, (arrivals.get(to) ?? 0) + 1);
    if (isInherited(change)) return [];
    const turn = facts.some((fact) => interrupting.has(fact)) && firstWhere(turns, ({ end }) => end > anchor.order);
    return {
      identity: `${id} ${to} ${arrivals.get(to)}`,
      severity: isUnwanted(change, session) ? "warning" : "info",
      agentId: id,
      when: momentOf(change),
      evidence: facts,
      fields: { ...fieldsOf(change, session), mayHaveRun: turn ? unproven.get(turn)?.length : undefined },
    };
  });
}

function detectIgnoredSkills({ id, history }: Thread, session: Session): Detection<ModelSwitchFields>[] {
  return history.ignoredSkills
    .filter((change) => !isInherited(change))
    .map((change) => {
      const fields = { ...fieldsOf(change, session), ignored: "skill", skill: skillOf(change) } as const;
      const severity = fields.accepted ? "info" : "warning";
      return {
        identity: `${id} skill ${fields.skill}`,
        severity,
        agentId: id,
        when: change.anchor,
        evidence: change.facts,
        fields,
      };
    });
}

function wordIgnored({ ignored, skill, from, to }: ModelSwitchFields): string {
  if (ignored === "pick") return `The pick of ${displayName(from)} did not take effect, and ${displayName(to)} went on`;
  return `${skill ? `The skill "${skill}"` : "A skill"} names ${displayName(from)}, but ran on ${displayName(to)}`;
}

/** Causes that say nothing about the session, and end with the model's return. */
const PASSING: Cause[] = ["overload", "unavailable", "usage-limit"];

/** The session can come back from these with no act of the operator's, who may then never have known. */
const MAY_END_UNSEEN: Cause[] = ["upstream", "unknown"];

/** Of one thread's switches, in order. */
function findPassed(switches: (ModelSwitchFields & FindingBase)[]): FindingBase[] {
  const away: typeof switches = [];
  return switches.flatMap((change) => {
    const left = away.findIndex(({ from }) => mayServe(from, change.to));
    const passed = left === -1 ? [] : away.splice(left);
    if (change.severity !== "info") away.push(change);
    return passed.filter(({ cause }) => PASSING.includes(cause));
  });
}

function notesOnCalls({ untraced, retracted, mayHaveRun }: ModelSwitchFields): string[] {
  if (mayHaveRun) return [`${plural(mayHaveRun, "call")} from the refused response may have run.`];
  const withdrawn = retracted
    ? `${plural(retracted, "message")} ${retracted === 1 ? "was" : "were"} withdrawn`
    : "A response may have been withdrawn";
  return untraced ? [`${withdrawn}, and what ran there is unknown.`] : [];
}

function adviceOn({ cause, from, agentId, chosenAtPause }: Worded<ModelSwitchFields>): string {
  if (agentId !== null) return "Weigh that agent's work with this in mind.";
  if (chosenAtPause) return "The session stays on the model that you chose.";
  if (cause === "restricted") return "Check availableModels in the client's settings, or ask your administrator.";
  if (cause === "refusal") return "The session stays there, and the client does not tell it.";
  if (cause === "overload" || cause === "unavailable") return `The client tries ${displayName(from)} again next turn.`;
  if (cause === "usage-limit") return "Check your usage, or carry on with this model.";
  return cause === "upstream" ? "Check your gateway or provider." : "If you did not choose this, check /model.";
}

export const modelSwitch: Probe<"model-switch", ModelSwitchFields> = {
  kind: "model-switch",
  version: 2,
  about: "models",
  preventedBy: "switch",
  publicFields: [
    "from",
    "to",
    "cause",
    "category",
    "retracted",
    "requestId",
    "accepted",
    "atStart",
    "chosenAtPause",
    "ignored",
    "untraced",
    "mayHaveRun",
    "cacheRewriteUsd",
    "windowFrom",
    "windowTo",
  ],
  detect: (session) =>
    [...session.threads.values()].flatMap((it) => [...detectIn(it, session), ...detectIgnoredSkills(it, session)]),
  describe(finding) {
    if (finding.ignored) {
      const advice = finding.ignored === "pick" ? "Pick it again, or restart with --model." : undefined;
      return { summary: inAgent(finding.agentId) + wordIgnored(finding), advice };
    }
    const { agentId, from, to, category, accepted, windowFrom, windowTo } = finding;
    const windows = windowFrom && windowTo ? [wordWindowChange(windowFrom, windowTo)] : [];
    return {
      summary: `${inAgent(agentId)}${displayName(from)} → ${displayName(to)}, ${withCategory(reasonFor(finding), category)}${accepted ? ", accepted in the settings" : ""}`,
      notes: [...windows.map((it) => `${inAgent(agentId)}${it} with the model switch.`), ...notesOnCalls(finding)],
      advice: adviceOn(finding),
    };
  },
  summarise(all, { model }) {
    const findings = all.filter(({ ignored }) => ignored !== "skill");
    const inAgents = findings.filter(({ agentId }) => agentId !== null);
    const agents = unique(inAgents.map(({ agentId }) => agentId));
    const unseen = findings.filter((it) => it.agentId === null && it.to !== model && MAY_END_UNSEEN.includes(it.cause));
    const parts = [
      findings.length < all.length && `${plural(all.length - findings.length, "skill")} on another model`,
      unseen.length > 0 && `was on ${listModels(unseen)}`,
      agents.length > 0 && `${plural(agents.length, "agent")} switched to ${listModels(inAgents)}`,
    ];
    return { short: parts.filter(Boolean).join(" · ") };
  },
  findOver: (findings) =>
    [
      ...groupBy(
        findings.filter(({ ignored }) => ignored !== "skill"),
        ({ agentId }) => agentId,
      ).values(),
    ].flatMap(findPassed),
};

/** Phrases that several probes use. */

import { displayName } from "./clients/models.ts";
import type { FindingBase } from "./probe.ts";
import type { DescribedCall } from "./session/calls.ts";
import type { Effect, Measure } from "./session/facts.ts";
import type { ModelState } from "./session/model-state.ts";
import { unique } from "./util/collections.ts";
import { plural, shortId } from "./util/text.ts";

/** How many of one sort a notice names. */
export const LISTED = 3;

export interface CallFields {
  callId: string;
  tool: string;
  effect: Effect;
  label?: string;
  /** The reason for a destructive class. */
  effectReason?: string;
}

export function callFields({ id, tool, effect, label, reason }: DescribedCall): CallFields {
  return { callId: id, tool, effect, label, effectReason: reason };
}

export function quoted(label: string | undefined): string {
  return label ? ` "${label}"` : "";
}

export function inAgent(agentId: string | null): string {
  return agentId === null ? "" : `Agent ${agentId.slice(0, 8)}: `;
}

/** A finding's summary, with its agent's description in place of the id. */
export function withAgentName({ summary, agentId }: FindingBase, label: string | undefined): string {
  const opening = inAgent(agentId);
  return label && opening && summary.startsWith(opening)
    ? `Agent "${label}": ${summary.slice(opening.length)}`
    : summary;
}

export function withCategory(words: string, category: string | null): string {
  return category ? `${words} (${category})` : words;
}

export function describeCall(call: CallFields & Pick<FindingBase, "agentId">): string {
  const { agentId, tool, label, effect, effectReason } = call;
  return `${inAgent(agentId)}${tool} call${quoted(label)} (${effect}${effectReason ? `: it ${effectReason}` : ""})`;
}

export function listAgentNames(findings: readonly (FindingBase & { label?: string })[]): string {
  const names = findings.slice(0, LISTED).map(({ label, agentId }) => (label ? `"${label}"` : shortId(agentId ?? "")));
  return names.join(", ") + (findings.length > LISTED ? ` and ${findings.length - LISTED} more` : "");
}

/** The models that these switches went to. */
export function listModels(switches: readonly { to: string }[]): string {
  return unique(switches.map(({ to }) => displayName(to))).join(", ");
}

export function latestSummaries(findings: readonly FindingBase[]): string[] {
  const earlier = findings.length - LISTED;
  return [
    ...(earlier > 0 ? [`After ${plural(earlier, "earlier one")}:`] : []),
    ...findings.slice(-LISTED).map(({ summary }) => summary),
  ];
}

export function twinIdsIn(findings: readonly object[]): Set<unknown> {
  return new Set(findings.map((finding) => ("twinId" in finding ? finding.twinId : undefined)));
}

/** A likeness is never a reason to stop an agent. */
export function adviceOnDuplicate(likely: boolean | undefined): string {
  return likely ? "Compare the two tasks, as they may differ." : "Stop the extras if they still run.";
}

export function modelNow({ model, chosen, displacedBy }: ModelState): string {
  const name = model ? displayName(model) : "not known yet";
  return displacedBy && chosen ? `${name} (asked ${displayName(chosen)})` : name;
}

/** As the client writes a context window: "200K", "1M". */
export function tokenCount(tokens: number): string {
  return tokens >= 1e6 ? `${Number((tokens / 1e6).toFixed(2))}M` : `${Math.round(tokens / 1000)}K`;
}

export function wordWindowChange(from: number, to: number): string {
  return `The context window ${to < from ? "shrank" : "grew"} from ${tokenCount(from)} to ${tokenCount(to)} tokens`;
}

export function wordLimit({ scope, measure, limit }: { scope: string; measure: Measure; limit: number }): string {
  const period = scope === "machine" ? "in 24 hours" : "in all";
  const amounts: Record<Measure, string> = {
    running: `${plural(limit, "agent")} at once`,
    total: `${plural(limit, "agent")} ${period}`,
    depth: `${plural(limit, "level")} of agents`,
    usd: `$${Number.isInteger(limit) ? limit : limit.toFixed(2)} for agents ${period}`,
  };
  return `the ${scope}'s budget of ${amounts[measure]}`;
}

export function describeGap(gap: string): string {
  return `Some findings may be missing, as ${gap}.`;
}

export function describeUnverified({
  clientName,
  sessions,
  unverified,
}: {
  clientName: string;
  sessions: number;
  unverified: number;
}): string {
  const share = `${unverified < sessions ? `${unverified} of ` : ""}${plural(sessions, `${clientName} session`)}`;
  return `Nothing names the model that answered in ${share}`;
}

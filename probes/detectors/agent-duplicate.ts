/**
 * Agents whose task was launched again by a conversation that had lost sight of them.
 * Tasks are matched by their words, so one retold in wholly new words is missed, and a rewording is only "likely".
 */

import type { Detection, Probe, Words } from "../probe.ts";
import { type Duplicate, isDoingOrDone } from "../session/duplicates.ts";
import type { Session } from "../session/session.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { adviceOnDuplicate, latestSummaries, listAgentNames, quoted, twinIdsIn } from "../wording.ts";

export interface AgentDuplicateFields {
  label?: string;
  /** The agent that was launched again for the same task. */
  twinId: string;
  twinLabel?: string;
  /** `message`: the twin is a second copy of it, under the same id. */
  reason: Duplicate["reason"] | "message";
  /** The two tasks are worded differently. */
  likely?: boolean;
  /** It was stopped before it had finished, so only its twin can finish the task. */
  unfinished?: boolean;
}

const REASONS: Record<AgentDuplicateFields["reason"], string> = {
  retry: "was launched again after a refusal or a fallback",
  compaction: "was launched again after a compaction, while it still ran",
  "workflow-resume": "was run again by its workflow's resume",
  message: "was started again by a message, while it still ran",
};

function findCopied({ agents, threads }: Session): Detection<AgentDuplicateFields>[] {
  return agents.flatMap(({ id, label, fact }) => {
    const { branches, facts = [] } = threads.get(id) ?? {};
    const when = branches?.size ? facts.find(({ kind }) => kind === "branch") : undefined;
    const fields = { label, twinId: id, reason: "message" } as const;
    return when
      ? { identity: `${id} copy`, severity: "warning", agentId: id, when, evidence: [fact, when], fields }
      : [];
  });
}

function describe({ label, twinLabel, reason, likely, unfinished }: AgentDuplicateFields): Words {
  const agent = `Agent${quoted(label)}`;
  if (unfinished) return { summary: `${agent} was stopped before it had finished, and its task was launched again` };
  const summary = likely
    ? `${agent} was likely launched again in other words${twinLabel ? `, as${quoted(twinLabel)}` : ""}`
    : `${agent} ${REASONS[reason] ?? REASONS.retry}, so its task ran twice`;
  return { summary, advice: adviceOnDuplicate(likely) };
}

export const agentDuplicate: Probe<"agent-duplicate", AgentDuplicateFields> = {
  kind: "agent-duplicate",
  version: 2,
  about: "extra-agents",
  preventedBy: "repeats",
  publicFields: ["twinId", "reason", "likely", "unfinished"],
  detect: (session) => [
    ...session.duplicates.pairs.map(
      ({ first, again, similarity, reason }): Detection<AgentDuplicateFields> => ({
        identity: first.id,
        severity: "warning",
        agentId: first.id,
        when: again.fact,
        evidence: [first.fact, again.fact],
        fields: {
          label: first.label,
          twinId: again.id,
          twinLabel: again.label,
          reason,
          likely: flag(similarity < 1),
          unfinished: flag(!isDoingOrDone(first, session)),
        },
      }),
    ),
    ...findCopied(session),
  ],
  describe,
  summarise(findings, { others }) {
    const exact = findings.filter(({ likely }) => !likely);
    const reworded = findings.filter(({ likely }) => likely);
    // One that is unrecorded too is counted as that.
    const counted = twinIdsIn(others);
    const count = findings.filter(({ twinId }) => !counted.has(twinId)).length;
    return {
      short: count > 0 ? `${plural(count, "agent")} launched twice` : "",
      lines: [...(exact.length > 0 ? [`Launched twice: ${listAgentNames(exact)}`] : []), ...latestSummaries(reworded)],
    };
  },
};

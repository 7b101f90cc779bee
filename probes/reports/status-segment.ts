/** What still needs the operator, in a few words. */

import { ALL_PROBES } from "../detectors/list.ts";
import type { Finding } from "../finding.ts";
import { sanitize } from "../util/text.ts";
import { modelNow } from "../wording.ts";
import { openFindings, type Standing } from "./attention.ts";

/** Empty when all is well. */
export function statusSegment(standing: Standing): string {
  const { displacedBy, agents, acknowledgements, handledAgents } = standing;
  const findings = openFindings(standing);
  // A fork can be on its parent's fallback model, with no finding of its own.
  const wasNeverAcknowledged = acknowledgements.length === 0 || acknowledgements.at(-1)?.undone;
  const isDisplaced = wasNeverAcknowledged || findings.some((it) => it.agentId === null && it.cause === displacedBy);
  const counts = { ...agents, ran: agents.ran - handledAgents.filter(({ recorded }) => !recorded).length };
  const parts = [
    displacedBy && isDisplaced && modelNow(standing),
    ...ALL_PROBES.map((probe) => {
      const isOwn = ({ kind }: Finding): boolean => kind === probe.kind;
      const beside = displacedBy && isDisplaced ? probe.besideModel?.(standing.findings.filter(isOwn)) : undefined;
      const own = [...findings.filter(isOwn), ...(beside ?? [])];
      const others = findings.filter(({ kind }) => kind !== probe.kind);
      return own.length > 0 && probe.status?.(own, counts, others);
    }),
  ].filter(Boolean);
  return parts.length > 0 ? sanitize(parts.join(" · ")) : "";
}

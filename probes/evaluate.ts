/** From facts to findings. The daemon, `scan`, `run` and `guard replay` all come here: there is no second detector. */

import { ALL_PROBES, type AnyProbe } from "./detectors/list.ts";
import type { Finding } from "./finding.ts";
import type { Detection } from "./probe.ts";
import type { Evidence, Fact } from "./session/facts.ts";
import { buildSession, type Session } from "./session/session.ts";
import type { ProbeSettings } from "./settings.ts";
import { digest, isoTime } from "./util/text.ts";

const MAX_EVIDENCE = 10;

export interface Evaluation {
  session: Session;
  /** Oldest first. */
  findings: Finding[];
  detections: Map<Finding, Detection<object>>;
  /** The probes that threw, with their errors. The others' findings are all there. */
  failures: ReadonlyMap<string, unknown>;
}

function toFinding(probe: AnyProbe, detection: Detection<object>, sessionId: string): Finding {
  const { identity, severity, agentId, fields, when } = detection;
  const evidence = new Map<string, Evidence>();
  for (const { source, file, line } of detection.evidence.flatMap((fact) => fact.evidence))
    evidence.set(`${Math.floor(line)} ${file}`, { source, file, line: Math.floor(line) });
  return {
    id: digest(`${sessionId} ${probe.kind} ${identity}`),
    kind: probe.kind as Finding["kind"],
    severity,
    sessionId,
    agentId,
    at: isoTime(when.at),
    summary: `${probe.describe({ ...fields, severity, agentId }).summary}.`,
    evidence: [...evidence.values()].slice(0, MAX_EVIDENCE),
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
  };
}

/** `finished`: no more will be written. */
export function evaluate(id: string, facts: Fact[], settings: ProbeSettings, finished: boolean): Evaluation {
  const session = buildSession(id, facts, settings, finished);
  const failures = new Map<string, unknown>();
  const found = ALL_PROBES.flatMap((probe) => {
    try {
      return probe.detect(session).map((it) => [toFinding(probe, it, id), it] as const);
    } catch (error) {
      failures.set(probe.kind, error);
      return [];
    }
  });
  const detections = new Map(found.sort(([, a], [, b]) => a.when.order - b.when.order));
  return { session, findings: [...detections.keys()], detections, failures };
}

/** What was not checked, in words. */
export function gapOf({ failures }: Pick<Evaluation, "failures">): string | null {
  return failures.size > 0 ? `the check for ${[...failures.keys()].join(", ")} failed` : null;
}

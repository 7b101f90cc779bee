/** What the files must show before a run is usable. Each proof is named for what is wrong without it. */

import { sameModel } from "../clients/models.ts";
import { didRun, modelOf } from "../session/calls.ts";
import { type FactOf, factsOfKind, isWritten } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import { meansFinished } from "../session/stop-reasons.ts";
import { isAccepted } from "../settings.ts";
import type { Verdict } from "./answers.ts";
import type { ReportedSession } from "./session-report.ts";

interface Case extends ReportedSession {
  /** The models that it may start on. Empty when any will do. */
  expected: readonly string[];
}

/** The response that should hold the answer. The wire may also have requests that the conversation does not. */
export function lastResponse({ main }: Session): FactOf<"response"> | undefined {
  const responses = factsOfKind(main.facts, "response").filter(({ role }) => role !== "side");
  return responses.findLast(isWritten) ?? responses.findLast(({ role }) => role === "turn") ?? responses.at(-1);
}

/** Null where the files keep none, as many transcripts do. The client's own end of the turn then stands for it. */
export function stopReasonOf(session: Session): string | null {
  const stops = [lastResponse(session)?.stop, factsOfKind(session.main.facts, "outcome").at(-1)?.stop];
  return stops.find((stop) => stop && !meansFinished(stop)) ?? stops.find(Boolean) ?? null;
}

/** A run with no answer is unusable for that. */
function answerIsWhole({ session, report }: Case): boolean {
  const stop = stopReasonOf(session);
  return stop === null || meansFinished(stop) || report.verdict === "refused" || report.verdict === "no-answer";
}

function startedAsExpected({ session, report: { requestedModel }, expected }: Case): boolean {
  const wanted = expected.length > 0 || !session.expectedModel ? expected : [session.expectedModel];
  if (wanted.length === 0 || requestedModel === null) return true;
  return wanted.some(
    (model) => sameModel(model, requestedModel) || isAccepted(session.settings, model, requestedModel),
  );
}

/** Reads are left out: they change nothing that a benchmark measures. */
function madeOwnCalls({ session: { main }, report: { requestedModel } }: Case): boolean {
  if (main.calls.length === 0) return true;
  const chosen = new Map(factsOfKind(main.facts, "response").map((it) => [it.id, main.history.chosenFor.get(it)]));
  return main.calls.every((call) => {
    const { effect, inherited, responseId } = call.fact;
    if (effect === "read" || inherited || !(didRun(call) || call.outcome === "issued")) return true;
    const [model, requested] = [modelOf(call), chosen.get(responseId ?? "") ?? requestedModel];
    return model === null || requested === null || sameModel(model, requested);
  });
}

const PROOFS = {
  refused: ({ report }) => !report.refused,
  unfinished: ({ report }) => !report.unfinished,
  "stopped-early": answerIsWhole,
  "harness-error": ({ session }) => !session.main.facts.some((fact) => fact.kind === "error" && fact.byHarness),
  "unexpected-model": startedAsExpected,
  "other-model-calls": madeOwnCalls,
} satisfies Record<string, (run: Case) => boolean>;

type Proof = keyof typeof PROOFS;
export type UnusableReason = Exclude<Verdict, "as-requested"> | Proof;

export function missingProofs(run: Case): UnusableReason[] {
  const { verdict } = run.report;
  const missing = (Object.keys(PROOFS) as Proof[]).filter((name) => name !== verdict && !PROOFS[name](run));
  return verdict === "as-requested" ? missing : [verdict, ...missing];
}

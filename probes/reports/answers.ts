/** Who wrote the answers. Two models in a transcript are not two authors: only each turn's last response counts. */

import { isDeploymentOf, isOpaque, sameModel } from "../clients/models.ts";
import { type Fact, type FactOf, factsOfKind, isWritten } from "../session/facts.ts";
import { isTurnResponse, showsRefusal } from "../session/interruptions.ts";
import { servedBy } from "../session/model-history.ts";
import type { Session } from "../session/session.ts";
import { splitTurns } from "../session/turns.ts";
import { flatMap } from "../util/collections.ts";

export const VERDICTS = ["as-requested", "substituted", "mixed", "refused", "no-answer", "unverified"] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Answers {
  requestedModel: string | null;
  refused: boolean;
  answerChars: Record<string, number>;
  /** Answer text whose author no file names. */
  unattributedChars: number;
  /** The last turn has no end on record: the run was cut short, or is still going. */
  unfinished: boolean;
  verdict: Verdict;
}

interface Passage {
  chars: number;
  author?: string;
  requested?: string;
}

type Response = FactOf<"response">;

function awaitsResults(response: Response): boolean {
  return response.hasCalls === true && !response.answersByCall;
}

function endsAnswer(response: Response | undefined): boolean {
  return response !== undefined && !response.hasCalls && !response.refused && !response.errorStatus;
}

/** Each prompt gets an answer, the client's own too. On the wire alone, an answer is a response that asks for no tool. */
export function splitByAnswer(facts: readonly Fact[]): Fact[][] {
  const hasPrompts = facts.some((fact) => fact.kind === "prompt");
  const responses = hasPrompts ? [] : factsOfKind(facts, "response");
  const openers = new Set<Fact>(responses.filter((_, i) => endsAnswer(responses[i - 1])));
  return splitTurns(facts, (fact) => fact.kind === "prompt" || openers.has(fact)).map((turn) => turn.facts);
}

function endsBadly(fact: Fact): boolean {
  return (
    fact.kind === "refusal" ||
    (fact.kind === "error" && fact.fatal === true) ||
    (fact.kind === "outcome" && fact.failed === true)
  );
}

/** The turn's last response, and what came after it. The wire may also hold requests that the conversation does not. */
function endOf(turn: Fact[]): { response?: Response; after: Fact[] } {
  const responses = factsOfKind(turn, "response");
  const response = responses.findLast(isWritten) ?? responses.at(-1);
  return { response, after: turn.slice(response ? turn.indexOf(response) + 1 : 0) };
}

function passagesOf(turn: Fact[], isLast: boolean, session: Session): Passage[] {
  const { response, after } = endOf(turn);
  if (!response || response.refused || (isLast && awaitsResults(response))) return [];
  // Output has the text of a response that a fallback then withdrew, and the next model may not have answered.
  const isWithdrawn = (fact: Fact): boolean =>
    fact.kind === "fallback" &&
    !response.handover &&
    fact.requestId !== undefined &&
    fact.requestId === response.requestId;
  if (after.some((fact) => endsBadly(fact) || isWithdrawn(fact))) return [];

  const { history } = session.main;
  // A retry on another model does not change what was asked for.
  const firstRequested = factsOfKind(turn, "response")[0]?.requested ?? response.requested;
  const requested = history.chosenFor.get(response) ?? history.firstChosen ?? firstRequested ?? session.expectedModel;
  // An old Codex rollout shares no id with the wire, whose response then stands beside it.
  const author = servedBy(response) ?? factsOfKind(turn, "response").findLast((it) => !isWritten(it))?.model;
  const before = response.charsBeforeHandover ?? 0;
  return [
    { chars: before, author: response.handover?.from ?? response.model, requested },
    { chars: (response.chars ?? 0) - before, author, requested },
  ].filter((passage, index) => passage.chars > 0 || (index === 1 && response.answersByCall));
}

function judge(passages: Passage[], refused: boolean): Verdict {
  if (passages.length === 0) return refused ? "refused" : "no-answer";
  const verdicts = new Set(
    passages.map(({ author, requested }): Verdict => {
      if (!author || !requested || isOpaque(author) || isOpaque(requested)) return "unverified";
      if (isDeploymentOf(requested, author)) return "unverified";
      return sameModel(author, requested) ? "as-requested" : "substituted";
    }),
  );
  if (verdicts.has("substituted")) return verdicts.size > 1 ? "mixed" : "substituted";
  return verdicts.has("unverified") ? "unverified" : "as-requested";
}

function isUnfinished(turn: Fact[]): boolean {
  const { response, after } = endOf(turn);
  const ended = after.some(
    (fact) => fact.kind === "outcome" || (fact.kind === "refusal" ? fact.final : endsBadly(fact)),
  );
  return !ended && (!response || awaitsResults(response));
}

export function readAnswers(session: Session): Answers {
  const { facts: all, history } = session.main;
  // Where nothing is known to be a turn's own request, those that may be stand in.
  const role = all.some(isTurnResponse) ? "turn" : "unsure";
  const facts = flatMap(all, (fact): Fact[] => {
    if (fact.kind !== "response" || fact.role === "turn") return [fact];
    return fact.role === role ? [{ ...fact, role: "turn" }] : [];
  });
  const turns = splitByAnswer(facts);
  const isOwn = (turn: Fact[]): boolean => !endOf(turn).response?.inherited;
  const passagesIn = (some: Fact[][]): Passage[] =>
    some.flatMap((turn) => passagesOf(turn, turn === turns.at(-1), session));
  const passages = passagesIn(turns.filter(isOwn));
  // `flagged` also counts agents' refusals, so it only speaks where the output has nothing else.
  const resultAlone = !facts.some((fact) => fact.kind === "prompt");
  const refused = facts.some(
    (fact) => (showsRefusal(fact) && !fact.inherited) || (resultAlone && fact.kind === "outcome" && fact.flagged),
  );

  const answerChars = new Map<string | undefined, number>();
  for (const { author, chars } of passages) answerChars.set(author, (answerChars.get(author) ?? 0) + chars);
  const unattributedChars = answerChars.get(undefined) ?? 0;
  answerChars.delete(undefined);
  // A fork that has said nothing of its own is judged by the history that it holds.
  const onlyCopies = factsOfKind(facts, "response").every((response) => response.inherited) && !refused;
  return {
    requestedModel:
      history.firstChosen ?? factsOfKind(facts, "response")[0]?.requested ?? session.expectedModel ?? null,
    refused,
    answerChars: Object.fromEntries(answerChars),
    unattributedChars,
    unfinished: isUnfinished(turns.at(-1) ?? []),
    verdict: judge(onlyCopies ? passagesIn(turns) : passages, refused),
  };
}

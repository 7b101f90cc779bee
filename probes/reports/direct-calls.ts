/** Joins the direct calls of an API into runs. A tool loop is one run, and so is a call with its SDK's retries. */

import { type Fact, type FactOf, factsOfKind, inThreadOrder, lineOf } from "../session/facts.ts";
import { groupBy } from "../util/collections.ts";
import { asTurn } from "./split-runs.ts";

type Response = FactOf<"response">;

export interface DirectRun {
  /** Of its first attempt. */
  key: string;
  responses: Response[];
  calls: FactOf<"call">[];
}

export class DirectRuns {
  readonly all: DirectRun[] = [];
  /** Those whose last attempt got an error. */
  private readonly failed: DirectRun[] = [];
  /** By each id that a later request may answer. A gateway can give many runs one id. */
  private readonly waiting = new Map<string, { runs: DirectRun[]; taken: number }>();

  /** Takes each attempt in order, and returns the run that it is part of. */
  take(response: Response, calls: readonly FactOf<"call">[]): DirectRun {
    const retried = response.retry ? this.failed.pop() : undefined;
    retried?.responses.pop();
    const run = retried ?? this.followed(response) ?? this.start(response);
    run.responses.push(response);
    run.calls.push(...calls);
    if (response.errorStatus) this.failed.push(run);
    for (const id of [response.id, ...(response.callIds ?? [])]) {
      if (!this.waiting.get(id)?.runs.push(run)) this.waiting.set(id, { runs: [run], taken: 0 });
    }
    return run;
  }

  /** When each run with that id has had its answer, this is the last one's again. */
  private followed({ follows }: Response): DirectRun | undefined {
    const waiting = follows === undefined ? undefined : this.waiting.get(follows);
    if (!waiting) return undefined;
    waiting.taken = Math.min(waiting.taken + 1, waiting.runs.length);
    return waiting.runs[waiting.taken - 1];
  }

  private start({ key }: Response): DirectRun {
    const run = { key, responses: [], calls: [] };
    this.all.push(run);
    return run;
  }
}

/** A call in the last reply is the answer. */
export function factsOfRun({ responses, calls }: DirectRun): Fact[] {
  const turns = responses.flatMap((response, index) => {
    const isLast = index === responses.length - 1;
    return asTurn({ ...response, answersByCall: response.answersByCall || (isLast && response.hasCalls) }, isLast);
  });
  return [...turns, ...calls];
}

function placeOf(fact: Fact): string {
  return `${fact.evidence[0]?.file}:${lineOf(fact)}`;
}

export function findDirectRuns(facts: readonly Fact[]): DirectRun[] {
  const [runs, calls] = [new DirectRuns(), groupBy(factsOfKind(facts, "call"), placeOf)];
  const attempts = factsOfKind(facts, "response").filter(({ role }) => role !== "side");
  for (const attempt of attempts.sort(inThreadOrder)) runs.take(attempt, calls.get(placeOf(attempt)) ?? []);
  return runs.all;
}

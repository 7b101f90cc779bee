/** A thread that two processes work on at once. Each has the history up to the split, and its own branch. */

import { type Fact, factsOfKind, seenBy } from "./facts.ts";
import { buildModelHistory } from "./follow-models.ts";
import { isTurnResponse } from "./interruptions.ts";
import type { ModelHistory } from "./model-history.ts";
import type { Turn } from "./turns.ts";

/** When each live branch split off, by its name. Empty for nearly every thread. */
export type Branches = ReadonlyMap<string, number>;

/** A message to a workflow's agent starts it again in a second file. If it still runs, there are two of it. */
function findCopy(facts: readonly Fact[], name: string): [string, number][] {
  const [agent] = factsOfKind(facts, "agent");
  const split = agent?.run === undefined ? undefined : agent.messagedAt?.[0];
  const goesOn = facts.some((fact) => isTurnResponse(fact) && !fact.branch && fact.order > (split ?? Infinity));
  return split !== undefined && goesOn
    ? [
        ["", -Infinity],
        [name, split],
      ]
    : [];
}

export function findBranches(facts: readonly Fact[]): Branches {
  const marks = factsOfKind(facts, "branch");
  const live = marks.filter((it) => it.live).map(({ name, split = -Infinity }): [string, number] => [name, split]);
  return new Map(live.length > 0 || !marks[0] ? live : findCopy(facts, marks[0].name));
}

/** Whether `earlier` is missing from the conversation of the branch that `later` is on. */
export function cannotSee({ branch = "" }: Pick<Fact, "branch">, earlier: Fact, branches: Branches): boolean {
  const [split = Infinity, other = ""] = [branches.get(branch), earlier.branch];
  return other !== branch && branches.has(other) && earlier.order >= split;
}

/** Each branch is followed by itself, or two that are on different models would seem to switch at every response. */
export function followBranches(turns: readonly Turn[], start: string | undefined, branches: Branches): ModelHistory {
  const follow = (branch: string): ModelHistory => {
    const isSeen = (fact: Fact): boolean => !seenBy(fact, "transcript") || !cannotSee({ branch }, fact, branches);
    return buildModelHistory(
      turns.map((turn) => ({ ...turn, facts: turn.facts.filter(isSeen) })),
      start,
    );
  };
  const histories = [...branches.keys()].map(follow).sort((a, b) => a.answeredAt - b.answeredAt);
  const latest = histories.at(-1);
  if (!latest) return buildModelHistory(turns, start);
  const switches = new Map(histories.flatMap((it) => it.switches).map((it) => [`${it.anchor.key} ${it.to}`, it]));
  return {
    ...latest,
    switches: [...switches.values()].sort((a, b) => a.anchor.order - b.anchor.order),
    chosenFor: new Map(histories.flatMap(({ chosenFor }) => [...chosenFor])),
  };
}

/**
 * Calls, other than reads, from a refused or withdrawn response that the retry made again within the operator's turn.
 * The two must match but for quotes and spacing: the same effect by another command is missed.
 */

import { groupBy } from "./collections.ts";
import type { Conclusion } from "./conclusion.ts";
import { hadEffect } from "./effect-unrecorded.ts";
import { type Call, isRetryOf, isStranded } from "./story/ledger.ts";
import type { Story, ThreadStory } from "./story/story.ts";
import { type Pair, pairBestFirst } from "./twins.ts";

function repeatsIn(thread: ThreadStory): Pair<Call>[] {
  if (thread.cuts.length === 0) return [];
  const alike = groupBy(thread.calls.filter(hadEffect), (call) => `${call.turn} ${call.fact.fingerprint}`);
  return [...alike.values()].flatMap((calls) =>
    pairBestFirst(calls.filter(isStranded), calls, (first, again) =>
      Number(first !== again && isRetryOf(first, again, thread.cuts)),
    ),
  );
}

export function findRepeatedEffects(story: Story): Conclusion[] {
  return [...story.threads.values()]
    .flatMap(repeatsIn)
    .filter(({ first }) => !first.fact.inherited)
    .map(({ first, again }) => {
      const { id, thread, tool, effect, label } = again.fact;
      return {
        identity: id,
        when: again.fact,
        facts: [first.fact, again.fact],
        fields: {
          kind: "effect-repeated",
          severity: "critical",
          agentId: thread,
          callId: id,
          tool,
          effect,
          label,
          twinId: first.fact.id,
        },
      };
    });
}

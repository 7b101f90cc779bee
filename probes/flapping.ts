/** A thread that is moved again and again. Only switches of warning severity count, so the operator's own never do. */

import type { Conclusion } from "./conclusion.ts";
import { ownMoves, severityOf } from "./model-switch.ts";
import type { Story } from "./story/story.ts";
import type { Move } from "./story/trail.ts";

const WINDOW_MS = 30 * 60 * 1000;

function areClose(a: Move | undefined, b: Move): boolean {
  return a !== undefined && Math.abs(a.anchor.order - b.anchor.order) <= WINDOW_MS;
}

export function findFlapping(story: Story): Conclusion[] {
  return [...story.threads.values()].flatMap((thread): Conclusion[] => {
    const warned = ownMoves(thread).filter((move) => severityOf(move, story) === "warning");
    const flips = warned.filter((move, i) => areClose(warned[i - 1], move) || areClose(warned[i + 1], move));
    const last = flips.at(-1);
    if (!last) return [];
    const byRefusals = flips.filter((move) => move.cause === "refusal").length >= 2;
    return [
      {
        identity: `${thread.id}`,
        when: last.anchor,
        facts: flips.toReversed().map((move) => move.anchor),
        fields: {
          kind: "flapping",
          severity: "warning",
          agentId: thread.id,
          count: flips.length,
          byRefusals,
        },
      },
    ];
  });
}

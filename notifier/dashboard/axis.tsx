/** The times above the timeline: as many as there is room for. */

import { clock, percent } from "./format.ts";
import type { Names } from "./names.ts";
import type { Layout } from "./track.tsx";

const TICKS = { least: 2, most: 5 };
/** In pixels: the most that a character of a label takes, and the least between two labels. */
const SIZE = { character: 7, gap: 16 };
/** A session as brief as this is labelled in tenths of a second. */
const BRIEF_MS = 10_000;

function isSameDay(a: number, b: number): boolean {
  return new Date(a).toDateString() === new Date(b).toDateString();
}

export function Axis({ layout: { scale, width }, names }: { layout: Layout; names: Names }) {
  const [start, end] = [scale.timeAt(0), scale.timeAt(1)];
  const labelOf = (at: number, before?: number): string => {
    const time = before !== undefined && isSameDay(at, before) ? clock(at) : names.time(at);
    return end - start <= BRIEF_MS ? `${time}.${Math.floor((at % 1000) / 100)}` : time;
  };
  const room = Math.floor(width / (labelOf(start).length * SIZE.character + SIZE.gap));
  const count = Math.max(TICKS.least, Math.min(room, TICKS.most));
  const places = Array.from({ length: count }, (_, index) => index / (count - 1));
  const times = places.map(scale.timeAt);
  return (
    <div class="axis" aria-hidden="true">
      {places.map((place, index) => (
        <span key={place} style={{ left: percent(place), translate: percent(-place) }}>
          {labelOf(scale.timeAt(place), times[index - 1])}
        </span>
      ))}
    </div>
  );
}

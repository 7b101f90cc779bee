/** What is drawn in and across the timeline's lanes. */

import { groupBy } from "../../probes/util/collections.ts";
import { modelName, percent } from "./format.ts";
import { GLYPHS, type Mark, type TimelineLane } from "./lanes.ts";
import type { Names } from "./names.ts";
import type { TimeScale } from "./time-scale.ts";

export const MARK_NAMES: Record<Mark["kind"], string> = {
  refusal: "refusal",
  withdrawal: "withdrawn response",
  automatic: "automatic switch",
  manual: "your switch",
  finding: "other change",
  call: "withdrawn or repeated call",
  outward: "outward call",
  destructive: "destructive call",
};

/** In pixels. A lane's bar is at its foot. Events stand above the bar, and calls on it. */
const SIZE = { plain: 28, marks: 22, name: 20, barMiddle: 14, glyph: 15, padding: 12 };

/** A box with more than this gives a count for each kind. */
const MOST_GLYPHS = 9;

export interface Layout {
  scale: TimeScale;
  /** Of a track, in pixels. */
  width: number;
  /** Each name stands above its track. */
  isNarrow: boolean;
  toneOf(model: string | null): string;
}

export function heightOf({ marks }: TimelineLane, { isNarrow }: Layout): number {
  return SIZE.plain + (marks.some(({ call }) => !call) ? SIZE.marks : 0) + (isNarrow ? SIZE.name : 0);
}

/** In order, with every switch. A refusal and its retry are one glyph. */
function glyphsOf(marks: Mark[]): { kind: Mark["kind"]; count?: number }[] {
  const isSwitch = ({ kind }: Mark): boolean => kind === "automatic" || kind === "manual";
  const distinct = marks.filter((mark, index) => isSwitch(mark) || mark.kind !== marks[index - 1]?.kind);
  if (distinct.length <= MOST_GLYPHS) return distinct.map(({ kind }) => ({ kind }));
  return [...groupBy(marks, ({ kind }) => kind)].map(([kind, own]) => ({ kind, count: own.length }));
}

interface Box {
  left: number;
  right: number;
  marks: Mark[];
}

/** Marks that would overlap share a box, which stays within the track. In pixels. */
function boxesOf(marks: Mark[], { scale, width }: Layout): Box[] {
  const boxOf = (marks: Mark[]): Box => {
    const glyphs = glyphsOf(marks);
    const size = glyphs.length * SIZE.glyph * (glyphs[0]?.count ? 2 : 1) + SIZE.padding;
    const middle = (width * (scale.place(marks[0]?.at ?? 0) + scale.place(marks.at(-1)?.at ?? 0))) / 2;
    const left = Math.max(-SIZE.padding, Math.min(middle - size / 2, width + SIZE.padding - size));
    return { left, right: left + size, marks };
  };
  const boxes: Box[] = [];
  for (const mark of marks) {
    let box = boxOf([mark]);
    while ((boxes.at(-1)?.right ?? -Infinity) > box.left) box = boxOf([...(boxes.pop()?.marks ?? []), ...box.marks]);
    boxes.push(box);
  }
  return boxes;
}

function Glyph({ kind, count }: { kind: Mark["kind"]; count?: number }) {
  return (
    <span class={`mark ${kind}`} role="img" aria-label={MARK_NAMES[kind]}>
      {GLYPHS[kind]}
      {count}
    </span>
  );
}

export function Track({ lane, layout, names }: { lane: TimelineLane; layout: Layout; names: Names }) {
  const { scale, width, toneOf } = layout;
  const describe = (marks: Mark[]): string => marks.map(({ at, words }) => `${names.time(at)} ${words}`).join("\n");
  const events = lane.marks.filter(({ call }) => !call);
  const calls = groupBy(
    lane.marks.filter(({ call }) => call),
    ({ kind, at }) => `${kind} ${Math.floor((scale.place(at) * width) / SIZE.glyph)}`,
  );
  return (
    <span class="track">
      {lane.stretches.map(({ model, from, to }, index) => (
        <span
          key={index}
          class={`bar ${toneOf(model)}`}
          style={{ left: percent(scale.place(from)), width: percent(scale.place(to) - scale.place(from)) }}
          title={`${modelName(model)}, ${names.time(from)} to ${names.time(to)}`}
        >
          <span>{modelName(model)}</span>
        </span>
      ))}
      {boxesOf(events, layout).map(({ left, right, marks }, index) => (
        <span key={index} class="marks" style={{ left: percent((left + right) / 2 / width) }} title={describe(marks)}>
          {glyphsOf(marks).map((glyph, index) => (
            <Glyph key={index} {...glyph} />
          ))}
        </span>
      ))}
      {[...calls].map(([key, marks]) => {
        const { kind, at } = marks[0] as Mark;
        return (
          <span
            key={key}
            class={`call-mark ${kind}`}
            style={{ left: percent(scale.place(at)) }}
            title={describe(marks)}
          >
            <Glyph kind={kind} />
          </span>
        );
      })}
    </span>
  );
}

/** A line from each extra agent, and each repeated call, to its duplicate. */
export function Ties({ lanes, layout }: { lanes: TimelineLane[]; layout: Layout }) {
  const points = new Map<string | null, { x: string; y: number; duplicate: string | null; likely: boolean }>();
  let foot = 0;
  for (const lane of lanes) {
    foot += heightOf(lane, layout);
    const { agent, stretches, marks } = lane;
    const pointAt = (at: number, drop: number) => ({
      x: percent(layout.scale.place(at)),
      y: foot - SIZE.barMiddle + drop,
    });
    if (agent && stretches[0])
      points.set(agent.id, { ...pointAt(stretches[0].from, 0), duplicate: agent.twinId, likely: agent.likely });
    for (const { call, at } of marks)
      if (call) points.set(call.id, { ...pointAt(at, 12), duplicate: call.repeats, likely: call.likely });
  }
  return (
    <svg class="ties" aria-hidden="true">
      {[...points].map(([id, a]) => {
        const b = points.get(a.duplicate);
        return (
          b && (
            <g key={id} class={a.likely ? "likely" : undefined}>
              <line x1={a.x} y1={a.y} x2={a.x} y2={b.y} />
              <line x1={a.x} y1={b.y} x2={b.x} y2={b.y} />
              <circle cx={a.x} cy={a.y} r={3} />
              <circle cx={b.x} cy={b.y} r={3} />
            </g>
          )
        );
      })}
    </svg>
  );
}

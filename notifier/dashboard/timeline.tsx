import type { AgentDetail } from "../../probes/reports/session-detail.ts";
import { isPresent, unique } from "../../probes/util/collections.ts";
import { shortId } from "../../probes/util/text.ts";
import { price } from "../format.ts";
import { Axis } from "./axis.tsx";
import { modelName } from "./format.ts";
import { useWindowWidth } from "./hooks.ts";
import { extraTagOf, GLYPHS, importanceOf, lanesOf, type TimelineLane } from "./lanes.ts";
import type { Names } from "./names.ts";
import { Extra, Section, useFew } from "./parts.tsx";
import { useKept } from "./place.ts";
import type { SessionPage } from "./shapes.ts";
import { scaleFor } from "./time-scale.ts";
import { heightOf, type Layout, MARK_NAMES, Ties, Track } from "./track.tsx";

const FEW_LANES = 25;
const TONES = 7;

/** In pixels, as style.css has them: the page's widths, and what of it a track does not get. */
const PAGE = { widest: 1120, narrow: 760, besideTrack: 344, besideNarrowTrack: 62 };

function describeExtra(lane: TimelineLane): string | false {
  const { agent, extraBy } = lane;
  if (!agent) return false;
  if (!extraBy || extraBy === agent) return !agent.recorded && "The session does not know of it.";
  return `It is ${extraTagOf(lane)}, because "${extraBy.label}" above it is.`;
}

function describeLane(lane: TimelineLane, names: Names): string {
  const { agent, label, repeats, stretches } = lane;
  const models = stretches.map(({ model }) => modelName(model)).join(", then ") || "no known model";
  if (!agent) return `${label} on ${models}.`;
  const named = (id: string): string => `"${names.thread(id)}" (${shortId(id)})`;
  const facts = [
    `On ${models}.`,
    agent.startedAt && `Started ${names.time(agent.startedAt)}.`,
    describeProgress(agent, names),
    agent.timeline.length > 0 && `Cost ${price(agent.cost)}.`,
    describeExtra(lane),
    agent.twinId &&
      `${agent.likely ? "Likely launched again, in other words," : "Launched again"} as ${named(agent.twinId)}.`,
    repeats && `It ${repeats.likely ? "likely " : ""}repeats ${named(repeats.id)}.`,
  ];
  return facts.filter(Boolean).join(" ");
}

function describeProgress({ running, continuedIn, endedAt }: AgentDetail, names: Names): string {
  if (continuedIn) return `Went on in session ${shortId(continuedIn)} after /clear.`;
  return running ? "Still running." : endedAt ? `Ended ${names.time(endedAt)}.` : "No longer running.";
}

function LaneDetails({ lane, names }: { lane: TimelineLane; names: Names }) {
  return (
    <div class="lane-details">
      <p role="status">
        {lane.agent && (
          <>
            <b>{lane.label}</b> <code class="dim">{shortId(lane.agent.id)}</code>{" "}
          </>
        )}
        {describeLane(lane, names)}
      </p>
      {lane.marks.map(({ kind, at, words }, index) => (
        <p key={index}>
          <time class="dim">{names.time(at)}</time> <span class={`mark ${kind}`}>{GLYPHS[kind]}</span> {words}
        </p>
      ))}
    </div>
  );
}

function Legend({ lanes, models, layout }: { lanes: TimelineLane[]; models: string[]; layout: Layout }) {
  const marks = lanes.flatMap((lane) => lane.marks);
  const ties = [
    ...lanes.flatMap(({ agent }) => (agent?.twinId ? [agent.likely] : [])),
    ...marks.flatMap(({ call }) => (call?.repeats ? [call.likely] : [])),
  ];
  return (
    <p class="legend">
      {models.map((model) => (
        <span key={model}>
          <i class={layout.toneOf(model)} /> {modelName(model)}
        </span>
      ))}
      {unique(marks.map(({ kind }) => kind)).map((kind) => (
        <span key={kind}>
          <span class={`mark ${kind}`}>{GLYPHS[kind]}</span> {MARK_NAMES[kind]}
        </span>
      ))}
      {unique(ties).map((likely) => (
        <span key={String(likely)}>
          <i class={likely ? "tie likely" : "tie"} /> {likely && "likely "}the same work twice
        </span>
      ))}
    </p>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const lane = event.currentTarget as HTMLElement;
  const lanes = [...(lane.parentElement?.querySelectorAll<HTMLElement>(".lane") ?? [])];
  const at = lanes.indexOf(lane);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: lanes.length - 1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  lanes[next]?.focus({ preventScroll: true });
}

/** A browser takes a lane for visible when the axis or the details lie over it. */
function uncover(lane: HTMLElement): void {
  if (lane.matches(":focus-visible")) lane.scrollIntoView({ block: "nearest" });
}

export function Timeline({ session, names }: { session: SessionPage; names: Names }) {
  const all = lanesOf(session);
  const [pickedId, pick] = useKept("lane", "");
  // An agent goes by its launch's id until its own file is read.
  const picked = all.find(({ id, agent }) => id === pickedId || agent?.launchId === pickedId) ?? all[0];
  const [lanes, more] = useFew(all, {
    noun: "lanes",
    count: FEW_LANES,
    keyOf: ({ id }) => id ?? "",
    weigh: (lane) => (lane === picked ? Number.MAX_SAFE_INTEGER : importanceOf(lane)),
  });
  const pageWidth = Math.min(useWindowWidth(), PAGE.widest);
  const stretches = all.flatMap((lane) => lane.stretches);
  if (stretches.length === 0) return null;
  const scale = scaleFor(
    lanes.flatMap((lane) => [...lane.stretches.flatMap((it) => [it.from, it.to]), ...lane.marks.map((it) => it.at)]),
    lanes.flatMap((lane) => (lane.stretches.length > 1 ? lane.stretches : [])),
  );
  const models = unique(stretches.map(({ model }) => model).filter(isPresent));
  const isNarrow = pageWidth < PAGE.narrow;
  const layout: Layout = {
    scale,
    isNarrow,
    width: pageWidth - (isNarrow ? PAGE.besideNarrowTrack : PAGE.besideTrack),
    toneOf: (model) => (model ? `tone-${models.indexOf(model) % TONES}` : "grey-2"),
  };
  return (
    <Section title="Timeline" note={scale.shortened ? "quiet stretches are shortened" : undefined}>
      <Legend lanes={lanes} models={models} layout={layout} />
      <div class="timeline">
        <Axis layout={layout} names={names} />
        <div class="lanes">
          {lanes.map((lane) => (
            <button
              type="button"
              key={lane.id ?? ""}
              id={lane === picked ? "picked lane" : undefined}
              class={lane.agent?.extra ? "lane extra" : "lane"}
              style={{ height: `${heightOf(lane, layout)}px` }}
              aria-pressed={lane === picked}
              tabIndex={lane === picked ? 0 : -1}
              onFocus={({ currentTarget }) => {
                if (lane !== picked) uncover(currentTarget);
                pick(lane.id ?? "");
              }}
              onKeyUp={({ key, currentTarget }) => key === "Tab" && uncover(currentTarget)}
              onClick={() => pick(lane.id ?? "")}
              onKeyDown={moveFocus}
            >
              <span class="name" style={{ paddingLeft: `${8 + Math.min(lane.depth, 5) * 10}px` }} title={lane.label}>
                <bdi>{lane.label}</bdi>
                <Extra tag={extraTagOf(lane)} />
                {lane.agent?.extra === false && !lane.agent.recorded && <span class="tag critical">unrecorded</span>}
                {lane.agent?.running && <span class="tag">running</span>}
              </span>
              <Track lane={lane} layout={layout} names={names} />
            </button>
          ))}
          <Ties lanes={lanes} layout={layout} />
        </div>
        {picked && <LaneDetails key={picked.id} lane={picked} names={names} />}
      </div>
      {more}
    </Section>
  );
}

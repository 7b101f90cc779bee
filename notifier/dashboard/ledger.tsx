/** A session's calls. The daemon filters them, as there can be too many to send. */

import { Fragment } from "preact";
import type { CallDetail } from "../../probes/reports/session-detail.ts";
import { EFFECTS, type Effect } from "../../probes/session/facts.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { plural, withCommas } from "../../probes/util/text.ts";
import { modelName, remarksAmong } from "./format.ts";
import { GLYPHS } from "./lanes.ts";
import type { Names } from "./names.ts";
import { Extra, Section, Table } from "./parts.tsx";
import { useKept } from "./place.ts";
import { type CallFilter, MAIN_THREAD, MOST_CALLS, type SessionPage } from "./shapes.ts";

const FIRST_CALLS = 25;
const NO_FILTER: CallFilter = { class: "", thread: "", model: "" };
const COLUMNS = ["Time", "Thread", "Tool", "Class", "Call", "Model", "Outcome"];

const CLASS_MEANINGS: Record<Effect, string> = {
  read: "changes nothing",
  write: "changes something on this machine",
  unknown: "may do anything, as a script may",
  outward: "changes something beyond this machine",
  destructive: "removes or overwrites what may not be had back",
};

export interface LedgerQuery {
  query: string;
  /** Keeps the rows that are shown listed while more calls come. */
  suffix: string;
  filter: CallFilter;
  setFilter(filter: CallFilter): void;
  showMore(): void;
  keepFrom(call: string): void;
}

export function useLedgerQuery(): LedgerQuery {
  const [kept, keep] = useKept("ledger", { filter: NO_FILTER, calls: FIRST_CALLS, from: "" });
  const { filter, calls, from } = kept;
  return {
    query: String(new URLSearchParams({ ...filter, calls: String(calls) })),
    suffix: `&${new URLSearchParams({ from })}`,
    filter,
    setFilter: (filter) => keep({ filter, calls: FIRST_CALLS, from: "" }),
    showMore: () => keep({ ...kept, calls: Math.min(calls * 4, MOST_CALLS) }),
    keepFrom: (call) => call !== from && keep({ ...kept, from: call }),
  };
}

function Filters({ session, names, query }: { session: SessionPage; names: Names; query: LedgerQuery }) {
  const { filter, setFilter } = query;
  const { classes, threads, models } = session.callValues;
  const picked = filter.class.split(",");
  const toggle = (effect: Effect): void => {
    const next = EFFECTS.filter((it) => picked.includes(it) !== (it === effect));
    setFilter({ ...filter, class: next.join() });
  };
  const select = (part: "thread" | "model", values: string[], nameOf: (value: string) => string) =>
    (values.length > 1 || filter[part] !== "") && (
      <select
        id={`filter ${part}`}
        aria-label={`Filter by ${part}`}
        value={filter[part]}
        onChange={(event) => setFilter({ ...filter, [part]: event.currentTarget.value })}
      >
        <option value="">Every {part}</option>
        {values.map((value) => (
          <option key={value} value={value}>
            {nameOf(value)}
          </option>
        ))}
      </select>
    );
  return (
    <div class="filters">
      {EFFECTS.filter((effect) => classes[effect] || picked.includes(effect)).map((effect) => (
        <button
          type="button"
          key={effect}
          id={`filter ${effect}`}
          class={`action ${effect}`}
          aria-pressed={picked.includes(effect)}
          title={`Only calls of this class, which ${CLASS_MEANINGS[effect]}`}
          onClick={() => toggle(effect)}
        >
          {withCommas(classes[effect] ?? 0)} {effect}
        </button>
      ))}
      {select("thread", threads, (thread) => names.fullThread(thread === MAIN_THREAD ? null : thread))}
      {select("model", models, modelName)}
    </div>
  );
}

function CallEvidence({ call, names, first }: { call: CallDetail; names: Names; first?: CallDetail }) {
  const { evidence } = call;
  const pairs = {
    Call: <code>{call.label || call.tool}</code>,
    Tool: call.tool,
    Class: `${call.effect}: it ${CLASS_MEANINGS[call.effect]}`,
    Thread: `${names.fullThread(call.agentId)}, on ${call.model ? modelName(call.model) : "a model that is not known"}`,
    [call.likely ? "Likely repeats" : "Repeats"]: first && `${first.label || first.tool}, of ${names.time(first.at)}`,
    [`In the ${evidence?.source}`]: evidence && <code>{`${evidence.file}:${evidence.line}`}</code>,
    Id: <code>{call.id}</code>,
  };
  return (
    <tr class="opened">
      <td colSpan={COLUMNS.length}>
        <dl class="pairs">
          {Object.entries(pairs).map(
            ([name, value]) =>
              value && (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ),
          )}
        </dl>
      </td>
    </tr>
  );
}

/** The name may be cut, but never what tells the agent from its twin. */
function ThreadCell({ agentId, names }: { agentId: string | null; names: Names }) {
  const [id, tag] = [names.distinctId(agentId), names.extraTag(agentId)];
  return (
    <td class="thread" title={names.fullThread(agentId)}>
      <div class="cut">{names.thread(agentId)}</div>
      {id && <code class="dim">{id}</code>} <Extra tag={tag} />
    </td>
  );
}

function Calls({ session: { callList, markedCalls }, names }: { session: SessionPage; names: Names }) {
  const [opened, setOpened] = useKept<string[]>("opened calls", []);
  const remarksOn = remarksAmong(markedCalls);
  return (
    <div class="ledger">
      <Table head={COLUMNS}>
        {callList.map((call) => {
          const { id, effect } = call;
          const [isOpen, remarks] = [opened.includes(id), remarksOn(call)];
          const isGrave = effect === "outward" || effect === "destructive";
          return (
            <Fragment key={id}>
              <tr class={isGrave ? `${effect}-call` : undefined}>
                <td class="dim">{names.time(call.at)}</td>
                <ThreadCell agentId={call.agentId} names={names} />
                <td class="cut">{call.tool}</td>
                <td class={effect}>{isGrave ? `${GLYPHS[effect]} ${effect}` : effect}</td>
                <td class="label">
                  <button
                    type="button"
                    id={`call ${id}`}
                    aria-expanded={isOpen}
                    onClick={() => setOpened(isOpen ? opened.filter((it) => it !== id) : [...opened, id])}
                  >
                    <code>{call.label || call.tool}</code>
                  </button>
                </td>
                <td>{call.model && modelName(call.model)}</td>
                <td>
                  {call.outcome === "issued" ? "may have run" : call.outcome}
                  {call.denial && ` (${call.denial})`} {remarks && <span class="tag critical">{remarks}</span>}
                </td>
              </tr>
              {isOpen && (
                <CallEvidence call={call} names={names} first={markedCalls.find((it) => it.id === call.repeats)} />
              )}
            </Fragment>
          );
        })}
      </Table>
    </div>
  );
}

export function Ledger(props: { session: SessionPage; names: Names; query: LedgerQuery }) {
  const { session, query } = props;
  const { callList, callsOmitted, callsLowerBound, callValues } = session;
  const total = sumOf(Object.values(callValues.classes), Number);
  const passing = callList.length + callsOmitted;
  const note = passing < total ? `${withCommas(passing)} of ${plural(total, "call")} match` : plural(total, "call");
  return (
    <Section title="Ledger" note={total > 0 ? note : undefined}>
      {callsLowerBound && <p class="warning">This is a lower bound: {callsLowerBound}.</p>}
      {total === 0 ? <p class="dim">No tool calls, apart from any agent launches.</p> : <Filters {...props} />}
      {callsOmitted > 0 && (
        <button type="button" class="more" id="more calls" onClick={query.showMore}>
          Show more of the {plural(callsOmitted, "earlier call")}
        </button>
      )}
      {callList.length > 0 && <Calls {...props} />}
    </Section>
  );
}

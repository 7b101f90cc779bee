import { useEffect } from "preact/hooks";
import type { PeriodReport } from "../../probes/reports/period.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { plural, shortId, withCommas } from "../../probes/util/text.ts";
import { projectName, whereToFind } from "../format.ts";
import { Acknowledge } from "./acknowledge.tsx";
import { dayAndTime, sessionLink } from "./format.ts";
import { useApi, useSteadyRows } from "./hooks.ts";
import { Failure, ModelNow, Section, Table } from "./parts.tsx";
import { Period } from "./period.tsx";
import { forgetPlace, useKept, useKeptScroll } from "./place.ts";
import { type Health, MOST_SESSIONS, type SessionList, type SessionSummary, type SwitchDays } from "./shapes.ts";
import { SwitchChart } from "./switch-chart.tsx";

const FIRST_OTHERS = 30;
/** Later, the undo is on the session's own page. */
const UNDO_FOR_MS = 10 * 60_000;

function SessionRow({ session }: { session: SessionSummary }) {
  const { id, project, projectParent, headline, attention, open } = session;
  const criticals = open.filter(({ severity }) => severity === "critical").length;
  const warnings = open.length - criticals;
  const isJustAcknowledged = Date.now() - (session.acknowledgedAt ?? 0) < UNDO_FOR_MS;
  const canUndo = isJustAcknowledged && session.warnings + session.criticals > open.length;
  const counts = [criticals > 0 && `${criticals} critical`, warnings > 0 && plural(warnings, "warning")]
    .filter(Boolean)
    .join(" · ");
  const place = [projectParent !== null && `in ${projectParent}/`, whereToFind(session)];
  return (
    <tr>
      <td>
        <a id={`session ${id}`} href={sessionLink(id)} title={project ?? undefined} onClick={() => forgetPlace(id)}>
          <b>{projectName(project, session.repository)}</b> {session.name} <code>{shortId(id)}</code>
        </a>
        <small>{place.filter(Boolean).join(", ")}</small>
      </td>
      <td>
        {headline && (
          <>
            {attention && <span class={`tag ${headline.severity}`}>{headline.severity}</span>}{" "}
            <span class={attention ? undefined : "dim"}>{headline.summary}</span>
            <small>
              {dayAndTime(headline.at)}
              {headline.at && counts && " · "}
              <span class="phrase">{counts}</span>
            </small>
          </>
        )}
      </td>
      <td>
        <ModelNow {...session} />
      </td>
      <td class="dim">
        {dayAndTime(session.lastAt)}
        {session.ended && <small>ended</small>}
      </td>
      <td>
        {(attention || canUndo) && <Acknowledge session={session} open={open.map((it) => it.id)} canUndo={canUndo} />}
      </td>
    </tr>
  );
}

function Sessions({ sessions, all }: { sessions: SessionSummary[]; all: SessionSummary[] }) {
  const { rows, listProps } = useSteadyRows(sessions, all);
  return (
    <div class="sessions" hidden={rows.length === 0} {...listProps}>
      <Table head={["Session", "What happened", "Model", "Last active", ""]}>
        {rows.map((session) => (
          <SessionRow key={session.id} session={session} />
        ))}
      </Table>
    </div>
  );
}

function NoSessions({ revision }: { revision: number }) {
  const { data } = useApi<Health>("/api/status", revision);
  return (
    <div class="empty">
      <p>No sessions yet. Start Claude Code, Codex or Copilot CLI, and they appear here. These folders are watched:</p>
      <ul>
        {data?.roots.map((root) => (
          <li key={root}>
            <code>{root}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Matches({ list: { total, sessions }, search }: { list: SessionList; search: string }) {
  const urgent = sessions.filter(({ attention }) => attention).length;
  return (
    <Section title="Search results">
      <p class="dim" role="status">
        {total === 0 ? "No session matches" : `Only the ${plural(total, "session")} matching`} "{search}".
        {urgent > 0 && ` ${urgent} to look at.`}
      </p>
      {total > 0 && <Sessions key={search} sessions={sessions} all={[]} />}
    </Section>
  );
}

function Everything({
  sessions,
  switches,
  report,
}: {
  sessions: SessionSummary[];
  switches?: SwitchDays;
  report?: PeriodReport;
}) {
  const urgent = sessions.filter(({ attention }) => attention);
  const others = sessions.filter(({ attention }) => !attention);
  return (
    <>
      <Section title="Needs attention" note={urgent.length > 0 ? plural(urgent.length, "session") : undefined}>
        <Sessions sessions={urgent} all={sessions} />
        {urgent.length === 0 && <p class="dim">Nothing open from the last three days.</p>}
      </Section>
      <Period report={report} />
      {switches && <SwitchChart data={switches} />}
      {others.length > 0 && (
        <Section title="Other sessions">
          <Sessions sessions={others} all={sessions} />
        </Section>
      )}
    </>
  );
}

export function Overview({ revision }: { revision: number }) {
  const [search, setSearch] = useKept("search", "");
  const [others, setOthers] = useKept("others", FIRST_OTHERS);
  const path = `/api/sessions?${new URLSearchParams({ search: search.trim(), others: String(others) })}`;
  // New sessions must not push the last rows off the list.
  const [oldest, setOldest] = useKept("oldest", { path: "", at: "" });
  const suffix = oldest.path === path ? `&activeSince=${oldest.at}` : "";
  const list = useApi<SessionList>(path, revision, { suffix });
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const switches = useApi<SwitchDays>(`/api/switches?${new URLSearchParams({ timeZone })}`, revision);
  const { data } = list;
  // A report is dear, so it follows each new finding, and all else only by the minute.
  const findings = sumOf(data?.sessions ?? [], ({ warnings, criticals }) => warnings + criticals);
  const report = useApi<PeriodReport>("/api/report", findings + Math.floor(Date.now() / 60_000));
  useEffect(() => {
    const [at] = data?.sessions.flatMap((it) => (it.attention ? [] : (it.lastAt ?? []))).sort() ?? [];
    if (at && list.path === path && oldest.path !== path) setOldest({ path, at });
  }, [data]);
  // The chart stands above most rows, so they wait for it.
  const isDrawn = data !== undefined && Boolean(switches.data ?? switches.error);
  useKeptScroll(isDrawn);
  if (!isDrawn) return <p class="empty">{list.error}</p>;
  const searched = new URL(list.path ?? "", location.href).searchParams.get("search");
  const left = data.total - data.sessions.length;
  return (
    <>
      <Failure error={list.error ?? switches.error ?? report.error} />
      <div class="heading">
        <h1>Sessions</h1>
        <input
          type="search"
          id="search"
          aria-label="Find a project or a session"
          placeholder="Find a project or a session"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </div>
      {searched ? (
        <Matches list={data} search={searched} />
      ) : data.total === 0 ? (
        <NoSessions revision={revision} />
      ) : (
        <Everything sessions={data.sessions} switches={switches.data} report={report.data} />
      )}
      {left > 0 && others < MOST_SESSIONS && (
        <button type="button" class="more" id="more" onClick={() => setOthers(Math.min(others * 3, MOST_SESSIONS))}>
          Show more sessions ({withCommas(left)} not shown)
        </button>
      )}
    </>
  );
}

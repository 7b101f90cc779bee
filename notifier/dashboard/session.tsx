import { useEffect } from "preact/hooks";
import { SEVERITIES } from "../../probes/finding.ts";
import { plural } from "../../probes/util/text.ts";
import { describeGap, withAgentName } from "../../probes/wording.ts";
import { describeAnswers, price, sessionTitle } from "../format.ts";
import { Acknowledge } from "./acknowledge.tsx";
import { dayAndTime, known } from "./format.ts";
import { useApi } from "./hooks.ts";
import { Ledger, useLedgerQuery } from "./ledger.tsx";
import { type Names, namesIn } from "./names.ts";
import { Failure, ModelNow, Section, useFew } from "./parts.tsx";
import { useKeptScroll } from "./place.ts";
import { Costs, EvidenceList } from "./records.tsx";
import type { SessionPage } from "./shapes.ts";
import { Stays } from "./stays.tsx";
import { Timeline } from "./timeline.tsx";

function OpenFindings({ session }: { session: SessionPage }) {
  const open = session.findings.filter(({ state }) => state === "open");
  const canUndo = session.findings.some(({ state }) => state === "acknowledged");
  return (
    <div class="open-findings" hidden={open.length === 0 && !canUndo}>
      <Acknowledge session={session} open={open.map(({ id }) => id)} canUndo={canUndo} />
      <span role="status" class="dim">
        {open.length > 0 ? `${plural(open.length, "finding")} open` : "Acknowledged. Nothing new since."}
      </span>
    </div>
  );
}

function Findings({ session, names }: { session: SessionPage; names: Names }) {
  const { findings } = session;
  const [shown, more] = useFew(findings, {
    noun: "findings",
    count: 8,
    keyOf: ({ id }) => id,
    weigh: ({ severity, state }) => SEVERITIES.indexOf(severity) + (state === "open" ? SEVERITIES.length : 0),
  });
  return (
    <Section title="Findings">
      {findings.length === 0 && <p class="dim">None.</p>}
      <ul class="findings">
        {shown.map((finding) => (
          <li key={finding.id}>
            <time class="dim">{names.time(finding.at)}</time>
            <span class={`tag ${finding.state === "open" ? finding.severity : "info"}`}>{finding.severity}</span>
            <span>
              {[withAgentName(finding, names.thread(finding.agentId)), ...finding.notes].join(" ")}{" "}
              {finding.state && finding.state !== "open" && <span class="tag info">{finding.state}</span>}
            </span>
          </li>
        ))}
      </ul>
      {more}
      <OpenFindings session={session} />
    </Section>
  );
}

function Facts({ session }: { session: SessionPage }) {
  const { agents, calls, cost, ended } = session;
  const [words, meaning] = describeAnswers(session);
  const counted = Object.entries({ Agents: agents, Calls: calls }).filter(([, { ran }]) => ran > 0);
  return (
    <dl class="facts">
      <div>
        <dt>{ended ? "Ended on" : "Model now"}</dt>
        <dd>
          <ModelNow {...session} />
        </dd>
      </div>
      {counted.map(([name, counts]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class={counts.ran > counts.recorded ? "critical" : undefined}>{known(counts)}</dd>
        </div>
      ))}
      <div>
        <dt>Answers</dt>
        <dd>
          {words} <small>{meaning}</small>
        </dd>
      </div>
      <div>
        <dt>Estimated cost</dt>
        <dd>{price(cost)}</dd>
      </div>
    </dl>
  );
}

export function SessionView(props: { id: string; revision: number; onTitle(title: string): void }) {
  const ledger = useLedgerQuery();
  const path = `/api/sessions/${encodeURIComponent(props.id)}?${ledger.query}`;
  const answer = useApi<SessionPage>(path, props.revision, { suffix: ledger.suffix });
  const { data: session, error } = answer;
  const title = session ? sessionTitle(session.project, session.id, session) : "";
  useEffect(() => props.onTitle(title), [title]);
  useEffect(() => {
    if (session?.callsFrom && answer.path === path) ledger.keepFrom(session.callsFrom);
  }, [session]);
  useKeptScroll(session !== undefined);
  const back = (
    <a href="/#" class="back" id="back">
      ← All sessions
    </a>
  );
  if (!session)
    return (
      <>
        {back}
        <p class="empty">{error ?? "Reading the session…"}</p>
      </>
    );
  const parts = { session, names: namesIn(session) };
  return (
    <>
      {back}
      <Failure error={error} />
      {session.gaps.map((gap) => (
        <p key={gap} class="banner">
          {describeGap(gap)}
        </p>
      ))}
      <h1>{title}</h1>
      <p class="dim">
        {session.clientName} {session.clientVersion}
        {session.project && ` in ${session.project}`}
        {session.startedAt && `, started ${dayAndTime(session.startedAt)}, last active ${dayAndTime(session.lastAt)}`}
      </p>
      <Facts session={session} />
      <Timeline {...parts} />
      <Findings {...parts} />
      <Stays {...parts} />
      <Ledger {...parts} query={ledger} />
      <Costs {...parts} />
      <EvidenceList session={session} />
    </>
  );
}

/** Names and prices as the terminal, the notices and the page all write them. */

import { displayName } from "../probes/clients/models.ts";
import type { Verdict } from "../probes/reports/answers.ts";
import type { Cost } from "../probes/reports/cost.ts";
import type { PeriodReport } from "../probes/reports/period.ts";
import type { IncidentCost, SessionDetail } from "../probes/reports/session-detail.ts";
import type { Cause } from "../probes/session/facts.ts";
import { type SessionLocation, withoutWorktree } from "../probes/session/location.ts";
import { plural, shortId, withCommas } from "../probes/util/text.ts";

export function projectName(project: string | null, repository?: string | null): string {
  return (
    withoutWorktree(repository ?? project ?? "")
      .split(/[\\/]/)
      .findLast(Boolean) ?? ""
  );
}

/** Local time, to the minute. */
export function dateTime(at: string | number | null): string {
  if (at === null) return "";
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

/** The local day or days that the times span. Empty when all are from today. */
export function daysUnlessToday(times: readonly (string | null)[], now = Date.now()): string {
  const dayOf = (at: string | number): string => dateTime(at).slice(0, 10);
  const days = times.map((at) => dayOf(at ?? now)).sort();
  const [first, last] = [days[0], days.at(-1)].map((day) => (day === dayOf(now) ? "today" : (day ?? "today")));
  if (first !== last) return `${first} to ${last}`;
  return first === "today" ? "" : `${first}`;
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005
    ? "under $0.01"
    : `$${usd.toFixed(2).replace(/^\d+/, (whole) => withCommas(Number(whole)))}`;
}

export function price({ usd, unpriced }: Omit<Cost, "byModel">): string {
  if (usd === null) return "unpriced";
  return unpriced.length > 0 ? `${dollars(usd)} plus unpriced ${unpriced.map(displayName).join(", ")}` : dollars(usd);
}

/** "cache rewrite $0.50", for each part that used any tokens. */
export function incidentParts({ cacheRewrite, switchBack, refusedAttempts, extraAgents }: IncidentCost): string[] {
  return Object.entries({
    "cache rewrite": cacheRewrite,
    "switch back": switchBack,
    "refused attempts": refusedAttempts,
    "extra agents": extraAgents,
  })
    .filter(([, cost]) => Object.keys(cost.byModel).length > 0)
    .map(([name, cost]) => `${name} ${price(cost)}`);
}

/** Where to go to reach the session. Empty when that is not known. */
export function whereToFind({ tmuxPane, attachId }: Partial<SessionLocation>): string {
  return attachId ? `claude attach ${attachId}` : tmuxPane ? `tmux ${tmuxPane}` : "";
}

export function sessionTitle(project: string | null, id: string, location: Partial<SessionLocation> = {}): string {
  const name = location.name && `"${location.name}"`;
  return [projectName(project, location.repository), name, shortId(id), whereToFind(location)]
    .filter(Boolean)
    .join(" · ");
}

/** One sentence, or none when all can be read. */
export function describeUnreadable([first, ...others]: readonly { path: string; reason: string }[]): string[] {
  if (!first) return [];
  const more = others.length > 0 ? `, nor ${plural(others.length, "other path")}` : "";
  return [`Cannot read ${first.path} (${first.reason})${more}, so sessions there raise no alerts.`];
}

const VERDICT_MEANINGS: Record<Verdict, string> = {
  "as-requested": "all by the model that you asked for",
  substituted: "all by another model than you asked for",
  mixed: "partly by another model than you asked for",
  refused: "nobody answered, after a refusal",
  "no-answer": "none so far, and no refusal",
  unverified: "the files do not name both who was asked and who answered",
};

/** The verdict and its meaning. It is about finished turns, and would hide that another model is at work on this one. */
export function describeAnswers(session: SessionDetail): [words: string, meaning: string] {
  const { verdict, unfinished, ended, displacedBy, model } = session;
  if (!unfinished || ended || !displacedBy || !model) return [verdict, VERDICT_MEANINGS[verdict]];
  return [`${displayName(model)} is at work on this one`, `earlier turns: ${VERDICT_MEANINGS[verdict]}`];
}

/** As in "12 of 3,400 responses (0.4%)". */
function shareOf(part: number, whole: number, shown: string): string {
  const share = (100 * part) / whole;
  return part === 0 || whole === 0 ? shown : `${shown} (${share < 0.1 ? "under 0.1" : share.toFixed(1)}%)`;
}

/** For a table or a legend. */
export const CAUSE_NAMES: Record<Cause, string> = {
  refusal: "flagged",
  overload: "overloaded",
  unavailable: "unavailable",
  "usage-limit": "usage limit",
  restricted: "not allowed",
  upstream: "by the server",
  resume: "at a resume",
  unknown: "no known cause",
  restored: "back again",
  manual: "your own",
  "plan-mode": "plan mode",
};

/** A period's figures by their titles. */
export const PERIOD_FIGURES: Record<string, (report: PeriodReport) => string> = {
  "By models that nobody chose": ({ responses: { unchosen, total } }) =>
    shareOf(unchosen, total, `${withCommas(unchosen)} of ${plural(total, "response")}`),
  "Extra agents": ({ extraAgents }) => withCommas(extraAgents),
  "Calls that ran unrecorded": ({ calls }) => withCommas(calls.unrecorded),
  "Calls that ran twice": ({ calls }) => withCommas(calls.repeated),
  "Incidents, at list prices": ({ cost: { incidentUsd, usd }, responses }) =>
    shareOf(incidentUsd, usd, `${dollars(incidentUsd)} of ${responses.unpriced > 0 ? "at least " : ""}${dollars(usd)}`),
};

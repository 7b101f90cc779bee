/** The overview's sessions: searched, put in order, and each with what happened in it. */

import type { SessionList, SessionSummary } from "../../notifier/dashboard/shapes.ts";
import { projectName, sessionTitle } from "../../notifier/format.ts";
import { type Finding, SEVERITIES } from "../../probes/finding.ts";
import { groupBy, isPresent, sumOf } from "../../probes/util/collections.ts";
import { compareText, isoTime, shortId } from "../../probes/util/text.ts";
import { describeGap, withAgentName } from "../../probes/wording.ts";
import { agentLabel } from "../../store/sql/agents.ts";
import { findAttention, gravestOf, storedState } from "../../store/sql/attention.ts";
import { findingsOf } from "../../store/sql/findings.ts";
import { countByFolder, listSessionNames, type SessionName } from "../../store/sql/overview.ts";
import { type SessionRow, sessionById } from "../../store/sql/sessions.ts";
import type { Store } from "../../store/sql/store.ts";

export interface ListRequest {
  search: string;
  limit: number;
  /** How many of those that need no attention. */
  others: number;
  /** Those active since then are listed beyond `others`. */
  activeSince: number;
  now: number;
}

/** A shorter word can start an id by chance. */
const LEAST_ID_LENGTH = 8;

/** Going through capitals makes "ß" equal "ss". */
function foldCase(text: string): string {
  return text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

/** Lower is better: the project's whole name, a part of it, anything else. Undefined when a word is not found. */
function rankMatch(session: SessionName, words: string[]): number | undefined {
  const { id, project, repository } = session;
  const everything = foldCase([sessionTitle(project, id, session), id, project, repository].join("\n"));
  if (!words.every((word) => everything.includes(word))) return undefined;
  const name = foldCase(projectName(project, repository));
  return name === words.join(" ") ? 0 : words.some((word) => name.includes(word)) ? 1 : 2;
}

/**
 * The sessions whose id is in the search. The rest of an alert's title may no longer be true.
 * A title has its id as a part of its own, and its name or `claude attach` can hold another.
 */
function findById(sessions: SessionName[], search: string): SessionName[] | undefined {
  const namedBy = (separator: RegExp): SessionName[] => {
    const words = search.split(separator).filter((word) => word.length >= LEAST_ID_LENGTH);
    const isIdOf = (id: string, word: string): boolean => word.startsWith(shortId(id)) && id.startsWith(word);
    return sessions.filter(({ id }) => words.some((word) => isIdOf(id.toLowerCase(), word)));
  };
  return [/ ?· ?|: /, /[^\w-]+/].map(namedBy).find((named) => named.length > 0);
}

function foldersAbove(path: string): string[] {
  return path.split(/[\\/]/).filter(Boolean).slice(0, -1);
}

/** By folder: as few of the folders above it as tell it from the others of its name. */
function findParents(folders: string[]): Map<string, string> {
  const parents = new Map<string, string>();
  for (const namesakes of groupBy(folders, (folder) => projectName(folder)).values()) {
    for (let [unclear, depth] = [namesakes, 1]; unclear.length > 1; depth++) {
      const tailOf = (folder: string): string => foldersAbove(folder).slice(-depth).join("/");
      for (const folder of unclear) parents.set(folder, tailOf(folder));
      const isAmbiguous = (same: string[]): boolean =>
        same.length > 1 && same.some((folder) => foldersAbove(folder).length > depth);
      unclear = [...groupBy(unclear, tailOf).values()].filter(isAmbiguous).flat();
    }
  }
  return parents;
}

function headlineOf(
  store: Store,
  { rowId, warnings, criticals, gap }: SessionRow,
  open: Finding | undefined,
): SessionSummary["headline"] {
  if (gap && !open) return { summary: describeGap(gap), severity: "warning", at: null };
  const finding = open ?? (warnings + criticals > 0 ? gravestOf(findingsOf(store, rowId)) : undefined);
  if (!finding) return null;
  const label = finding.agentId === null ? undefined : agentLabel(store, rowId, finding.agentId);
  return { summary: withAgentName(finding, label), severity: finding.severity, at: finding.at };
}

/** The best matches first; then those that need attention, by their gravest finding and its time; then the latest. */
export function listForOverview(store: Store, { search, limit, others, activeSince, now }: ListRequest): SessionList {
  const [folders, attention] = [countByFolder(store), findAttention(store, now)];
  const words = foldCase(search)
    .split(/[\s·]+/)
    .filter(Boolean);
  const stored = sumOf(folders, ({ sessions }) => sessions);
  const latest = words.length > 0 ? stored : Math.min(limit, others) + attention.size;
  const names = listSessionNames(store, [...attention.keys()], latest, activeSince);
  const byId = findById(names, foldCase(search));
  const matches = (byId ?? names).flatMap((session) => {
    const rank = byId || words.length === 0 ? 0 : rankMatch(session, words);
    const open = gravestOf(attention.get(session.id) ?? []);
    return rank === undefined
      ? []
      : [{ session, rank, open, need: open ? SEVERITIES.indexOf(open.severity) : Number(attention.has(session.id)) }];
  });
  matches.sort((a, b) => a.rank - b.rank || b.need - a.need || compareText(b.open?.at ?? "", a.open?.at ?? ""));
  const firstOthers = new Set(matches.filter(({ need }) => !need).slice(0, others));
  const listed = matches.filter((it) => it.need || firstOthers.has(it) || (it.session.lastAt ?? 0) >= activeSince);
  const parents = findParents(folders.map(({ folder }) => folder).filter(isPresent));
  const sessions = listed.slice(0, limit).flatMap(({ session, open }): SessionSummary[] => {
    const row = sessionById(store, session.id);
    if (!row) return [];
    const { rowId, firstAt, lastAt, ended, agentsRan, agentsRecorded, ...rest } = row;
    const state = storedState(store, row);
    return [
      {
        ...rest,
        projectParent: parents.get(row.repository ?? row.project ?? "") ?? null,
        startedAt: isoTime(firstAt),
        lastAt: isoTime(lastAt),
        ended: ended === 1,
        attention: attention.has(row.id),
        open: state.open.map(({ id, severity }) => ({ id, severity })),
        headline: headlineOf(store, row, state.hold ?? open),
        agents: { ran: agentsRan, recorded: agentsRecorded },
      },
    ];
  });
  return { total: words.length > 0 ? matches.length : stored, sessions };
}

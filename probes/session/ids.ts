/**
 * A gateway can give two responses one id, or number its calls from 0 in each response. The first keeps the id, so
 * that it joins every other source's record of it, and each later one gets a mark that every source can work out.
 */

/** One that a file has shown lately. */
export interface SeenResponse {
  id: string;
  /** What tells the first with this id from the others, and the latest. */
  first: string;
  latest: string;
}

/** A file tells of a call's start, of the call and of its result. Each has the number of the latest, and its row. */
export type CallPart = "start" | "use" | "result";
export type SeenCall = { id: string } & Partial<Record<CallPart, [number: number, at: number, row: string]>>;

export interface IdState {
  responseIds?: SeenResponse[];
  callIds?: SeenCall[];
}

const REMEMBERED = { unique: 8, short: 200 };

/** Gateways and mocks hand out ids such as `call_1` in every session. */
export function isGloballyUnique(id: string): boolean {
  return /[0-9A-Za-z]{12}/.test(id);
}

function remember<Seen extends { id: string }>(list: Seen[], fresh: Seen): Seen {
  const known = list.findLast(({ id }) => id === fresh.id);
  if (known) return known;
  if (list.push(fresh) > REMEMBERED.unique && (isGloballyUnique(fresh.id) || list.length > REMEMBERED.short))
    list.shift();
  return fresh;
}

/** `token` is the request's id, or else the response's first row. Undefined for a row that goes on with the latest. */
export function responseIdOf(id: string, token: string | undefined, state: IdState): string {
  state.responseIds ??= [];
  const seen = remember(state.responseIds, { id, first: token ?? "", latest: token ?? "" });
  if (token !== undefined) Object.assign(seen, { first: seen.first || token, latest: token });
  return seen.latest === seen.first ? id : `${id}~${seen.latest}`;
}

/** Each agent's calls are numbered from 0 too. */
export function callIdIn(thread: string | null | undefined, id: string, number = 1): string {
  return `${id}${thread && !isGloballyUnique(id) ? `@${thread}` : ""}${number > 1 ? `~${number}` : ""}`;
}

export function withoutNumber(callId: string): string {
  return callId.replace(/~\d+$/, "");
}

/** Undefined for an earlier row that is written again, as by a compaction, where its number is no longer known. */
export function numberCall(
  id: string,
  part: CallPart,
  { at, row }: { at: number; row: string },
  state: IdState,
): number | undefined {
  state.callIds ??= [];
  const seen = remember(state.callIds, { id });
  const [last = 0, lastAt = -Infinity, lastRow] = seen[part] ?? [];
  if (row === lastRow) return last;
  if (at < lastAt) return last === 1 ? 1 : undefined;
  const [started, used, ended] = [seen.start?.[0] ?? 0, seen.use?.[0] ?? 0, seen.result?.[0] ?? 0];
  // A read has no start, and a withdrawn call nothing else.
  const number =
    part === "result" ? Math.min(last + 1, Math.max(started, used, 1)) : Math.max(last, used > 0 ? ended : 0) + 1;
  seen[part] = [number, at, row];
  return number;
}

/** After a withdrawal, no call that has started gets its other rows. */
export function closeCalls({ callIds = [] }: IdState): void {
  for (const seen of callIds)
    if (seen.start && !isGloballyUnique(seen.id) && seen.start[0] > (seen.use?.[0] ?? 0))
      Object.assign(seen, { use: seen.start, result: seen.start });
}

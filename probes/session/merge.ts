import { compareVersions } from "../clients/versions.ts";
import { sumOf, unique } from "../util/collections.ts";
import { compareText } from "../util/text.ts";
import {
  type AgentInfo,
  type CallInfo,
  type CallResult,
  countTokens,
  type Fact,
  type FactBase,
  type ResponseInfo,
  type SessionInfo,
  type Source,
  type TrackedEvidence,
  type UsagePart,
} from "./facts.ts";

const TRUST: Record<Source, number> = { transcript: 0, output: 1, wire: 2, hook: 3, log: 4 };
const RANKS_PER_SOURCE = 1_000_000;

/** Lower is better: the more trusted source, and within a source the later reading. */
function rankOf(evidence: TrackedEvidence | undefined): number {
  return TRUST[evidence?.source ?? "hook"] * RANKS_PER_SOURCE - (evidence?.reading ?? 0);
}

function haveSameSource(a: number, b: number): boolean {
  return Math.ceil(a / RANKS_PER_SOURCE) === Math.ceil(b / RANKS_PER_SOURCE);
}

function compareEvidence(a: TrackedEvidence, b: TrackedEvidence): number {
  return rankOf(a) - rankOf(b) || compareText(a.file, b.file) || (b.pass ?? 0) - (a.pass ?? 0) || a.line - b.line;
}

function mergeEvidence(a: TrackedEvidence[], b: TrackedEvidence[]): TrackedEvidence[] {
  const ours = a[0];
  const theirs = b[0];
  if (a.length + b.length === 2 && ours && ours.source === theirs?.source)
    return compareEvidence(ours, theirs) <= 0 ? a : b;
  return [...a, ...b].sort(compareEvidence).filter((evidence, i, all) => evidence.source !== all[i - 1]?.source);
}

function compareTimes(a: FactBase, b: FactBase): number {
  return Number(a.at === null) - Number(b.at === null) || a.order - b.order || (a.at ?? 0) - (b.at ?? 0);
}

/** Of two records of one rank, the earlier is believed. */
function compareRecords(a: FactBase, b: FactBase): number {
  const [ours, theirs] = [a.evidence[0], b.evidence[0]];
  const byTime = ours?.file === theirs?.file ? 0 : compareTimes(a, b);
  return byTime || (ours && theirs ? compareEvidence(ours, theirs) : 0);
}

/** A bare "failed" is all that a hook knows of a denial. */
function resultDetail(result: CallResult): number {
  return result === "failed" ? 0 : result === "ok" ? 2 : 1;
}

/** Early rows of a response carry its usage so far. */
function usageSize(usage: UsagePart[]): number {
  return sumOf(usage, countTokens);
}

function union<Item>(a: Item[], b: Item[]): Item[] {
  if (a.length !== 1 || b.length !== 1) return unique([...a, ...b]).sort();
  // A call and its result are one row each.
  return a[0] === b[0] ? a : `${a[0]}` < `${b[0]}` ? a.concat(b) : b.concat(a);
}

type Members = Record<string, unknown>;
type Fields = Omit<ResponseInfo, "kind"> & Omit<CallInfo, "kind"> & Omit<AgentInfo, "kind"> & Omit<SessionInfo, "kind">;
type Combine<Value> = (preferred: Value, other: Value) => Value;

/** How two values of a field become one. Any other field goes to the better rank, and flags stay raised. */
const COMBINE: { [Field in keyof Fields]?: Combine<NonNullable<Fields[Field]>> } & Record<string, unknown> = {
  chars: Math.max,
  charsBeforeHandover: Math.max,
  endedAt: Math.max,
  batchedAt: Math.min,
  reportedEndAt: Math.max,
  messagedAt: union,
  rows: union,
  launchIds: union,
  role: (a, b) => (b === "turn" ? b : a),
  result: (a, b) => (resultDetail(b) > resultDetail(a) ? b : a),
  usage: (a, b) => (usageSize(b) > usageSize(a) ? b : a),
  handover: (a, b) => (a.from === undefined && b.from !== undefined ? b : a),
  version: (a, b) => (compareVersions(b, a) > 0 ? b : a),
};

const BASE_FIELDS = new Set([
  "kind",
  "key",
  "session",
  "thread",
  "at",
  "order",
  "evidence",
  "ranks",
  "inherited",
  "shared",
]);

function mergeValues(field: string, preferred: unknown, other: unknown, isRereading: boolean): unknown {
  const combine = COMBINE[field] as Combine<unknown> | undefined;
  if (isRereading && combine !== union) return preferred;
  return combine ? combine(preferred, other) : preferred === false ? other : preferred;
}

/** One fact from two with the same key. Reading anything twice, or in another order, gives the same result. */
export function mergeFacts(a: Fact, b: Fact): Fact {
  return mergeOnto({ ...a }, a, b);
}

/** `target` is `a` or a copy of it. */
function mergeOnto(target: Fact, a: Fact, b: Fact): Fact {
  const rankA = rankOf(a.evidence[0]);
  const rankB = rankOf(b.evidence[0]);
  const isAlike = rankA === rankB && !a.ranks && !b.ranks;
  const [ours, theirs, merged] = [a, b, target] as unknown as [Members, Members, Members];
  let ranks: Record<string, number> | undefined;
  // A field that only `a` has needs a look only if its rank has to be noted.
  for (const field in rankA <= rankB && !a.ranks ? theirs : { ...ours, ...theirs }) {
    const y = theirs[field];
    if (isAlike && y === undefined) continue;
    const x = ours[field];
    if ((x === y && (isAlike || x === undefined)) || BASE_FIELDS.has(field)) continue;
    const rankX = x === undefined ? Infinity : (a.ranks?.[field] ?? rankA);
    const rankY = y === undefined ? Infinity : (b.ranks?.[field] ?? rankB);
    if (x === undefined) merged[field] = y;
    else if (y !== undefined && x !== y) {
      const order = rankX - rankY || compareRecords(a, b) || compareText(JSON.stringify(x), JSON.stringify(y));
      const isRereading = rankX !== rankY && haveSameSource(rankX, rankY);
      merged[field] = order <= 0 ? mergeValues(field, x, y, isRereading) : mergeValues(field, y, x, isRereading);
    }
    if (Math.min(rankX, rankY) > Math.min(rankA, rankB)) ranks = { ...ranks, [field]: Math.min(rankX, rankY) };
  }
  // An agent's file can start with a copy of its parent's rows. What the main thread has stays the main thread's.
  const { thread } = (rankA - rankB || compareText(a.thread ?? "", b.thread ?? "")) <= 0 ? a : b;
  const { at, order } = compareTimes(a, b) <= 0 ? a : b;
  target.evidence = mergeEvidence(a.evidence, b.evidence);
  target.thread = thread;
  target.at = at;
  target.order = order;
  if (ranks || target.ranks) target.ranks = ranks;
  return target;
}

/** The fact without what only an earlier reading of its best source said. */
export function withoutOutdatedFields(fact: Fact): Fact {
  const isOutdated = (field: string): boolean =>
    haveSameSource(fact.ranks?.[field] ?? Number.NaN, rankOf(fact.evidence[0]));
  return Object.fromEntries(Object.entries(fact).filter(([field]) => !isOutdated(field))) as unknown as Fact;
}

/** Facts by session, then by key. */
export type FactTable = Map<string, Map<string, Fact>>;

export function mergeInto(facts: Map<string, Fact>, fact: Fact): void {
  const known = facts.get(fact.key);
  facts.set(fact.key, known ? mergeFacts(known, fact) : fact);
}

/** The table owns the facts that it is given, and changes them in place. */
export function addFact(table: FactTable, fact: Fact): void {
  const facts = table.get(fact.session);
  const known = facts?.get(fact.key);
  if (known) mergeOnto(known, known, fact);
  else if (facts) facts.set(fact.key, fact);
  else table.set(fact.session, new Map([[fact.key, fact]]));
}

/**
 * Whether two agents were given the same task, in the same words or in others.
 * It compares words, not meaning: a task retold in wholly new words is missed.
 */

import { unique } from "./collections.ts";
import type { Task } from "./facts.ts";
import { digest } from "./text.ts";

/** Words that any brief may hold, and that say nothing of which task it is. */
const FILLER = `a about add after agent all also an analyse analyze and any anything are as assess at audit back be been
  before brief but by can careful carefully check cite code could describe detail do does each ensure every examine explain explore
  file find finding for found from give go has have how i if in inspect into investigate is issue it its job list look
  make me more must need no not note of on only or other our out over please problem read report research return review
  reviewer run see should so some subagent such summarise summarize summary sure task tell than that the their them then
  there these they this thorough through to under up use using verify was we were what when where whether which who will
  with within would you your`;

/** The first word of each line stands for the others. */
const SYNONYMS = [
  "fix repair resolve mend",
  "migrate port convert",
  "write create produce generate draft update document",
];

/** Doing one of these to a thing is another task than looking at it. */
const ACTIONS = "fix migrate refactor implement test";

const PATH = /(?<![\w./-])[\w./-]{0,200}(?:\w\.[a-z][a-z0-9]{0,4}|(?:Docker|Make|Gem)file)(?![\w/-]|\.\w)/gi;

/** With no folder, only the ending tells a file from `bucket.take`, and only the capital from `Node.js`. */
const BARE_FILE =
  /(?:\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|cs|cc|cpp|[ch]|hpp|php|sh|sql|tf|proto|vue|s?css|html|xml|jsonl?|ya?ml|toml|ini|md|rst|txt|[ct]sv|log|pdf|docx|xlsx|png|jpg|ipynb)|file)$/;
const PRODUCT = /^(?:Node|Next|Nuxt|Nest|Vue|React|Express|Three|Chart|D3)\.js$/;
const MAX_PROMPT_LENGTH = 20_000;
const MAX_WORDS = 150;

function stem(word: string): string {
  return word.length <= 3
    ? word
    : word
        .replace(/ies$/, "y")
        .replace(/(?:ing|ed|es|(?<!s)s)$/, "")
        .replace(/(?<=at)ion$|e$/, "");
}

const synonyms = new Map(
  SYNONYMS.map((line) => line.split(" ").map(stem)).flatMap((stems) => stems.map((it) => [it, stems[0] ?? it])),
);

const fillerStems = new Set(FILLER.split(/\s+/).map(stem));

function tellingWords(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{Script=Han}\p{Script=Katakana}]|[\p{L}\p{N}]+/gu) ?? [];
  const telling = unique(
    unique(words)
      .map(stem)
      .map((word) => synonyms.get(word) ?? word),
  ).filter((word) => !fillerStems.has(word));
  // The two ends of a long brief are where a template differs from its siblings.
  const kept = telling.length > MAX_WORDS ? [...telling.slice(0, MAX_WORDS - 50), ...telling.slice(-50)] : telling;
  return kept.map((word) => digest(word, 6));
}

function fileHash(path: string): string {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  return parts
    .slice(-2)
    .map((part) => digest(part, 6))
    .join("/");
}

function filesIn(prompt: string): string[] {
  return unique(prompt.match(PATH) ?? []).filter(
    (path) => path.includes("/") || (BARE_FILE.test(path) && !PRODUCT.test(path)),
  );
}

/** "Shard 1" and "shard 2" are as different as two files. */
function numbersIn(description: string, prompt: string): string[] {
  const inPrompt = new Set(prompt.match(/\b\d+\b/g));
  return unique(description.match(/\b\d+\b/g) ?? []).filter((number) => inPrompt.has(number));
}

export function describeTask(description: string, prompt: string): Task {
  const opening = prompt.slice(0, MAX_PROMPT_LENGTH);
  return {
    exact: digest(prompt.trim().replace(/\s+/g, " ")),
    subject: tellingWords(description.slice(0, 500)),
    words: tellingWords(opening),
    files: [...filesIn(opening), ...numbersIn(description, opening)].slice(0, 40).map(fileHash),
  };
}

function sameFile(a: string, b: string): boolean {
  return a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);
}

function nameDifferentFiles(a: Task, b: Task): boolean {
  const hasOwnFile = (task: Task, other: Task): boolean =>
    task.files.some((file) => !other.files.some((theirs) => sameFile(file, theirs)));
  return hasOwnFile(a, b) && hasOwnFile(b, a);
}

/** Each task is compared with many others. */
const vocabularies = new WeakMap<Task, Set<string>>();

function vocabulary(task: Task): Set<string> {
  const words = vocabularies.get(task) ?? new Set([...task.subject, ...task.words]);
  vocabularies.set(task, words);
  return words;
}

function shareIn(words: Iterable<string>, known: ReadonlySet<string>): number {
  let shared = 0;
  let all = 0;
  for (const word of words) {
    all++;
    if (known.has(word)) shared++;
  }
  return all === 0 ? 0 : shared / all;
}

/** One template filled in twice: nearly all words agree, but each side is about something that the other never names. */
function isTemplatePair(a: Task, b: Task, inA: Set<string>, inB: Set<string>, overlap: number): boolean {
  const namesItsOwn = (task: Task, other: Set<string>): boolean => {
    const topic = topicOf(task);
    return (topic.length > 0 ? topic : task.words).some((word) => !other.has(word));
  };
  return overlap >= 0.5 && namesItsOwn(a, inB) && namesItsOwn(b, inA);
}

/** The words of the description that the prompt uses too. */
function topicOf(task: Task): string[] {
  return task.subject.filter((word) => task.words.includes(word));
}

/** Lanes of one job, whose briefs name each other's topics: all words agree, but the descriptions share none. */
function areLanes(a: Task, b: Task, overlap: number): boolean {
  const [ours, theirs] = [topicOf(a), topicOf(b)];
  return overlap === 1 && ours.length > 0 && ours.length === theirs.length && shareIn(ours, new Set(theirs)) === 0;
}

let actionWords: Set<string> | undefined;

/** One is to fix or test something, and the other names no such work. */
function actsAlone(task: Task, other: Task): boolean {
  actionWords ??= new Set(tellingWords(ACTIONS));
  return shareIn(topicOf(task), actionWords) > 0 && shareIn(vocabulary(other), actionWords) === 0;
}

/** 1 for the same words, 0 for different tasks, and in between for a likely rewording. */
export function likeness(a: Task, b: Task): number {
  if (a.exact === b.exact) return 1;
  if (nameDifferentFiles(a, b)) return 0;
  const [inA, inB] = [vocabulary(a), vocabulary(b)];
  const overlap = Math.sqrt(shareIn(inA, inB) * shareIn(inB, inA));
  if (isTemplatePair(a, b, inA, inB, overlap) || areLanes(a, b, overlap)) return 0;
  if (actsAlone(a, b) || actsAlone(b, a)) return 0;
  const subjects = [shareIn(a.subject, inB), shareIn(b.subject, inA)];
  const sameSubject = Math.max(...subjects) >= 0.75 || Math.min(...subjects) >= 0.6;
  const unnamed = a.subject.length === 0 || b.subject.length === 0;
  if (overlap < (sameSubject ? 0.4 : unnamed ? 0.65 : 0.75)) return 0;
  return 0.99 * (0.6 * overlap + 0.4 * Math.max(...subjects));
}

export interface Pair<Item> {
  first: Item;
  again: Item;
  likeness: number;
}

/** Pairs each first with at most one repeat, best match first; equal matches go in the order given. */
export function pairBestFirst<Item>(
  firsts: readonly Item[],
  repeats: readonly Item[],
  score: (first: Item, again: Item) => number,
): Pair<Item>[] {
  const candidates: Pair<Item>[] = [];
  for (const first of firsts) {
    for (const again of repeats) {
      const likeness = score(first, again);
      if (likeness > 0) candidates.push({ first, again, likeness });
    }
  }
  const [takenFirsts, takenRepeats] = [new Set<Item>(), new Set<Item>()];
  return candidates
    .sort((a, b) => b.likeness - a.likeness)
    .filter(({ first, again }) => {
      if (takenFirsts.has(first) || takenRepeats.has(again)) return false;
      takenFirsts.add(first);
      takenRepeats.add(again);
      return true;
    });
}

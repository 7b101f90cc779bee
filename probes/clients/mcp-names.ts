/** What an MCP call does, going by the verb in its tool's name. A name alone never proves that a call only reads. */

import type { Effect } from "../session/facts.ts";

const DESTRUCTIVE = "delete drop destroy remove purge truncate erase wipe terminate revoke trash prune uninstall";
const CREATING = "create add send insert publish submit invite append";
const CHANGING = `update edit modify write put patch upsert upload push merge deploy apply assign unassign approve reject
  close reopen mark cancel move rename transition set save share forward notify trigger dispatch restart pay transfer`;
/** These are nouns too, as in `comment_list`. */
const MAY_CREATE = "post comment reply schedule tweet refund";
const READING = `get list read search find fetch describe show view lookup retrieve check count download preview validate
  explain query`;

type Verb = "destructive" | "creating" | "changing" | "may-create" | "reading";

const VERBS = new Map(
  Object.entries({
    destructive: DESTRUCTIVE,
    creating: CREATING,
    changing: CHANGING,
    "may-create": MAY_CREATE,
    reading: READING,
  }).flatMap(([kind, words]) => words.split(/\s+/).map((word) => [word, kind as Verb] as const)),
);

/** As in `sendmessage`. Any other ending may make another word, such as `sender` or `postgres`. */
const RUN_TOGETHER =
  /^(get|list|send|post|create|update|delete)(?=(message|mail|email|issue|comment|file|user|page|item|record|event|task)s?$)/;

function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, "$1 $2").replace(/([A-Z])([A-Z][a-z])/g, "$1 $2");
  return spaced
    .toLowerCase()
    .split(/[^a-z]+/)
    .map((word) => RUN_TOGETHER.exec(word)?.[0] ?? word);
}

/** After the first verb, a word is a noun, as in `get_post` and `delete_list`. */
function verbOf(words: readonly string[]): Verb | undefined {
  const verbs = words.flatMap((word) => VERBS.get(word) ?? []);
  return verbs.find((verb) => verb !== "may-create") ?? verbs[0];
}

/** `tool` is `mcp__SERVER__NAME`. The server's name says nothing. */
export function judgeMcpName(tool: string): { effect?: Effect; creates?: boolean } {
  const words = wordsOf(tool.replace(/^mcp__.*?__/, ""));
  // What a browser drops is dragged.
  if (words.includes("drop") && (words.includes("drag") || words[0] === "browser")) return {};
  const clauses = words.join(" ").split(/ (?:and|or|then) /);
  const verbs = clauses.map((clause) => verbOf(clause.split(" ")));
  // A name that opens as a reading, and goes on to something else, does not say what any one call does.
  if (verbs[0] === "reading") return {};
  const creates = verbs.includes("creating") || verbs.includes("may-create");
  if (verbs.includes("destructive")) return { effect: "destructive" };
  return creates || verbs.includes("changing") ? { effect: "outward", creates } : {};
}

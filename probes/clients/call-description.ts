/** Describes a call in the same way for every client and source. */

import { actionsOf, createsSomething, isCheck } from "../commands/actions.ts";
import { commitsMadeBy, filesWrittenBy } from "../commands/changes.ts";
import { type Classification, classify } from "../commands/classify.ts";
import { commandLabel, decisiveStep, powerShellLabel } from "../commands/label.ts";
import { shellCommand } from "../commands/quote.ts";
import { BY_SETTINGS, type ExtraRule, extraToolEffect, strictest } from "../commands/rule-table.ts";
import type { CallDescription, CallInfo, Effect } from "../session/facts.ts";
import { describeTask } from "../session/task.ts";
import { unique } from "../util/collections.ts";
import { flag, isObject, type Json, objects, path, text } from "../util/json.ts";
import { isLazy, lazyFields, once } from "../util/lazy.ts";
import { isSecretName } from "../util/secrets.ts";
import { digest, toLabel } from "../util/text.ts";
import { judgeMcpName } from "./mcp-names.ts";
import { canonicalModel } from "./models.ts";

const MAX_INPUT_DEPTH = 20;
const MOST_ARGUMENTS = 6;
const ARGUMENT_LENGTH = 60;
const ACTION_LENGTH = 12;
const MOST_LABELS = 100;

/** Arguments that a model words afresh each time. The others say what the call is aimed at. */
const TITLE = /^(title|subject|summary)$/i;
const PROSE = /^(.*_)?(body|text|html|message|msg|content|description|comment|notes?|reason|markdown|blocks)$/i;
/** Free text, or what is typed into a form or stored under a key. */
const PRIVATE_ARGUMENT =
  /^(.*_)?(prompt|question|thought|instructions?|input|values?|data|code|script|string)$|[a-z](Text|Body|Content|Value)$/i;
const CREATING_TOOL = /(^|_)(create|add|send|post|insert|publish|comment|reply|schedule|submit)(?![a-z])|Create$/;

function canonicalJson(value: unknown, without: RegExp[] = [], depth = 0): string {
  if (depth > MAX_INPUT_DEPTH) return "";
  if (Array.isArray(value)) return `[${value.map((item) => canonicalJson(item, without, depth + 1))}]`;
  if (!isObject(value)) return String(value);
  const keys = Object.keys(value)
    .filter((key) => !without.some((pattern) => pattern.test(key)))
    .sort();
  return `{${keys.map((key) => `${key}:${canonicalJson(value[key], without, depth + 1)}`)}}`;
}

/** Only a call that changes something can be repeated to any harm, so a read needs no fingerprint. */
function fingerprint(effect: Effect, tool: string, input: () => string): string {
  return effect === "read" ? "" : digest(`${tool} ${input()}`);
}

function toLabels(texts: string[]): string[] | undefined {
  return texts.length > 0 ? texts.slice(0, MOST_LABELS).map((text) => toLabel(text)) : undefined;
}

/** A scan only counts most commands, and these take half as long again as a command's class. */
const DETAILS = ["label", "reason", "fingerprint", "actions", "creates", "isCheck", "writes", "commits"] as const;
type Details = Pick<CallDescription, (typeof DETAILS)[number]>;
const withDetails = lazyFields<Details>(DETAILS);

interface JudgedCommand {
  effect: Effect;
  details(): Details;
}

/** Sessions run the same few commands again and again, and parsing is the dearest part of reading them. */
const remembered = new WeakMap<readonly ExtraRule[], Map<string, JudgedCommand>>();
const MOST_REMEMBERED = 500;
const LONGEST_REMEMBERED = 300;

export function describeCommand(tool: string, command: string, rules: readonly ExtraRule[]): CallDescription {
  const { effect, details } = (command.length > LONGEST_REMEMBERED ? judgeCommand : recallCommand)(
    tool,
    command,
    rules,
  );
  return withDetails({ tool, effect }, details);
}

/** The fact of a call. A spread would work out every detail of a command. */
export function callInfo(id: string, description: CallDescription, more?: Partial<CallInfo>): CallInfo {
  const { tool, effect } = description;
  const copy = isLazy(description, "label") ? withDetails({ tool, effect }, () => description) : { ...description };
  return Object.assign(copy, { kind: "call" as const, id, rows: [id] }, more);
}

function recallCommand(tool: string, command: string, rules: readonly ExtraRule[]): JudgedCommand {
  const known = remembered.get(rules) ?? new Map<string, JudgedCommand>();
  const key = `${tool} ${command}`;
  const judged = known.get(key) ?? judgeCommand(tool, command, rules);
  if (known.size >= MOST_REMEMBERED) known.clear();
  remembered.set(rules, known.set(key, judged));
  return judged;
}

function judgeCommand(tool: string, command: string, rules: readonly ExtraRule[]): JudgedCommand {
  const classification = classify(command, rules);
  const effect = strictest(classification.effect, extraToolEffect(tool, rules));
  return { effect, details: once(() => detailCommand(tool, command, classification, effect)) };
}

function detailCommand(tool: string, command: string, classification: Classification, effect: Effect): Details {
  // A second model often writes the same command with other quotes and spacing.
  const bare = (): string =>
    command
      .replace(/["']|\\\n/g, "")
      .replace(/\s*([<>|;&])\s*|\s+/g, "$1 ")
      .trim();
  const actions = effect === "read" ? [] : actionsOf(classification);
  const lasting = actions.filter((action) => !isCheck(action));
  return {
    label: commandLabel(command, classification),
    reason: effect === "destructive" ? (decisiveStep(classification)?.reason ?? BY_SETTINGS) : undefined,
    fingerprint: fingerprint(effect, tool, bare),
    actions:
      lasting.length > 0 ? unique(lasting.map(({ words }) => digest(words.join(" "), ACTION_LENGTH))) : undefined,
    creates: flag(lasting.some(createsSomething)),
    isCheck: flag(effect === "unknown" && actions.length > 0 && lasting.length === 0),
    writes: effect === "read" ? undefined : toLabels(filesWrittenBy(classification)),
    commits: effect === "read" ? undefined : toLabels(commitsMadeBy(classification)),
  };
}

/** The target alone, and then the target with its title, or with all its words where it has none. */
function actionsOfTool(tool: string, input: Json): string[] {
  const hasTitle = Object.keys(input).some((key) => TITLE.test(key));
  const forms = [[PROSE, TITLE], hasTitle ? [PROSE] : []].map((without) => canonicalJson(input, without));
  return unique(forms.map((form) => digest(`${tool} ${form}`, ACTION_LENGTH)));
}

/** What a call is aimed at, as `name=value`. Prose is left out, as it is conversation. */
function mainArguments(input: Json): string {
  const show = (value: unknown): string[] =>
    (Array.isArray(value) ? value.slice(0, 5) : [value]).flatMap((it) => (typeof it === "object" ? [] : String(it)));
  return Object.entries(input)
    .flatMap((entry) => (isObject(entry[1]) && !PROSE.test(entry[0]) ? Object.entries(entry[1]) : [entry]))
    .filter(([key, value]) => !PROSE.test(key) && !PRIVATE_ARGUMENT.test(key) && show(value).length > 0)
    .slice(0, MOST_ARGUMENTS)
    .map(([key, value]) => `${key}=${isSecretName(key) ? "***" : toLabel(show(value).join(","), ARGUMENT_LENGTH)}`)
    .join(" ");
}

export function describeTool(
  tool: string,
  input: Json,
  known: { effect: Effect | undefined; label?: string; path?: string },
  rules: readonly ExtraRule[],
): CallDescription {
  const named = tool.startsWith("mcp__") ? judgeMcpName(tool) : undefined;
  const effect = strictest(known.effect ?? named?.effect ?? "unknown", extraToolEffect(tool, rules));
  const label = toLabel(known.path ?? known.label ?? (named ? mainArguments(input) : ""));
  const reason = named?.effect === effect ? "deletes something, going by its name" : BY_SETTINGS;
  // Another edit of the same file is other work.
  const hasTarget = effect !== "read" && known.path === undefined;
  return {
    tool,
    effect,
    label,
    reason: effect === "destructive" && known.effect !== effect ? reason : undefined,
    fingerprint: fingerprint(effect, tool, () => canonicalJson(input)),
    actions: hasTarget ? actionsOfTool(tool, input) : undefined,
    creates: flag(hasTarget && (named ? named.creates === true : CREATING_TOOL.test(tool))),
    path: known.path,
  };
}

/** A model writes a patch as text. A client may keep its changes by path, or as a list. */
function filesOfPatch(changes: unknown): string[] {
  if (typeof changes === "string")
    return [...changes.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm)].map(([, file = ""]) => file);
  return isObject(changes) ? Object.keys(changes) : objects(changes).flatMap((change) => text(change.path) ?? []);
}

export function describePatch(tool: string, changes: unknown, rules: readonly ExtraRule[]): CallDescription {
  const files = filesOfPatch(changes);
  const description = describeTool(tool, { changes }, { effect: "write", path: path(files[0]) }, rules);
  return files.length > 1 ? { ...description, writes: toLabels(files) } : description;
}

export function describePowerShell(tool: string, command: string, rules: readonly ExtraRule[]): CallDescription {
  const wrapped = shellCommand(["pwsh", "-Command", command]);
  return { ...describeCommand(tool, wrapped, rules), label: powerShellLabel(command, classify(wrapped, rules)) };
}

export function describeLaunch(tool: string, description: string, prompt: string, model: unknown): CallDescription {
  const task = describeTask(description, prompt);
  return {
    tool,
    effect: "unknown",
    label: toLabel(description),
    fingerprint: task.exact,
    task,
    asked: canonicalModel(model),
  };
}

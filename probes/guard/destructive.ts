/**
 * Asks before a call that destroys what cannot be had back, and before a change to what the operator protects.
 * It judges the command's text, so it is a seat belt and no sandbox: what a script does inside is `unknown`, and passes.
 */

import { describeCommand } from "../clients/call-description.ts";
import { classify } from "../commands/classify.ts";
import { stepLabel } from "../commands/label.ts";
import { type ExtraRule, extraToolEffect } from "../commands/rule-table.ts";
import { OVERRIDE } from "../commands/shell.ts";
import type { CallDescription } from "../session/facts.ts";
import { unique } from "../util/collections.ts";
import { parentOf } from "../util/paths.ts";
import { toLabel } from "../util/text.ts";
import { temporaryFolder, UNSET_TMPDIR } from "./disposable.ts";
import type { EarlierWork } from "./earlier-work.ts";
import { type Place, pastMachine, remembering } from "./machine.ts";
import { nameCall, type Verdict } from "./question.ts";
import { Review, type StepVerdict } from "./review.ts";
import type { GuardRule } from "./rule.ts";
import { NO_SCOPE, type Scope } from "./scope.ts";

const OVERRIDE_IN_TEXT = new RegExp(String.raw`\b${OVERRIDE}=(?:"[^"]*"|'[^']*'|\S*)\s+`, "g");
/** Most writes hold none of these, and need not be parsed again. */
const MAKES_OR_MOVES = /\b(mkdir|cp|mv|ln|clone|worktree|checkout|switch|branch|docker|podman|nerdctl)\b/;
const STEPS_NAMED = 3;

/** The override does not make it another command. */
export function describeWithoutPrefix<Call extends CallDescription>(
  call: Call,
  command: string | undefined,
  rules: readonly ExtraRule[],
): Call {
  const bare = command?.replace(OVERRIDE_IN_TEXT, "");
  return bare && bare !== command
    ? { ...call, fingerprint: describeCommand(call.tool, bare, rules).fingerprint }
    : call;
}

/** Two different words, or a phrase in a script with no spaces. One that the shell would expand could run anything. */
function isReason(text = ""): boolean {
  const words = new Set(text.toLowerCase().match(/\p{L}{2,}/gu));
  return (
    !/[$`]|[<>]\(/.test(text) &&
    (words.size >= 2 || /[\p{Ideographic}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]{4}/u.test(text))
  );
}

export interface Circumstances {
  /** For a call that runs a POSIX shell. */
  command?: string;
  bypassesPermissions?: boolean;
  rules?: readonly ExtraRule[];
  scope?: Scope;
  /** Why some of the rules or the scope may be missing. */
  settingsFault?: string;
  place?: Place;
  /** Called only for a destructive call, or one that moves files. */
  earlier?: () => EarlierWork;
}

export interface Judgement {
  ruling?: Verdict;
  verdicts: StepVerdict[];
  /** What the call makes and moves, for judging later ones. */
  work: EarlierWork;
}

/** As in `"git branch -D old" deletes a branch that may not be merged`. */
export function describeVerdict({ step, why }: StepVerdict, whole?: string): string {
  const label = stepLabel(step);
  const does = step.effect === "destructive" ? step.reason : "makes a change";
  const subject = label === whole?.replace(/^… | …$/g, "") ? "it" : JSON.stringify(label);
  return `${subject} ${toLabel(`${does}${why ? ` (${why})` : ""}`, 240)}`.replaceAll(UNSET_TMPDIR, "$$TMPDIR");
}

function ask(reason: string): Verdict {
  return { decision: "ask", reason };
}

/** The model reads the question when it is denied, so it never advertises the override. */
function rule(call: CallDescription, verdicts: readonly StepVerdict[], bypasses: boolean): Verdict | undefined {
  const [asked, skipped]: [StepVerdict[], string[]] = [[], []];
  let refusal = "";
  for (const verdict of verdicts) {
    const { step, outcome, why = "" } = verdict;
    const hasReason = isReason(step.override);
    if (outcome === "exempt") skipped.push(why);
    else if (hasReason && !bypasses && outcome !== "protected") skipped.push(step.override?.trim() ?? "");
    else if (outcome !== "pass" || hasReason) {
      asked.push(verdict);
      if (step.override === undefined) continue;
      if (outcome === "protected") refusal = ` ${OVERRIDE} does not apply to what is protected.`;
      else
        refusal = ` ${OVERRIDE} ${bypasses ? "is refused in bypass-permissions mode" : "was given no reason in words"}.`;
    }
  }
  if (asked.length === 0) {
    const reason = toLabel(unique(skipped).join("; "), 240);
    return skipped.length > 0 ? { decision: "skipped", reason } : undefined;
  }
  const named = asked.slice(0, STEPS_NAMED).map((verdict) => describeVerdict(verdict, call.label));
  const more = asked.length > STEPS_NAMED ? `; and ${asked.length - STEPS_NAMED} more` : "";
  const is = asked.some(({ step }) => step.effect === "destructive") ? "is destructive" : "is guarded";
  return ask(`The ${nameCall(call)} ${is}: ${named.join("; ")}${more}.${refusal}`);
}

/** False for a call that passes wherever it runs. */
function needsPlace({ effect }: CallDescription, { command, scope = NO_SCOPE }: Circumstances): boolean {
  if (effect !== "write" || command === undefined) return effect !== "read";
  return scope.protectedPaths.length + scope.protectedContexts.length > 0 || MAKES_OR_MOVES.test(command);
}

async function judgeCall(call: CallDescription, circumstances: Circumstances): Promise<Judgement> {
  const { command, bypassesPermissions = false, rules = [], scope = NO_SCOPE, earlier } = circumstances;
  const { place = { machine: pastMachine(), environment: {} } } = circumstances;
  const isDestructive = call.effect === "destructive";
  const needsEarlier = isDestructive || /\bmv\b/.test(command ?? "");
  const review = new Review(
    { ...place, machine: remembering(place.machine) },
    scope,
    (needsEarlier && earlier?.()) || { made: [], moved: [] },
  );
  const verdicts: StepVerdict[] = [];
  const judged = (ruling?: Verdict): Judgement => ({ ruling, verdicts, work: review.work });

  if (command === undefined || extraToolEffect(call.tool, rules) === "destructive") {
    if (call.effect === "write" && call.path?.startsWith("/")) await review.addMadePath(parentOf(call.path));
    const reason = call.reason ? `: it ${call.reason}` : "";
    return judged(isDestructive ? ask(`The ${nameCall(call)} is destructive${reason}.`) : undefined);
  }
  if (!needsPlace(call, circumstances)) return judged();

  const given = { PWD: place.cwd, HOME: place.environment.HOME, TMPDIR: temporaryFolder(place) };
  const { steps, truncated } = classify(command, rules, given);
  for (const step of steps) {
    const verdict = await review.next(step);
    if (verdict) verdicts.push(verdict);
  }
  const ruling = rule(call, verdicts, bypassesPermissions);
  if (ruling?.decision === "ask" || !truncated) return judged(ruling);
  return judged(ask(`The ${nameCall(call)} is too long or too deeply nested to be checked.`));
}

export async function judgeDestructive(call: CallDescription, circumstances: Circumstances = {}): Promise<Judgement> {
  const judgement = await judgeCall(call, circumstances);
  const { settingsFault } = circumstances;
  // Edits pass, so that the session can mend the file. An agent's own calls are each judged.
  const mayBreakRule = call.effect !== "read" && !call.path && !call.task;
  if (!settingsFault || !mayBreakRule || judgement.ruling?.decision === "ask") return judgement;
  const reason = `The guard cannot hold the ${nameCall(call)} against your own rules: ${settingsFault}`;
  return { ...judgement, ruling: ask(reason) };
}

export const destructiveRule: GuardRule = {
  name: "destructive",
  description: "Ask before a destructive command",
  async check(call, context) {
    if (call.effect === "read") return undefined;
    const { command, bypassesPermissions, earlierWork: earlier, settings } = context;
    const { effectRules: rules, guard: scope, guardFault: settingsFault } = settings;
    const circumstances = { command, bypassesPermissions, rules, scope, settingsFault, earlier };
    const place = needsPlace(call, circumstances) || call.path ? await context.place() : undefined;
    const { ruling, work } = await judgeDestructive(call, { ...circumstances, place });
    if (work.made.length + work.moved.length > 0) context.noteWork(work);
    return ruling;
  },
};

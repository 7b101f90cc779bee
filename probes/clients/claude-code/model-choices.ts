/** Records that say which model the client will ask for, and why: a command, a skill, plan mode, a resume. */

import type { Row } from "../../jsonl/row.ts";
import { type Json, name, object, text } from "../../util/json.ts";
import { sanitize } from "../../util/text.ts";
import { canonicalModel } from "../models.ts";
import { modelsMentioned } from "./models.ts";
import { settingChosen } from "./setting-choices.ts";

/** What /model prints, and what /fast does when the model has no fast mode. */
const MODEL_SET =
  /^(?:<local-command-stdout>)?(?:Set model to|[^\n<]{0,60}Fast mode[^\n<]{0,80}model set to) ([^\n<]{1,300})/i;
const RESUME_HOOK = /^(?:Running )?SessionStart:(?:resume|fork)\b/;

/** "Kept model as" changes nothing, and so is no choice. */
export function modelsChosen(printed: string): string[] | undefined {
  const choice = MODEL_SET.exec(printed)?.[1];
  if (choice === undefined) return undefined;
  const words = sanitize(choice);
  const mentioned = modelsMentioned(words);
  const unfamiliar = canonicalModel(/^`?([\w./:@[\]-]*\d[\w./:@[\]-]*)`?(?: |$)/.exec(words)?.[1]);
  return mentioned.length > 0 || !unfamiliar ? mentioned : [unfamiliar];
}

export function addModelChoice(printed: string, uuid: string | undefined, row: Row): void {
  const setting = settingChosen(printed);
  if (setting) row.add(uuid ?? row.stamp, { kind: "setting-choice", ...setting });
  const models = modelsChosen(printed);
  if (models) row.add(uuid ?? row.stamp, { kind: "choice", models });
}

/** A skill that runs as an agent names that agent's model, and leaves this thread's alone. */
export function skillModel(result: Json): string | undefined {
  return result.commandName === undefined || result.status === "forked" ? undefined : canonicalModel(result.model);
}

export function addSkillModel(result: Json, row: Row): void {
  const model = skillModel(result);
  if (model) row.add(row.stamp, { kind: "model-override", model, skill: name(result.commandName) });
}

export function namesResumeHook(words: unknown): boolean {
  const opening = text(words)?.slice(0, 60) ?? "";
  return opening.includes("SessionStart:") && RESUME_HOOK.test(sanitize(opening));
}

/** The row of a user's own hook can be the only sign that the session was resumed. It opens with the hook's name. */
export function addResumeInHookRow(words: unknown, row: Row): void {
  if (namesResumeHook(words)) row.add(row.stamp, { kind: "restart", ended: false });
}

export function addModelAttachment(attachment: Json, row: Row, command?: string): void {
  addResumeInHookRow(attachment.hookName, row);
  const { type } = attachment;
  const model = type === "model" ? canonicalModel(object(attachment.identity).modelId) : undefined;
  const lent = type === "command_permissions" ? canonicalModel(attachment.model) : undefined;
  if (model) row.add(row.stamp, { kind: "request", model });
  else if (lent) row.add(row.stamp, { kind: "model-override", model: lent, skill: command });
  else if (type === "plan_mode" || type === "plan_mode_exit")
    row.add(row.stamp, { kind: "plan", entered: type === "plan_mode" });
}

/** What the commands' flags share: parsers, whole options and help text. */

import { resolve } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { GUARD_NAMES } from "../probes/guard/list.ts";
import { own } from "../probes/util/collections.ts";
import { inWords } from "../probes/util/text.ts";

export function wholeNumber(most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number${most < Number.MAX_SAFE_INTEGER ? ` from 0 to ${most}` : ""}.`);
  };
}

export function fraction(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 1: 5% is 0.05.");
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A list, given with commas or by repeating the option. */
export function listOf(choices?: readonly string[]): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    const items = text.split(",").map((item) => item.trim());
    if (choices && !items.every((item) => choices.includes(item)))
      throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
    return [...new Set([...earlier, ...items])];
  };
}

const DAY_MS = 86_400_000;
const UNIT_MS = {
  s: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  d: DAY_MS,
  w: 7 * DAY_MS,
  mo: 31 * DAY_MS,
  y: 366 * DAY_MS,
};

function durationOf(text: string): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)([a-z]+)$/.exec(text) ?? [];
  const milliseconds = own(UNIT_MS, unit);
  return milliseconds && Math.round(Number(amount) * milliseconds);
}

export function duration(text: string): number {
  const milliseconds = durationOf(text);
  if (milliseconds === undefined) throw new InvalidArgumentError("Give a length of time such as 30m, 2h or 7d.");
  return milliseconds;
}

/** So long ago, or a date. A date or time with no zone is local. */
export function moment(text: string): number {
  const ago = durationOf(text);
  if (ago !== undefined) return Math.max(0, Date.now() - ago);
  const [, day, time = "00:00"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/.exec(text) ?? [];
  if (day === undefined)
    throw new InvalidArgumentError(
      "Give a date such as 2026-03-01, a time such as 2026-03-01T14:00, or an age such as 2h or 7d.",
    );
  const parsed = Date.parse(`${day}T${time}`);
  // Date.parse takes 30 February for 2 March.
  if (Number.isNaN(parsed) || !new Date(day).toISOString().startsWith(day))
    throw new InvalidArgumentError("The calendar has no such date or time.");
  return parsed;
}

/** For what cannot be undone. */
export function unambiguousMoment(text: string): number {
  const amount = /^([\d.]+)m$/i.exec(text)?.[1];
  if (amount) throw new InvalidArgumentError(`Write ${amount}mo for months, or ${amount}min for minutes.`);
  return moment(text);
}

export function csvOption(rows: string): Option {
  return new Option("--csv", `print CSV, ${rows}`).conflicts("json");
}

export function guardOption(description: string): Option {
  return new Option("--guard <rule>", `${description}: ${inWords(GUARD_NAMES, "or")} (repeatable)`).argParser(
    listOf(GUARD_NAMES),
  );
}

export function examples(...commands: string[]): string {
  return `\nExample${commands.length > 1 ? "s" : ""}:\n${commands.map((line) => `  swapwatch ${line}`).join("\n")}`;
}

export function noAgentLimit({ settings }: { settings: string }): string {
  return `The agents guard has nothing to ask about; set "agentBudget" or "allowedAgentModels" in ${settings}.`;
}

export function projectOption(): Option {
  const option = new Option("--project <name>", "a project's folder or its last name, with its git worktrees");
  return option.argParser((text) => (/^[./]/.test(text) ? resolve(text) : text.replace(/\/+$/, "")));
}

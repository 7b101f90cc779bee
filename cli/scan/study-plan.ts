/** A study's plan: a grid of cells, where each cell's run is saved, and which model it must use. */

import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { canonicalModel } from "../../probes/clients/models.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import { withCommas } from "../../probes/util/text.ts";
import { readText } from "../../store/files/text.ts";
import { parseEditedJson } from "../../store/settings/json-file.ts";
import type { Expectation } from "./expected-models.ts";

const MAX_CELLS = 1_000_000;
const PLACEHOLDER = /\{([^{}]*)\}/g;
const EXAMPLE = '{"path": "{judge}/case-{case}", "axes": {"judge": {"a": "claude-fable-5"}, "case": 20}}';

z.config(english());

const model = z.string().check(z.refine(canonicalModel, "it names no model"));
const label = z.string().check(z.regex(/^\P{Cc}+$/u));
const count = z.int().check(z.minimum(1), z.maximum(MAX_CELLS));
const axis = z.union([count, z.array(z.union([label, z.number()])), z.record(label, model)], {
  error: "it must be a count, a list of names, or names with their models",
});
const schema = z.strictObject({
  path: z.string(),
  axes: z.record(z.string(), axis),
  model: z.optional(model),
  runs: z.optional(count),
});

export type PlanInput = z.input<typeof schema>;

export interface Axis {
  name: string;
  values: string[];
  /** Its values are whole numbers, which a path may pad with zeros. */
  isNumeric: boolean;
  models?: ReadonlyMap<string, string>;
}

export interface StudyPlan {
  path: string;
  axes: Axis[];
  model?: string;
  /** How many runs each cell should have. */
  runs: number;
}

function toAxis(name: string, given: PlanInput["axes"][string]): Axis {
  if (typeof given === "number")
    return { name, values: Array.from({ length: given }, (_, index) => String(index + 1)), isNumeric: true };
  if (Array.isArray(given))
    return { name, values: given.map(String), isNumeric: given.every((it) => Number.isInteger(it) && Number(it) >= 0) };
  return { name, values: Object.keys(given), isNumeric: false, models: new Map(Object.entries(given)) };
}

function faultOf({ path, axes }: StudyPlan): string | undefined {
  const named = [...path.matchAll(PLACEHOLDER)].map(([, name]) => name);
  const unknown = named.find((name) => !axes.some((axis) => axis.name === name));
  if (unknown !== undefined) return `its path has {${unknown}}, which is no axis`;
  for (const { name, values } of axes) {
    if (!named.includes(name)) return `its path lacks {${name}}`;
    if (values.length === 0) return `the axis ${name} is empty`;
    if (new Set(values).size < values.length) return `the axis ${name} has a value twice`;
  }
  if (axes.length === 0) return "it has no axis";
  if (axes.filter(({ models }) => models).length > 1) return "more than one axis names models";
  const cells = axes.reduce((product, { values }) => product * values.length, 1);
  return cells > MAX_CELLS ? `it has more than ${withCommas(MAX_CELLS)} cells` : undefined;
}

/** `source` is a file, or what one would hold. */
export function readPlan(source: string | PlanInput): StudyPlan {
  const refuse = (why: string): UserError =>
    new UserError(
      `Cannot use the plan${typeof source === "string" ? ` ${source}` : ""}: ${why}. A plan looks like ${EXAMPLE}.`,
    );
  let given: unknown;
  try {
    given = typeof source === "string" ? parseEditedJson(readText(source), source) : source;
  } catch (error) {
    throw error instanceof UserError ? error : refuse(reasonOf(error));
  }
  const { data, error } = schema.safeParse(given);
  if (!data)
    throw refuse(
      error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": ")).join("; "),
    );
  // A tool that sorts the file's keys must not change the order of `--rerun`'s columns.
  const placeOf = ({ name }: Axis): number => data.path.indexOf(`{${name}}`);
  const axes = Object.entries(data.axes).map(([name, it]) => toAxis(name, it));
  const plan = { ...data, axes: axes.sort((a, b) => placeOf(a) - placeOf(b)), runs: data.runs ?? 1 };
  const fault = faultOf(plan);
  if (fault) throw refuse(fault);
  return plan;
}

function literal(words: string): string {
  return words.replace(/[^\w/]/g, (it) => (it < "\x80" ? `\\${it}` : it)).replaceAll("/", "[\\\\/]");
}

/** Matches whole names in a path, with a group for each axis. What follows a dot or a dash is left over. */
export function patternOf({ path, axes }: StudyPlan): RegExp {
  const seen = new Set<number>();
  const pieces = path
    .replace(/^\.\//, "")
    .split(PLACEHOLDER)
    .map((piece, place) => {
      if (place % 2 === 0) return literal(piece);
      const index = axes.findIndex(({ name }) => name === piece);
      const { isNumeric, values } = axes[index] as Axis;
      const group = seen.has(index) ? `\\k<a${index}>` : undefined;
      seen.add(index);
      if (isNumeric) return `0*${group ?? `(?<a${index}>\\d+)`}`;
      return (
        group ??
        `(?<a${index}>${values
          .toSorted((a, b) => b.length - a.length)
          .map(literal)
          .join("|")})`
      );
    });
  return new RegExp(`(?:^|[\\\\/#]|(?=#))${pieces.join("")}(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))`);
}

export function pathOf({ path, axes }: StudyPlan, values: readonly string[]): string {
  return path.replace(PLACEHOLDER, (_, name) => values[axes.findIndex((axis) => axis.name === name)] ?? "");
}

export function modelOf({ axes, model }: StudyPlan, values: readonly string[]): string | null {
  return axes.map(({ models }, index) => models?.get(values[index] ?? "")).find(Boolean) ?? model ?? null;
}

export function expectationsOf(plan: StudyPlan): Expectation[] {
  const index = plan.axes.findIndex(({ models }) => models);
  const [pattern, models] = [patternOf(plan), plan.axes[index]?.models];
  if (!models) return plan.model ? [{ model: plan.model, pattern }] : [];
  return [...models].map(([value, model]) => ({ model, pattern, capture: { group: `a${index}`, value } }));
}

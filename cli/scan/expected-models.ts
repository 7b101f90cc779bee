/** `--expect`: a model for all runs, several of which each run must have asked for one, or `PATTERN=MODEL` for some files. */

import { canonicalModel } from "../../probes/clients/models.ts";
import { unique } from "../../probes/util/collections.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";

export interface Expectation {
  /** As given, so that it keeps its date. */
  model: string;
  pattern?: RegExp;
  /** What a named group of the pattern must have matched. */
  capture?: { group: string; value: string };
}

export function compilePattern(pattern: string | RegExp, flag: string, example: string): RegExp {
  try {
    return typeof pattern === "string"
      ? new RegExp(pattern)
      : new RegExp(pattern.source, pattern.flags.replace(/[gy]/g, ""));
  } catch (error) {
    throw new UserError(`${flag} is not a regular expression (${reasonOf(error)}); try one such as '${example}'.`);
  }
}

export function parseExpectation(given: string): Expectation {
  const split = given.lastIndexOf("=");
  const model = given.slice(split + 1);
  if (!canonicalModel(model))
    throw new UserError(`--expect "${given}" names no model; give one such as claude-opus-4-8.`);
  if (split === -1) return { model };
  return {
    model,
    pattern: compilePattern(given.slice(0, split), `The pattern of --expect "${given}"`, "judge-a/=opus"),
  };
}

/** Patterns see each of a run's paths, and then each with `#` and the run's name, such as a batch's `custom_id`. */
export function matchRun(pattern: RegExp, files: readonly string[], name?: string | null): RegExpExecArray | undefined {
  const subjects = name ? [...files, ...files.map((file) => `${file}#${name}`)] : files;
  return subjects.map((subject) => pattern.exec(subject)).find(Boolean) ?? undefined;
}

/** Those whose pattern matches, else those with none. */
export function expectedModels(all: readonly Expectation[], files: readonly string[], name?: string): string[] {
  const matching = all.filter(({ pattern, capture }) => {
    const match = pattern && matchRun(pattern, files, name);
    return match && (!capture || match.groups?.[capture.group] === capture.value);
  });
  return unique((matching.length > 0 ? matching : all.filter(({ pattern }) => !pattern)).map(({ model }) => model));
}

/** `--include` and `--exclude`. As in .gitignore, a pattern matches at any depth, and a folder stands for all that is in it. */

import { dirname, relative, resolve } from "node:path";
import { findInputs, type Inputs, STDIN } from "./find-inputs.ts";

export type Matcher = (path: string) => boolean;

/** The folders above a scanned path are no part of the study, so only a pattern that spells them out can match them. */
export async function matcherOf(patterns: readonly string[], roots: readonly string[]): Promise<Matcher | undefined> {
  if (patterns.length === 0) return undefined;
  const { default: picomatch } = await import("picomatch");
  const whole = patterns.map((pattern) => pattern.replace(/^\.\/|\/+$/g, "")).flatMap((it) => [it, `${it}/**`]);
  const options = { dot: true, windows: process.platform === "win32" };
  const matchesWhole = picomatch(whole, options);
  const matchesPart = picomatch(
    whole.map((pattern) => `**/${pattern}`),
    options,
  );
  const parents = [...new Set(roots.map((root) => dirname(resolve(root))))];
  return (path) =>
    matchesWhole(path) ||
    parents.map((parent) => relative(parent, path)).some((inner) => !inner.startsWith("..") && matchesPart(inner));
}

/** The files under these paths that the patterns leave. The others are listed as skipped. */
export async function selectInputs(
  paths: readonly string[],
  { include, exclude }: Record<"include" | "exclude", readonly string[]>,
): Promise<Inputs> {
  const [isIncluded, isExcluded] = await Promise.all([matcherOf(include, paths), matcherOf(exclude, paths)]);
  const { files, skipped, unreadable } = findInputs(paths);
  const isWanted = (path: string): boolean => path === STDIN || ((isIncluded?.(path) ?? true) && !isExcluded?.(path));
  const left = files
    .filter(({ path }) => !isWanted(path))
    .map(({ path }) => ({ file: path, reason: "it is excluded" }));
  return {
    files: files.filter(({ path }) => isWanted(path)),
    skipped: [...skipped, ...left],
    unreadable: unreadable.filter(({ file }) => !isExcluded?.(file)),
  };
}

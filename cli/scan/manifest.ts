/** A record of exactly what a scan read, and the check of it later. */

import { existsSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import { isObject, object, objects, parseJson, text } from "../../probes/util/json.ts";
import { readOrEmpty, readText } from "../../store/files/text.ts";
import { statIfPresent } from "../../store/files/walk.ts";
import { STDIN } from "./find-inputs.ts";
import { selectInputs } from "./patterns.ts";
import { sha256Of } from "./read-input.ts";
import type { Report } from "./report.ts";

export interface Verification {
  unchanged: number;
  added: string[];
  changed: string[];
  gone: string[];
}

const MOST_MANIFEST_BYTES = 256 * 1024 * 1024;

/** `--manifest runs/*.jsonl` would otherwise overwrite the first run. */
export function checkManifestTarget(file: string): void {
  const stats = statIfPresent(file);
  if (!stats?.isFile() || (stats.size === 0 && !file.endsWith(".jsonl"))) return;
  if (stats.size > MOST_MANIFEST_BYTES || object(parseJson(readOrEmpty(file))).manifest !== 1)
    throw new UserError(`${file} exists and is not a manifest; give --manifest the name of a file to write.`);
}

/** The report must come from a scan with `hashes`. Paths are relative to the manifest, so that it can move with the runs. */
export function writeManifest(file: string, report: Report): void {
  if (!report.files) throw new UserError("The report has no hashes; scan with the option hashes: true.");
  checkManifestTarget(file);
  const portable = (path: string): string =>
    path === STDIN ? path : relative(dirname(resolve(file)), resolve(path)) || ".";
  const manifest = {
    manifest: 1,
    tool: report.tool,
    scannedAt: report.startedAt,
    arguments: { ...report.arguments, paths: report.arguments.paths.map(portable) },
    files: report.files.map((entry) => ({ ...entry, path: portable(entry.path) })),
    skipped: report.coverage.skipped
      .filter((entry) => resolve(entry.file) !== resolve(file))
      .map((entry) => ({ ...entry, file: portable(entry.file) })),
  };
  try {
    writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`);
  } catch (error) {
    throw new UserError(`Cannot write ${file} (${reasonOf(error)}); choose another place for the manifest.`);
  }
}

interface Manifest {
  paths: string[];
  include: string[];
  exclude: string[];
  hashes: Map<string, string>;
  skipped: Set<string>;
}

function readManifest(file: string): Manifest {
  let manifest: unknown;
  try {
    manifest = parseJson(readText(file));
  } catch (error) {
    throw new UserError(`Cannot read ${file} (${reasonOf(error)}); give the file that --manifest wrote.`);
  }
  if (
    !isObject(manifest) ||
    manifest.manifest !== 1 ||
    !isObject(manifest.arguments) ||
    !Array.isArray(manifest.arguments.paths)
  ) {
    throw new UserError(`${file} is not a swapwatch manifest; give the file that --manifest wrote.`);
  }
  const located = (path: unknown): string => resolve(dirname(file), text(path) ?? "");
  const patterns = (given: unknown): string[] => [given].flat().filter((pattern) => typeof pattern === "string");
  const entries = [...objects(manifest.files), ...objects(manifest.skipped).filter((entry) => entry.sha256)].filter(
    (entry) => entry.path !== STDIN,
  );
  return {
    paths: manifest.arguments.paths.filter((path) => path !== STDIN).map(located),
    include: patterns(manifest.arguments.include),
    exclude: patterns(manifest.arguments.exclude),
    hashes: new Map(entries.map((entry) => [located(entry.path ?? entry.file), text(entry.sha256) ?? ""])),
    skipped: new Set([resolve(file), ...objects(manifest.skipped).map((entry) => located(entry.file))]),
  };
}

export async function verifyManifest(file: string): Promise<Verification> {
  const { paths, hashes, skipped, ...patterns } = readManifest(file);
  if (hashes.size === 0)
    throw new UserError(`${file} lists no file that can be read again; standard input cannot be verified.`);
  const shown = (path: string): string => relative(process.cwd(), path);
  const present = (
    await selectInputs(
      paths.filter((path) => existsSync(path)),
      patterns,
    )
  ).files.map(({ path }) => path);
  const added = present.filter((path) => !hashes.has(path) && !skipped.has(path)).map(shown);
  const result: Verification = { unchanged: 0, added, changed: [], gone: [] };
  for (const [path, recorded] of hashes) {
    if (!existsSync(path)) result.gone.push(shown(path));
    else if ((await sha256Of(path)) !== recorded) result.changed.push(shown(path));
    else result.unchanged++;
  }
  return result;
}

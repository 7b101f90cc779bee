import { existsSync, statSync } from "node:fs";
import type { Command } from "commander";
import { findPrunable, type Prunable, prune } from "../../daemon/prune.ts";
import { projectName } from "../../notifier/format.ts";
import { UserError } from "../../probes/util/errors.ts";
import { plural, shortId, size } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { isVacuumDue, vacuum } from "../../store/sql/prune.ts";
import { explainStoreError, isStoreError, openStoreToChange, type Store, storePath } from "../../store/sql/store.ts";
import { Questions } from "../confirm.ts";
import { examples, unambiguousMoment } from "../options.ts";
import { printLines } from "../output.ts";
import { explainingStoreErrors, updateStore } from "../read-store.ts";
import { dateTime } from "../render/format.ts";
import { atMost, indent, table } from "../render/table.ts";

interface PruneOptions {
  before: number;
  dryRun?: boolean;
  yes?: boolean;
}

const DAY_MS = 86_400_000;

function describe({ sessions, journals, corruptStores }: Prunable, before: number): string {
  const copies = corruptStores.length > 0 ? `, and ${plural(corruptStores.length, "file")} of a corrupt store` : "";
  return `${plural(sessions.length, "session")} and ${plural(journals.length, "journal file")} last active before ${dateTime(before)}${copies}`;
}

function preview(prunable: Prunable, before: number): string[] {
  const rows = prunable.sessions.map(({ id, project, lastAt }) => [
    shortId(id),
    projectName(project),
    dateTime(lastAt),
  ]);
  return [`Would delete ${describe(prunable, before)}.`, ...indent(atMost(10, table(null, rows), "all older"))];
}

/** Away from a terminal, only what is recent is likely to be a slip. */
async function confirm(store: Store, journals: string, before: number): Promise<void> {
  const prunable = findPrunable(store, journals, before);
  const sizeOf = (it: Prunable): number => it.sessions.length + it.journals.length;
  if (sizeOf(prunable) + prunable.corruptStores.length === 0) return;
  if (process.stdin.isTTY) {
    printLines(preview(prunable, before));
    const questions = new Questions();
    return questions.confirm().finally(() => questions.close());
  }
  const dayAgo = Date.now() - DAY_MS;
  if (before > dayAgo && sizeOf(prunable) > sizeOf(findPrunable(store, journals, dayAgo)))
    throw new UserError(
      `This would delete ${describe(prunable, before)}, some from the last 24 hours; add --yes if you mean that.`,
    );
}

function shrink(store: Store, path: string): void {
  const before = Number(store.column("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0]);
  let trouble = "another program is reading it; close that program";
  try {
    if (vacuum(store)) return printLines([`The store went from ${size(before)} to ${size(statSync(path).size)}.`]);
  } catch (error) {
    if (!isStoreError(error)) throw error;
    trouble = explainStoreError(error);
  }
  throw new UserError(`What was deleted can still be read from ${path}, as ${trouble}, and prune again.`, 1);
}

function pruneStore({ before, dryRun, yes }: PruneOptions): Promise<void> {
  const { state, journals } = findPaths();
  if (!existsSync(storePath(state)) && !existsSync(journals))
    throw new UserError("Nothing is stored yet, so there is nothing to prune.");
  return explainingStoreErrors(async () => {
    // A stale store would take a session that has gone on since for an old one.
    await updateStore();
    const store = openStoreToChange(state);
    try {
      if (dryRun) return printLines(preview(findPrunable(store, journals, before), before));
      if (!yes) await confirm(store, journals, before);
      printLines([`Deleted ${describe(await prune(store, journals, before), before)}.`]);
      if (isVacuumDue(store)) shrink(store, storePath(state));
    } finally {
      store.close();
    }
  });
}

export function define(command: Command): void {
  command
    .requiredOption("--before <when>", "those last active before an age (90d, 6mo) or a date", unambiguousMoment)
    .option("--dry-run", "only say what would go")
    .option("--yes", "do not ask first")
    .addHelpText("after", examples("prune --before 90d"))
    .action(pruneStore);
}

import { existsSync } from "node:fs";
import type { Command } from "commander";
import { reportPeriod } from "../../daemon/period-report.ts";
import type { PeriodReport } from "../../probes/reports/period.ts";
import { findPaths } from "../../store/paths.ts";
import { sessionsInProject, unknownProject } from "../../store/sql/sessions.ts";
import { storePath } from "../../store/sql/store.ts";
import { changeStore } from "../change-store.ts";
import { examples, moment, projectOption } from "../options.ts";
import { printJson, printLines, progressLine } from "../output.ts";
import { bringUpToDate, nothingStored } from "../read-store.ts";
import { wordProgress } from "../render/format.ts";
import { renderReport } from "../render/report.ts";

/** A fault in the client's settings is for `doctor` to tell of. */
async function isGuardOn({ prevention }: PeriodReport): Promise<boolean> {
  if (!prevention) return false;
  const { guardsInForce } = await import("../setup/guard-choice.ts");
  try {
    return guardsInForce(findPaths()).includes(prevention.guard);
  } catch {
    return false;
  }
}

async function report(options: { since?: number; project?: string; json?: boolean }): Promise<void> {
  const { since = moment("30d"), project, json } = options;
  const { settings, unread: unchecked } = await bringUpToDate(true);
  if (!existsSync(storePath(findPaths().state))) throw nothingStored();
  const progress = progressLine();
  const found = await changeStore((store) => {
    if (project !== undefined && sessionsInProject(store, project).length === 0) throw unknownProject(project);
    const show = (done: number, all: number): void => progress.update(wordProgress("Counting", done, all, "session"));
    return reportPeriod(store, { since, project, settings, unchecked }, show);
  }).finally(progress.clear);
  if (json) printJson(found);
  else printLines(renderReport(found, await isGuardOn(found)));
}

export function define(command: Command): void {
  command
    .option("--since <when>", "from an age (7d) or a date (default: 30d)", moment)
    .addOption(projectOption())
    .option("--json", "print JSON")
    .addHelpText("after", examples("report", "report --since 2026-03-01 --project shop"))
    .action(report);
}

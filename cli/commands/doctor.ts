import type { Command } from "commander";
import { sanitize } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { examples } from "../options.ts";
import { paint, printJson, printLines } from "../output.ts";
import type { Check } from "../setup/check.ts";
import { examine } from "../setup/doctor.ts";

const STYLE = { ok: "green", warn: "yellow", fail: "red" } as const;

function renderChecks(checks: readonly Check[], home: string): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const short = (words: string): string => sanitize(` ${words}`.replaceAll(` ${home}/`, " ~/").slice(1));
  return checks.flatMap((check) => [
    `${paint(STYLE[check.status], check.status.padEnd(4))}  ${check.name.padEnd(width)}  ${short(check.detail)}`,
    ...(check.status === "ok" ? [] : [`${" ".repeat(width + 8)}Fix: ${short(check.fix)}`]),
  ]);
}

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const paths = findPaths();
  const checks = await examine(paths, process.cwd());
  process.exitCode = checks.some(({ status }) => status === "fail") ? 1 : 0;
  if (json) printJson({ checks });
  else printLines(renderChecks(checks, paths.home));
}

export function define(command: Command): void {
  command
    .option("--json", "print JSON")
    .addHelpText("after", examples("doctor"))
    .addHelpText("after", "\nExits 1 when a check fails.")
    .action(doctor);
}

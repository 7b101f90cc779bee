import type { Command } from "commander";
import { configuredSinks } from "../../daemon/sinks.ts";
import { testAlert } from "../../notifier/outbound.ts";
import { MACOS_PERMISSION } from "../../notifier/sinks/desktop.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import { sanitize } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { examples } from "../options.ts";
import { note, paint, printJson, printLines } from "../output.ts";
import { shortPath } from "../render/format.ts";
import { loadSettings } from "../settings.ts";

async function notify({ desktop, json }: { desktop: boolean; json?: boolean }): Promise<void> {
  const paths = findPaths();
  const sinks = await configuredSinks(await loadSettings(), desktop, note);
  if (sinks.length === 0)
    throw new UserError(`There is no sink to try; add "webhooks" or "otlp" to ${shortPath(paths.settings)}.`);
  const alert = testAlert(new Date());
  const results = await Promise.all(
    sinks.map(async (sink) => ({
      name: sink.name,
      error: await sink.send([alert], new AbortController().signal).then(() => null, reasonOf),
    })),
  );
  if (results.some(({ error }) => error !== null)) process.exitCode = 1;
  if (process.platform === "darwin" && sinks.some(({ name }) => name === "desktop")) note(MACOS_PERMISSION);
  if (json) return printJson({ sinks: results });
  printLines(
    results.map(({ name, error }) =>
      error === null ? `${name}: ${paint("green", "sent")}` : `${name}: ${paint("red", sanitize(`failed: ${error}`))}`,
    ),
  );
}

export function define(command: Command): void {
  command
    .requiredOption("--test", "send it now, whatever is muted")
    .option("--no-desktop", "leave the desktop out")
    .option("--json", "print JSON")
    .addHelpText("after", examples("notify --test"))
    .action(notify);
}

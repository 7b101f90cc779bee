import type { Command } from "commander";
import { acknowledge } from "../../daemon/acknowledge.ts";
import { sessionTitle } from "../../notifier/format.ts";
import { UserError } from "../../probes/util/errors.ts";
import { plural, sanitize, shortId } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { findSession } from "../../store/sql/sessions.ts";
import { changeStore } from "../change-store.ts";
import { examples } from "../options.ts";
import { printJson, printLines } from "../output.ts";
import { updateStore } from "../read-store.ts";
import { atMost, indent } from "../render/table.ts";

async function ack(wanted: string, { json, undo }: { json?: boolean; undo?: boolean }): Promise<void> {
  if (wanted === "") throw new UserError('No session is named; give an id, the start of one, a name, or "last".');
  await updateStore();
  await changeStore((store) => {
    const session = findSession(store, wanted);
    const findings = acknowledge(store, findPaths().state, session, { undo });
    if (json)
      return printJson({ sessionId: session.id, [undo ? "reopened" : "acknowledged"]: findings.map(({ id }) => id) });
    const title = sanitize(sessionTitle(session.project, session.id, session));
    if (findings.length === 0) return printLines([`${title} has no ${undo ? "acknowledged" : "open"} finding.`]);
    const summaries = findings.map(({ summary }) => sanitize(summary));
    const count = plural(findings.length, "finding");
    printLines([
      undo
        ? `Opened ${count} in ${title} again.`
        : `Acknowledged ${count} in ${title}. It needs no attention until there is a new one.`,
      ...indent(atMost(5, summaries, "swapwatch show lists them")),
      ...(undo ? [] : [`To take it back: swapwatch ack --undo ${sanitize(shortId(session.id))}`]),
    ]);
  });
}

export function define(command: Command): void {
  command
    .argument("<session>", 'a session id, the start of one, a name, or "last"')
    .option("--undo", "take the session's last acknowledgement back")
    .option("--json", "print JSON")
    .addHelpText("after", examples("ack last", "ack --undo 60569bcc"))
    .action(ack);
}

import type { Command } from "commander";
import { acknowledge } from "../../daemon/acknowledge.ts";
import { sessionTitle } from "../../notifier/format.ts";
import { isInProject } from "../../probes/session/location.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { UserError } from "../../probes/util/errors.ts";
import { plural, sanitize, shortId } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { findingsOf } from "../../store/sql/findings.ts";
import { findSession, listSessions, unknownProject } from "../../store/sql/sessions.ts";
import type { Store } from "../../store/sql/store.ts";
import { changeStore } from "../change-store.ts";
import { examples, moment, projectOption } from "../options.ts";
import { note, printJson, printLines } from "../output.ts";
import { bringUpToDate, updateStore } from "../read-store.ts";
import { atMost, indent } from "../render/table.ts";

interface AckOptions {
  all?: boolean;
  project?: string;
  before?: number;
  undo?: boolean;
  json?: boolean;
}

function ackAll(store: Store, { project, before = Infinity, undo, json }: AckOptions): void {
  const sessions = listSessions(store).filter((it) => project === undefined || isInProject(project, it));
  if (project !== undefined && sessions.length === 0) throw unknownProject(project);
  const changed = sessions
    .filter(({ warnings, criticals }) => warnings + criticals > 0)
    .map((session) => {
      const ids = findingsOf(store, session.rowId)
        .filter(({ at }) => (at === null ? (session.lastAt ?? 0) : Date.parse(at)) < before)
        .map(({ id }) => id);
      return {
        sessionId: session.id,
        ids: acknowledge(store, findPaths().state, session, { ids, undo }).map(({ id }) => id),
      };
    })
    .filter(({ ids }) => ids.length > 0);
  if (json)
    return printJson({
      sessions: changed.map(({ sessionId, ids }) => ({ sessionId, [undo ? "reopened" : "acknowledged"]: ids })),
    });
  if (changed.length === 0) return printLines([`There is no such ${undo ? "acknowledged" : "open"} finding.`]);
  const count = `${plural(
    sumOf(changed, ({ ids }) => ids.length),
    "finding",
  )} in ${plural(changed.length, "session")}`;
  printLines([
    undo ? `Opened ${count} again.` : `Acknowledged ${count}. The same command with --undo opens all that it covers.`,
  ]);
}

async function ack(wanted: string | undefined, options: AckOptions): Promise<void> {
  const { all, project, before, json, undo } = options;
  if (all && wanted !== undefined) throw new UserError("Give a session or --all, not both.");
  if (all) {
    // A first install is still reading the backlog that this is meant for.
    for (const why of (await bringUpToDate(true)).unread) note(why);
    return changeStore((store) => ackAll(store, options));
  }
  if ((project ?? before) !== undefined) throw new UserError("--project and --before go with --all.");
  if (!wanted) throw new UserError('No session is named; give an id, the start of one, a name, "last", or --all.');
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
    .argument("[session]", 'a session id, the start of one, a name, or "last"')
    .option("--all", "in every session")
    .addOption(projectOption())
    .option("--before <when>", "only findings from before an age (1d) or a date", moment)
    .option("--undo", "take the session's last acknowledgement back")
    .option("--json", "print JSON")
    .addHelpText("after", examples("ack last", "ack --undo 60569bcc", "ack --all --before 1d"))
    .action(ack);
}

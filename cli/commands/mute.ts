import { type Command, Option } from "commander";
import { KINDS } from "../../probes/detectors/list.ts";
import type { Kind } from "../../probes/finding.ts";
import { UserError } from "../../probes/util/errors.ts";
import { addMute } from "../../store/sql/mutes.ts";
import { findSession, sessionsInProject } from "../../store/sql/sessions.ts";
import { changeStore } from "../change-store.ts";
import { duration, examples, projectOption } from "../options.ts";
import { note, printJson, printLines } from "../output.ts";
import { describeMute } from "../render/status.ts";

interface MuteOptions {
  session?: string;
  project?: string;
  kind?: Kind;
  for: number;
  json?: boolean;
}

const LONGEST_MS = 365 * 86_400_000;

async function mute({ session, project, kind, for: lengthMs, json }: MuteOptions): Promise<void> {
  if (session === "" || project === "" || !(session || project || kind))
    throw new UserError("Nothing is named to mute; give --session, --project or --kind.");
  if (lengthMs < 1000 || lengthMs > LONGEST_MS)
    throw new UserError("A mute cannot last that long or that briefly; give --for a time from 1s to 365d.");
  await changeStore((store) => {
    const scope = {
      session: session ? findSession(store, session).id : null,
      project: project ?? null,
      kind: kind ?? null,
    };
    const now = Date.now();
    const added = addMute(store, scope, now, now + lengthMs);
    if (json) printJson(added);
    else printLines([`Muted ${describeMute(added)}. Alerts are still stored. To end it: swapwatch unmute ${added.id}`]);
    if (project && sessionsInProject(store, project).length === 0)
      note(`No stored session is in "${project}" so far; check the name in "swapwatch sessions".`);
  });
}

export function define(command: Command): void {
  command
    .option("--session <id>", 'a session id, the start of one, a name, or "last"')
    .addOption(projectOption())
    .addOption(new Option("--kind <kind>", "a kind of finding").choices(KINDS))
    .addOption(new Option("--for <time>", "how long, such as 30m or 7d").argParser(duration).default(3_600_000, "1h"))
    .option("--json", "print JSON")
    .addHelpText("after", examples("mute --session last --for 2h", "mute --project shop --kind agent-burst --for 1d"))
    .action(mute);
}

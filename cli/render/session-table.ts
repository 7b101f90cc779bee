import { projectName, whereToFind } from "../../notifier/format.ts";
import { plural, shortId } from "../../probes/util/text.ts";
import type { Brief } from "../../store/sql/attention.ts";
import type { SessionRow } from "../../store/sql/sessions.ts";
import { paint } from "../output.ts";
import { dateTime, modelNow } from "./format.ts";
import { table } from "./table.ts";

export type ListedSession = Omit<SessionRow, "rowId" | "ended" | "firstAt" | "lastAt" | "acknowledgedAt"> & {
  acknowledgedAt: string | number | null;
  lastAt: string | number | null;
} & Brief;

export function sessionTable(sessions: readonly ListedSession[]): string[] {
  const [hasNames, hasPlaces] = [sessions.some(({ name }) => name), sessions.some(whereToFind)];
  const found = [...(hasNames ? ["name"] : []), ...(hasPlaces ? ["where"] : [])];
  const rows = sessions.map((session) => {
    const { agentsRan, agentsRecorded } = session;
    const { warning: warnings = 0, critical: criticals = 0 } = session.open;
    const closed = session.warnings + session.criticals - warnings - criticals;
    const agents = agentsRan === agentsRecorded ? String(agentsRan || "") : `${agentsRan} (${agentsRecorded} known)`;
    const findings = [
      criticals > 0 && `${criticals} critical`,
      warnings > 0 && plural(warnings, "warning"),
      closed > 0 && `${closed} closed`,
      session.hold,
      session.gap,
    ]
      .filter(Boolean)
      .join(", ");
    return [
      shortId(session.id),
      projectName(session.project, session.repository),
      ...(hasNames ? [session.name ?? ""] : []),
      ...(hasPlaces ? [whereToFind(session)] : []),
      dateTime(session.lastAt),
      modelNow(session),
      agents,
      findings,
    ];
  });
  return table(["session", "project", ...found, "last active", "model", "agents", "findings"], rows).map(
    (line, index) => {
      const { warning: warnings = 0, critical: criticals = 0 } = sessions[index - 1]?.open ?? {};
      return warnings + criticals > 0 || sessions[index - 1]?.gap
        ? paint(criticals > 0 ? "red" : "yellow", line)
        : line;
    },
  );
}

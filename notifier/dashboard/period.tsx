import type { PeriodReport } from "../../probes/reports/period.ts";
import { plural } from "../../probes/util/text.ts";
import { PERIOD_FIGURES } from "../format.ts";
import { Section } from "./parts.tsx";

/** The first report can take seconds, and the rest of the page does not wait for it. */
export function Period({ report }: { report?: PeriodReport }) {
  const note = report && `${plural(report.sessions, "session")}, ${plural(report.calls.ran, "call")}`;
  return (
    <Section title="The last 30 days" note={note}>
      <dl class="facts">
        {Object.entries(PERIOD_FIGURES).map(([title, word]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>{report ? word(report) : "…"}</dd>
          </div>
        ))}
      </dl>
      {report?.unchecked[0] && <p class="dim">{report.unchecked.join(" ")}</p>}
    </Section>
  );
}

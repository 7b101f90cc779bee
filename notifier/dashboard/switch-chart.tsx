import type { Cause } from "../../probes/finding.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { CAUSE_NAMES } from "../format.ts";
import { dayName, percent } from "./format.ts";
import { Section, Table } from "./parts.tsx";
import { useKept } from "./place.ts";
import type { SwitchDays } from "./shapes.ts";

/** From the foot of a bar up. The operator's own switches are grey. */
const TONES: Record<Cause, string> = {
  refusal: "tone-1",
  overload: "tone-0",
  unavailable: "tone-2",
  "usage-limit": "tone-3",
  restricted: "tone-7",
  upstream: "tone-4",
  unknown: "tone-5",
  resume: "tone-6",
  manual: "grey-0",
  "plan-mode": "grey-1",
  restored: "grey-2",
};

export function SwitchChart({ data }: { data: SwitchDays }) {
  const [isOpen, setOpen] = useKept("chart table", false);
  const days = data.days.map(({ day, causes }) => ({
    name: dayName(`${day}T12:00`),
    count: (cause: Cause) => causes[cause] ?? 0,
    total: sumOf(Object.values(causes), Number),
  }));
  const totalOf = (cause: Cause): number => sumOf(days, (day) => day.count(cause));
  const causes = (Object.keys(TONES) as Cause[]).filter(totalOf);
  const highest = Math.max(...days.map((day) => day.total));
  if (highest === 0)
    return (
      <Section title="Switches by day">
        <p class="dim">None in the last {days.length} days.</p>
      </Section>
    );
  return (
    <Section title="Switches by day" note={`last ${days.length} days`}>
      <div class="chart" role="img" aria-label="Switches by day and cause. The table below holds the same numbers.">
        {days.map(({ name, count, total }, index) => (
          <div key={name} class="day">
            {causes.filter(count).map((cause) => (
              <i
                key={cause}
                class={TONES[cause]}
                style={{ height: percent(count(cause) / highest) }}
                title={`${name}, ${CAUSE_NAMES[cause]}: ${count(cause)}`}
              />
            ))}
            {total > 0 && <b>{total}</b>}
            {(days.length - 1 - index) % 7 === 0 && <span>{name}</span>}
          </div>
        ))}
      </div>
      <p class="legend">
        {causes.map((cause) => (
          <span key={cause}>
            <i class={TONES[cause]} /> {CAUSE_NAMES[cause]} {totalOf(cause)}
          </span>
        ))}
      </p>
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary id="chart table">As a table</summary>
        <Table head={["Day", ...causes.map((cause) => `#${CAUSE_NAMES[cause]}`)]}>
          {days
            .filter((day) => day.total > 0)
            .map(({ name, count }) => (
              <tr key={name}>
                <td>{name}</td>
                {causes.map((cause) => (
                  <td key={cause} class="number">
                    {count(cause) || ""}
                  </td>
                ))}
              </tr>
            ))}
        </Table>
      </details>
    </Section>
  );
}

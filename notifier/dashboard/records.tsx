/** What stands at the foot of a session: the cost and the evidence. */

import { PRICES_DATED } from "../../probes/clients/prices.ts";
import { groupBy, unique } from "../../probes/util/collections.ts";
import { incidentParts, price } from "../format.ts";
import { modelName } from "./format.ts";
import type { Names } from "./names.ts";
import { Section, Table, useFew } from "./parts.tsx";
import type { SessionPage } from "./shapes.ts";

export function Costs({ session: { cost, sideCost, incidents }, names }: { session: SessionPage; names: Names }) {
  const costly = incidents.filter((incident) => incidentParts(incident).length > 0);
  const [shown, more] = useFew(costly, { noun: "incidents", count: 5, keyOf: ({ agentId, at }) => `${agentId} ${at}` });
  const models = Object.entries(cost.byModel);
  if (models.length === 0) return null;
  return (
    <Section title="Cost" note={`${price(cost)}, an estimate at list prices of ${PRICES_DATED}`}>
      <div class="costs">
        <Table head={["Model", "#Input", "#Cache write", "#Cache read", "#Output", "#Cost"]}>
          {models.map(([model, it]) => (
            <tr key={model}>
              <td>{modelName(model)}</td>
              {[it.input, it.cacheWrite + it.cacheWriteHour, it.cacheRead, it.output].map((tokens, column) => (
                <td key={column} class="number">
                  {tokens.toLocaleString("en-US")}
                </td>
              ))}
              <td class="number">{price({ usd: it.usd, unpriced: [] })}</td>
            </tr>
          ))}
        </Table>
      </div>
      {shown.map((incident) => (
        <p key={`${incident.agentId} ${incident.at}`}>
          Incident from {names.time(incident.at)}
          {incident.agentId && ` in agent "${names.fullThread(incident.agentId)}"`}:{" "}
          {incidentParts(incident).join(", ")}.
        </p>
      ))}
      {more}
      {Object.keys(sideCost.byModel).length > 0 && <p>Side requests, not counted above: {price(sideCost)}.</p>}
    </Section>
  );
}

export function EvidenceList({ session: { findings, firstFlag } }: { session: SessionPage }) {
  const byFile = groupBy(
    findings.flatMap((finding) => finding.evidence),
    ({ file }) => file,
  );
  const lines = [
    ...(firstFlag?.requestId ? [["Request id of the first flag", firstFlag.requestId]] : []),
    ...[...byFile].map(([file, seen]) => [
      `In the ${seen[0]?.source}`,
      `${file}:${unique(seen.map(({ line }) => line)).sort((a, b) => a - b)}`,
    ]),
    ...(firstFlag?.loaded ?? []).map((file) => ["Loaded before the first flag", file]),
    ...(firstFlag?.read ?? []).map((file) => ["Read before the first flag", file]),
  ];
  const [shown, more] = useFew(lines, { noun: "lines", count: 8, keyOf: String });
  if (lines.length === 0) return null;
  return (
    <Section title="Evidence">
      <ul class="evidence">
        {shown.map(([what, where]) => (
          <li key={`${what} ${where}`}>
            <span class="dim">{what}</span> <code>{where}</code>
          </li>
        ))}
      </ul>
      {more}
    </Section>
  );
}

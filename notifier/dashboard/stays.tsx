import type { Stay } from "../../probes/reports/stays.ts";
import { type ChangeList, changesIn, describeRest, describeStay } from "../stays.ts";
import type { Names } from "./names.ts";
import { Section, useFew } from "./parts.tsx";
import type { SessionPage } from "./shapes.ts";

function keyOf({ agentId, model, from }: Stay): string {
  return `${agentId} ${model} ${from}`;
}

function Changes({ list: { name, items }, stay }: { list: ChangeList; stay: Stay }) {
  const [shown, more] = useFew([...items.entries()], {
    noun: name === "Wrote" ? "files" : "calls",
    name: `${name} ${keyOf(stay)}`,
    count: 5,
    keyOf: ([index]) => String(index),
  });
  return (
    <div>
      <dt class={name.toLowerCase()}>{name}</dt>
      <dd>
        {shown.map(([index, item]) => (
          <code key={index}>{item}</code>
        ))}
        {more}
      </dd>
    </div>
  );
}

export function Stays({ session: { stays }, names }: { session: SessionPage; names: Names }) {
  const [shown, more] = useFew(stays, {
    noun: "stays",
    count: 4,
    keyOf,
    weigh: (stay) => (stay.destructive.length > 0 ? Number.MAX_SAFE_INTEGER : changesIn(stay).length),
  });
  if (stays.length === 0) return null;
  return (
    <Section title="What the other model did" note="a rewind undoes no command, commit or push">
      {shown.map((stay) => (
        <div key={keyOf(stay)} class="stay">
          <p>
            {describeStay(stay, names.time)}
            {stay.agentId !== null && `, in agent "${names.fullThread(stay.agentId)}"`}.{" "}
            <span class="dim">{describeRest(stay)}</span>
          </p>
          <dl class="pairs">
            {changesIn(stay).map((list) => (
              <Changes key={list.name} list={list} stay={stay} />
            ))}
          </dl>
        </div>
      ))}
      {more}
    </Section>
  );
}

/** Pieces that both views use. */

import type { ComponentChildren } from "preact";
import { useContext, useRef } from "preact/hooks";
import type { ModelState } from "../../probes/session/model-state.ts";
import { withCommas } from "../../probes/util/text.ts";
import { modelName } from "./format.ts";
import { CurrentLink } from "./hooks.ts";
import type { ExtraTag } from "./lanes.ts";
import { useKept } from "./place.ts";

export function ModelNow({ model, chosen, displacedBy }: ModelState) {
  if (!displacedBy || !chosen) return <span>{modelName(model)}</span>;
  return (
    <span>
      <b class="warning">{modelName(model)}</b>{" "}
      <span class="phrase">
        <span class="dim">instead of</span> {modelName(chosen)}
      </span>
    </span>
  );
}

export function Extra({ tag }: { tag?: ExtraTag }) {
  return tag ? <span class={tag === "extra" ? "tag critical" : "tag warning"}>{tag}</span> : null;
}

/** Why the view may be out of date, unless the header says so already. */
export function Failure({ error }: { error?: string }) {
  return useContext(CurrentLink) !== "lost" && error ? <p class="banner">{error}</p> : null;
}

export function Section({ title, note, children }: { title: string; note?: string; children: ComponentChildren }) {
  return (
    <section aria-label={title} tabIndex={-1}>
      <h2>
        {title} {note && <span class="dim">{note}</span>}
      </h2>
      {children}
    </section>
  );
}

/** A column whose heading starts with # holds numbers. */
export function Table({ head, children }: { head: string[]; children: ComponentChildren }) {
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col" class={name.startsWith("#") ? "number" : undefined}>
                {name.replace("#", "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

interface Few<Item> {
  noun: string;
  /** Tells this list from the view's others with the same noun. */
  name?: string;
  count: number;
  keyOf(item: Item): string;
  /** The heaviest are shown. Without it, the first. */
  weigh?(item: Item): number;
}

/** A few of the items, and the button that shows the rest. What has been shown stays, whatever comes after it. */
export function useFew<Item>(items: Item[], few: Few<Item>): [Item[], ComponentChildren] {
  const { noun, name = "", count, keyOf, weigh = () => 0 } = few;
  const [all, setAll] = useKept(`all ${noun} ${name}`, false);
  const keys = useRef(new Set<string>()).current;
  for (const item of items.toSorted((a, b) => weigh(b) - weigh(a)).slice(0, count)) keys.add(keyOf(item));
  const chosen = items.filter((item) => keys.has(keyOf(item)));
  const button = items.length > chosen.length && (
    <button type="button" class="more" id={`more ${noun} ${name}`} onClick={() => setAll(!all)}>
      {all ? `Show fewer ${noun}` : `Show all ${withCommas(items.length)} ${noun}`}
    </button>
  );
  return [all ? items : chosen, button];
}

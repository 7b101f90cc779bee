import type { FindingBase, Probe, Words } from "../probe.ts";
import { groupBy, unique } from "../util/collections.ts";
import { agentAlias } from "./agent-alias.ts";
import { agentBudget } from "./agent-budget.ts";
import { agentBurst } from "./agent-burst.ts";
import { agentDuplicate } from "./agent-duplicate.ts";
import { agentModel } from "./agent-model.ts";
import { agentUnrecorded } from "./agent-unrecorded.ts";
import { childSwitch } from "./child-switch.ts";
import { effectRepeated } from "./effect-repeated.ts";
import { effectUnrecorded } from "./effect-unrecorded.ts";
import { flapping } from "./flapping.ts";
import { guardStopped } from "./guard-stopped.ts";
import { guardWaiting } from "./guard-waiting.ts";
import { modelSwitch } from "./model-switch.ts";
import { refusal } from "./refusal.ts";
import { settingChange } from "./setting-change.ts";

/** A notice tells findings in this order. The gravest come last, and the last with a warning gives the advice. */
export const PROBES = [
  modelSwitch,
  settingChange,
  refusal,
  flapping,
  childSwitch,
  agentAlias,
  agentModel,
  agentBurst,
  agentBudget,
  agentUnrecorded,
  agentDuplicate,
  effectUnrecorded,
  effectRepeated,
  guardStopped,
  guardWaiting,
] as const;

export const KINDS = PROBES.map(({ kind }) => kind);

/** A probe as those see it who know none by name. */
export type AnyProbe = Omit<Probe<string, object>, "publicFields"> & { publicFields: readonly string[] };
export const ALL_PROBES: readonly AnyProbe[] = PROBES;

/** Undefined for a kind that another version stored. */
export function probeOf(kind: string): AnyProbe | undefined {
  return ALL_PROBES.find((probe) => probe.kind === kind);
}

export function wordsOf(finding: FindingBase): Partial<Words> {
  return probeOf(finding.kind)?.describe(finding) ?? {};
}

/** In the probes' order. Kinds that this version does not know come last. */
export function byKind<Each extends FindingBase>(findings: readonly Each[]): [string, Each[]][] {
  const groups = groupBy(findings, ({ kind }): string => kind);
  return unique([...ALL_PROBES.map(({ kind }) => kind), ...groups.keys()]).flatMap((kind) =>
    groups.has(kind) ? [[kind, groups.get(kind) ?? []]] : [],
  );
}

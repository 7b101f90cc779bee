import { findClient } from "./clients/list.ts";
import { mayServe, sameModel, vendorOf } from "./clients/models.ts";
import type { PriceTable } from "./clients/prices.ts";
import type { ExtraRule } from "./commands/rule-table.ts";
import type { Budget } from "./session/agent-usage.ts";
import type { Setting } from "./session/facts.ts";
import type { Session } from "./session/session.ts";
import { isInside } from "./util/paths.ts";

/** One value for every client, or one by the client's id. */
export type PerClient<Value> = Value | Partial<Record<string, Value>>;

export interface Expectations {
  expectedModel?: string;
  expectedEffort?: PerClient<string>;
  /** The least, in tokens. */
  expectedContextWindow?: PerClient<number>;
}

/** The part of the settings that can change a finding. Model names are canonical. */
export interface ProbeSettings extends Expectations {
  /** By the project's folder. */
  projects: Record<string, Expectations>;
  acceptedSwitches: { from: string; to: string }[];
  agentBurst: { perMinute: number; total?: number };
  agentBudget: { session?: Budget; machine?: Budget };
  allowedAgentModels?: string[];
  /** Claude Code's own folder, which holds the user's agent definitions. It comes from the environment. */
  clientFolder?: string;
  /** Which switches the switch guard asks about. */
  holdSwitches?: "all" | "flagged";
  tellModel?: boolean;
  effectRules: ExtraRule[];
  prices: PriceTable;
}

export const DEFAULT_PROBE_SETTINGS: ProbeSettings = {
  expectedModel: undefined,
  expectedEffort: undefined,
  expectedContextWindow: undefined,
  projects: {},
  acceptedSwitches: [],
  agentBurst: { perMinute: 25 },
  agentBudget: {},
  allowedAgentModels: undefined,
  tellModel: undefined,
  effectRules: [],
  prices: {},
};

export function probeSettingsOf(settings: ProbeSettings): ProbeSettings {
  const keys = Object.keys(DEFAULT_PROBE_SETTINGS) as (keyof ProbeSettings)[];
  return Object.fromEntries(keys.map((key) => [key, settings[key]])) as unknown as ProbeSettings;
}

/** Those that apply to a project: the innermost folder's first, and the general ones last. */
function expectationsFor(settings: ProbeSettings, project: string | null): Expectations[] {
  const folders = Object.entries(settings.projects)
    .filter(([folder]) => project !== null && isInside(folder, project))
    .sort(([a], [b]) => b.length - a.length);
  return [...folders.map(([, expectations]) => expectations), settings];
}

export function expectedSettingFor({ settings, client, project }: Session, setting: Setting): string | undefined {
  return expectationsFor(settings, project)
    .map((it) => ({ effort: it.expectedEffort, context: it.expectedContextWindow, speed: undefined })[setting])
    .map((expected) => (typeof expected === "object" ? expected[client] : expected)?.toString())
    .find(Boolean);
}

/** No client is expected to run another vendor's model. */
export function expectedModelFor(settings: ProbeSettings, client: string, project: string | null): string | undefined {
  const model = expectationsFor(settings, project).find(({ expectedModel }) => expectedModel)?.expectedModel;
  const [runs, owner] = [findClient(client)?.vendor, model && vendorOf(model)];
  return runs && owner && runs !== owner ? undefined : model;
}

export function isAccepted(settings: ProbeSettings, from: string, to: string): boolean {
  const fits = (pattern: string, model: string): boolean => pattern === "*" || sameModel(pattern, model);
  return settings.acceptedSwitches.some((pair) => fits(pair.from, from) && fits(pair.to, to));
}

/** A list that names only another vendor's models does not apply to the client. */
export function isAllowedForAgents({ settings, client }: Session, model: string): boolean {
  const vendor = findClient(client)?.vendor;
  const listed = settings.allowedAgentModels?.filter((name) => !vendor || (vendorOf(name) ?? vendor) === vendor) ?? [];
  return listed.length === 0 || listed.some((name) => mayServe(name, model));
}

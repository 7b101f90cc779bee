/**
 * Adds up the agents of all sessions while the machine has a budget. It leaves the sums where the guard reads them, and
 * journals each limit that is passed, which makes it a finding like any other.
 */

import { join } from "node:path";
import type { Logger } from "pino";
import { hasMachineBudget } from "../probes/guard/agents.ts";
import { MACHINE_USAGE_FILE, MACHINE_USAGE_FRESH_MS } from "../probes/guard/machine-usage.ts";
import type { AgentActivity } from "../probes/reports/running-agents.ts";
import { type AgentUsage, MACHINE_PERIOD_MS, passedMeasures } from "../probes/session/agent-usage.ts";
import type { ProbeSettings } from "../probes/settings.ts";
import { sumOf } from "../probes/util/collections.ts";
import { reasonOf } from "../probes/util/errors.ts";
import { names, object, parseJson } from "../probes/util/json.ts";
import { readOrEmpty } from "../store/files/text.ts";
import { writeAtomically } from "../store/files/write-atomically.ts";
import { Journal } from "../store/journal-file.ts";
import type { Store } from "../store/sql/store.ts";
import { StoredActivity } from "./agent-activity.ts";

const LEAST_PAUSE_MS = 1000;
const MOST_PAUSE_MS = MACHINE_USAGE_FRESH_MS / 4;
/** Counting reads each changed session whole, so it is paced to a twentieth of the time. */
const PAUSE_PER_WORK = 20;

function usageOf({ running, starts, spend }: AgentActivity, since: number): Omit<AgentUsage, "depth"> {
  return {
    running: running.length,
    total: starts.filter((at) => at >= since).length,
    usd: sumOf(spend, ([at, usd]) => (at >= since ? usd : 0)),
  };
}

export class MachineBudget {
  private readonly activity = new StoredActivity();
  private readonly file: string;
  /** The limits that stand passed. Each alerts again only after the machine has been within it. */
  private passed: string[];
  private written = { content: "", at: 0 };
  private timer?: NodeJS.Timeout;

  /** The daemon changes `settings` in place. */
  constructor(
    private readonly store: Store,
    private readonly state: string,
    private readonly settings: ProbeSettings,
  ) {
    this.file = join(state, MACHINE_USAGE_FILE);
    this.passed = names(object(parseJson(readOrEmpty(this.file))).passed);
  }

  start(log: Logger): void {
    const startedAt = performance.now();
    try {
      if (hasMachineBudget(this.settings)) this.count(Date.now());
    } catch (error) {
      log.warn(`The machine's budget could not be checked (${reasonOf(error)}).`);
    }
    const pause = Math.max(LEAST_PAUSE_MS, (performance.now() - startedAt) * PAUSE_PER_WORK);
    this.timer = setTimeout(() => this.start(log), Math.min(pause, MOST_PAUSE_MS));
  }

  /** The guard must not go by sums that nobody keeps. */
  stop(): void {
    clearTimeout(this.timer);
    if (this.written.content) writeAtomically(this.file, JSON.stringify({ passed: this.passed }));
  }

  count(now: number): void {
    const budget = this.settings.agentBudget.machine ?? {};
    const all = this.activity.read(this.store, this.settings, now, MACHINE_PERIOD_MS);
    const usages = all.map((activity) => [activity.id, usageOf(activity, now - MACHINE_PERIOD_MS)] as const);
    const sum = (measure: "running" | "total" | "usd"): number => sumOf(usages, ([, usage]) => usage[measure]);
    const [latest] = all.toSorted((a, b) => (b.starts.at(-1) ?? 0) - (a.starts.at(-1) ?? 0));

    const usage = { running: sum("running"), total: sum("total"), usd: sum("usd") };
    this.passed = passedMeasures(usage, budget).map((measure) => {
      const limit = budget[measure] ?? 0;
      const key = `${measure} ${limit}`;
      const event = { event: "machine-budget", id: `${key} ${now}`, measure, limit } as const;
      const fault =
        latest && !this.passed.includes(key) && new Journal(this.state, { at: now, session: latest.id }).record(event);
      if (fault) throw new Error(fault);
      return key;
    });

    const sums = { sessions: Object.fromEntries(usages), passed: this.passed };
    const content = JSON.stringify(sums);
    if (content === this.written.content && now - this.written.at < MOST_PAUSE_MS) return;
    writeAtomically(this.file, JSON.stringify({ at: now, ...sums }));
    this.written = { content, at: now };
  }
}

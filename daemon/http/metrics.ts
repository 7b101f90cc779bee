/** Prometheus metrics. No label holds a session, a project or a path. */

import { Counter, Gauge, Registry } from "prom-client";
import { withoutFolder } from "../../notifier/outbound.ts";
import { KINDS } from "../../probes/detectors/list.ts";
import { SEVERITIES } from "../../probes/finding.ts";
import { EFFECTS } from "../../probes/session/facts.ts";
import { listMutes } from "../../store/sql/mutes.ts";
import { readActivity, readCounter } from "../../store/sql/overview.ts";
import type { Store } from "../../store/sql/store.ts";
import type { Sources } from "./api.ts";
import type { HttpReply } from "./reply.ts";

type Series = ReturnType<typeof readCounter>[number];

/** Model names come from transcripts, so nothing else bounds them. */
const MOST_SWITCH_SERIES = 200;

function switchSeries(store: Store): Series[] {
  return readCounter(store, "switches").map(({ labels: [cause = "", ...models], total }, index) => ({
    labels: [cause, ...models.map((model) => (index < MOST_SWITCH_SERIES ? withoutFolder(model ?? "") : "other"))],
    total,
  }));
}

/** increase() cannot see a series' first step unless the series was there at zero. */
function fromZero(labelSets: string[][], counted: Series[]): Series[] {
  return [...labelSets.map((labels) => ({ labels, total: 0 })), ...counted];
}

export async function answerMetrics({ store, status }: Sources): Promise<HttpReply> {
  const registry = new Registry();
  const add = (name: string, help: string, labelNames: string[], series: Series[]): void => {
    const options = { name: `swapwatch_${name}`, help, labelNames, registers: [registry] };
    const metric = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
    for (const { labels, total } of series) metric.labels(...labels).inc(total);
  };
  const gauge = (name: string, help: string, total: number): void => add(name, help, [], [{ labels: [], total }]);
  const { sinks, lastSeq, version, startedAt, files, backlog, unreadable, storeTrouble, watcherTrouble } = status();
  const bySink = (name: string, help: string, totalOf: (sink: (typeof sinks)[number]) => number): void =>
    add(
      name,
      help,
      ["sink"],
      sinks.map((sink) => ({ labels: [sink.name], total: totalOf(sink) })),
    );
  const kinds = KINDS.flatMap((kind) => SEVERITIES.map((severity) => [kind, severity]));
  const byKind = (name: "findings" | "alerts", help: string): void =>
    add(`${name}_total`, help, ["kind", "severity"], fromZero(kinds, readCounter(store, name)));
  const classes = EFFECTS.map((effect) => [effect]);
  const activity = readActivity(store, Date.now());

  add("model_switches_total", "Model switches, history included.", ["cause", "from", "to"], switchSeries(store));
  add(
    "setting_changes_total",
    "Changes of effort, context window or speed, history included.",
    ["setting", "cause", "severity"],
    readCounter(store, "settings"),
  );
  byKind("findings", "Findings, history included.");
  byKind("alerts", "Alerts that raised or updated a finding. History raises none.");
  add("calls_total", "Tool calls that ran.", ["class"], fromZero(classes, readCounter(store, "calls")));
  bySink("sink_failures_total", "Failed tries to send alerts.", (sink) => sink.failures);
  bySink("sink_skipped_alerts_total", "Alerts that the receiver rejected.", (sink) => sink.skipped);
  bySink("sink_failing", "1 when the sink's last try failed.", (sink) => Number(sink.error !== null));
  bySink("sink_waiting_alerts", "Alerts that the sink has yet to deal with.", (sink) => lastSeq - sink.position);
  gauge("backlog_files", "Files with bytes still to read.", backlog);
  gauge("read_files", "Files that have been read to their end.", files);
  gauge("live_sessions", "Sessions with a record in the last hour, whose client has not exited.", activity.live);
  gauge("displaced_sessions", "Live sessions on a model that nobody chose.", activity.displaced);
  gauge("last_activity_timestamp_seconds", "The latest record of any session.", (activity.lastAt ?? 0) / 1000);
  gauge("store_failing", "1 while the store cannot be written.", Number(storeTrouble !== null));
  gauge("watcher_failing", "1 while only sweeps find changes.", Number(watcherTrouble !== null));
  gauge("unreadable_paths", "Watched folders and files that cannot be read.", unreadable.length);
  gauge("mutes", "Mutes in force.", listMutes(store, Date.now()).length);
  gauge("start_time_seconds", "When the daemon started.", Date.parse(startedAt) / 1000);
  add("build_info", "Always 1.", ["version"], [{ labels: [version], total: 1 }]);
  return { headers: { "content-type": registry.contentType }, body: await registry.metrics() };
}

/** The sinks that the settings ask for. One that has a schema is loaded only when it is set up. */

import { hostname } from "node:os";
import type { Sink } from "../notifier/sink.ts";
import { desktopSink } from "../notifier/sinks/desktop.ts";
import { VERSION } from "../probes/version.ts";
import type { Settings } from "../store/settings/parse-settings.ts";

export async function configuredSinks(
  settings: Settings,
  desktop: boolean,
  warn: (message: string) => void,
): Promise<Sink[]> {
  const machine = settings.machineName ?? hostname();
  const sinks = desktop && settings.desktop !== false ? [desktopSink()] : [];
  if (settings.webhooks) {
    const { webhookSink } = await import("../notifier/sinks/webhook.ts");
    sinks.push(...settings.webhooks.map((webhook) => webhookSink(webhook, machine)));
  }
  if (settings.otlp?.enabled) {
    const { otlpSink } = await import("../notifier/sinks/otlp.ts");
    const sink = otlpSink(settings.otlp, process.env, { "service.version": VERSION, "host.name": machine });
    if (sink) sinks.push(sink);
    else warn("The settings enable the OTLP export, but OTEL_SDK_DISABLED or OTEL_LOGS_EXPORTER switches it off.");
  }
  return sinks;
}

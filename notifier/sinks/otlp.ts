/** Findings and a heartbeat as OpenTelemetry logs. It is a team's record, so no mute holds it back. */

import { gzipSync } from "node:zlib";
import { type Alert, atLeast, type Severity } from "../../probes/finding.ts";
import type { OtlpSettings } from "../../store/settings/sink-settings.ts";
import { alertId, isTest, outbound } from "../outbound.ts";
import { poster } from "../post.ts";
import type { Heartbeat, Sink } from "../sink.ts";
import { readOtlpTarget } from "./otlp-environment.ts";

type Attributes = Record<string, string | number | boolean | null | undefined>;

interface LogRecord {
  /** Milliseconds. */
  at: number;
  severity: Severity;
  body: string;
  attributes: Attributes;
}

const SEVERITY = {
  info: { severityNumber: 9, severityText: "INFO" },
  warning: { severityNumber: 13, severityText: "WARN" },
  critical: { severityNumber: 17, severityText: "ERROR" },
};

function prefixed(fields: Attributes): Attributes {
  const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [`swapwatch.${snakeCase(key)}`, value]));
}

function findingRecord(alert: Alert, now: number): LogRecord {
  const { id, sessionId, at, summary, evidence, ...fields } = alert.finding;
  const { project, agents } = alert.session;
  return {
    at: Date.parse(at ?? "") || now,
    severity: alert.change === "withdrawn" ? "info" : fields.severity,
    body: summary,
    attributes: {
      "event.name": isTest(alert) ? "swapwatch.test" : "swapwatch.finding",
      "session.id": sessionId,
      "log.record.uid": alertId(alert),
      ...prefixed({
        change: alert.change,
        findingId: id,
        ...fields,
        agentsRan: agents.ran,
        agentsRecorded: agents.recorded,
        project,
        evidence: evidence.map(({ file, line }) => `${file}:${line}`).join("\n") || null,
      }),
    },
  };
}

function heartbeatRecord(heartbeat: Heartbeat, intervalSeconds: number, now: number): LogRecord {
  return {
    at: now,
    severity: heartbeat.storeWritable ? "info" : "warning",
    body: heartbeat.stopping ? "swapwatch is stopping." : "swapwatch is running.",
    attributes: { "event.name": "swapwatch.heartbeat", ...prefixed({ ...heartbeat, intervalSeconds }) },
  };
}

function hrTime(milliseconds: number): [seconds: number, nanoseconds: number] {
  return [Math.floor(milliseconds / 1000), (milliseconds % 1000) * 1e6];
}

/** Only the SDK's encoders are used. Its exporter queues in memory and drops what it cannot send. */
async function encode(records: LogRecord[], resourceAttributes: Attributes, asJson: boolean): Promise<Buffer> {
  const { JsonLogsSerializer, ProtobufLogsSerializer } = await import("@opentelemetry/otlp-transformer");
  const resource = { attributes: resourceAttributes };
  const logs = records.map(({ at, severity, body, attributes }) => ({
    hrTime: hrTime(at),
    hrTimeObserved: hrTime(Date.now()),
    ...SEVERITY[severity],
    body,
    attributes: Object.fromEntries(
      Object.entries(attributes).filter(([, value]) => value !== null && value !== undefined),
    ),
    resource,
    instrumentationScope: { name: "swapwatch" },
  }));
  // The encoders' type asks for the SDK's own objects, of which they read only these fields.
  const bytes = Buffer.from(
    (asJson ? JsonLogsSerializer : ProtobufLogsSerializer).serializeRequest(logs as never) ?? [],
  );
  // The protocol writes 64-bit integers as strings, and the library does not.
  return asJson ? Buffer.from(bytes.toString().replace(/"intValue":(-?\d+)\}/g, '"intValue":"$1"}')) : bytes;
}

/**
 * Undefined when the environment switches the export off.
 * `identity` says which machine this is. The environment's own attributes win over it.
 */
export function otlpSink(settings: OtlpSettings, env: NodeJS.ProcessEnv, identity: Attributes): Sink | undefined {
  const target = readOtlpTarget(env);
  if (!target) return undefined;
  const { minSeverity = "info", details, heartbeatSeconds = 60 } = settings;
  const post = poster(target.receiver);
  const resource = { "service.name": "swapwatch", ...identity, ...target.resource };
  const asJson = target.protocol === "http/json";
  const type = asJson ? "application/json" : "application/x-protobuf";
  const send = async (records: LogRecord[], signal: AbortSignal): Promise<void> => {
    const body = await encode(records, resource, asJson);
    const headers = { "content-type": type, ...(target.gzip && { "content-encoding": "gzip" }) };
    return post({ headers, body: target.gzip ? gzipSync(body) : body }, signal);
  };
  return {
    name: "otlp",
    pace: 100,
    wants: (alert) => atLeast(alert.finding.severity, minSeverity),
    send: (alerts, signal) =>
      send(
        alerts.map((alert) => findingRecord(outbound(alert, details), Date.now())),
        signal,
      ),
    heartbeat: {
      everyMs: heartbeatSeconds * 1000,
      send: (heartbeat, signal) => send([heartbeatRecord(heartbeat, heartbeatSeconds, Date.now())], signal),
    },
  };
}

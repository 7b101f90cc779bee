import { getHeapStatistics } from "node:v8";
import type { DecodeOptions } from "../../probes/jsonl/file-decoder.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { definitionReader } from "./agent-definitions.ts";

/** A parsed record is in the heap twice, as text and as values, at up to two bytes a character. */
const HEAP_BYTES_PER_BYTE = 6;

export function decodeOptions(settings: Pick<ProbeSettings, "effectRules" | "clientFolder">): DecodeOptions {
  return {
    rules: settings.effectRules,
    definedModel: definitionReader(settings.clientFolder),
    maxParsedBytes: getHeapStatistics().heap_size_limit / HEAP_BYTES_PER_BYTE,
  };
}

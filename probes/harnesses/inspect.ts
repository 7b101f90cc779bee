/** Inspect's logs. A `.json` log is one record; an `.eval` is a zip with a header, and a file for each sample. */

import { authorOf, canonicalModel, sameModel, snapshotOf } from "../clients/models.ts";
import { NO_STOP_REASON } from "../journals/wire-reply.ts";
import type { Row } from "../jsonl/row.ts";
import type { ResponseInfo } from "../session/facts.ts";
import { meansFinished } from "../session/stop-reasons.ts";
import { amount, contentText, flag, isObject, type Json, name, object, objects, text } from "../util/json.ts";
import { folderOf, type HarnessContext, type HarnessFormat } from "./harness.ts";
import { addToolCalls } from "./tool-calls.ts";

/** These providers write the requested name as the output's model. */
const COPIES_THE_REQUEST = /^(bedrock|grok)\//;

function isLog({ eval: spec, version }: Json): boolean {
  return typeof object(spec).model === "string" && ("task" in object(spec) || typeof version === "number");
}

function isSample({ id, epoch, output }: Json): boolean {
  return id !== undefined && typeof epoch === "number" && isObject(output) && "choices" in output;
}

/** An `.eval` repeats each sample's scores in its summaries and reductions. */
function repeatsScores(record: Json): boolean {
  if ("scorer" in record) return objects(record.samples).some((sample) => "sample_id" in sample);
  return "epoch" in record && "target" in record && "model_usage" in record && !("output" in record);
}

/** A task with no model of its own has the model `none/none`. */
function modelNamed(spelling: unknown): string | undefined {
  return spelling === "none/none" ? undefined : canonicalModel(spelling);
}

function isRefusal(choice: Json): boolean {
  return choice.stop_reason === "content_filter";
}

function handoverOf(fallback: Json): ResponseInfo["handover"] {
  const to = modelNamed(fallback.fallback_model);
  return to === undefined ? undefined : { from: modelNamed(fallback.model), to };
}

/** `call` is the model event that has the output. */
function addOutput(output: Json, call: Json | undefined, isLast: boolean, row: Row): void {
  const choices = objects(output.choices);
  const [id, message, usage] = [row.stamp, object(choices[0]?.message), object(output.usage)];
  const [calls, config] = [objects(message.tool_calls), object(call?.config)];
  const isNamed = modelNamed(output.model) && !COPIES_THE_REQUEST.test(text(call?.model) ?? "");
  const author = isNamed ? authorOf(output.model, snapshotOf(call?.model)) : {};
  const stops = choices.map((choice) => name(choice.stop_reason) ?? NO_STOP_REASON);
  const refusal = choices.find(isRefusal);
  const handover = handoverOf(object(output.fallback));
  const tokens = {
    input: amount(usage.input_tokens),
    output: amount(usage.output_tokens),
    cacheRead: amount(usage.input_tokens_cache_read),
    cacheWrite: amount(usage.input_tokens_cache_write),
  };
  row.add(id, {
    kind: "response",
    id,
    role: "turn",
    requested: modelNamed(call?.model),
    answersByCall: flag(isLast && calls.length > 0),
    ...author,
    effort: name(config.effort ?? config.reasoning_effort),
    stop: stops.find((stop) => !meansFinished(stop)) ?? stops[0],
    handover,
    chars: (contentText(message.content) || (text(output.completion) ?? "")).length,
    hasCalls: flag(calls.length > 0),
    refused: flag(refusal !== undefined),
    category: name(object(refusal?.stop_details).category),
    usage: [{ model: null, ...tokens, cacheWriteHour: 0 }],
  });
  addToolCalls(calls, id, handover?.to ?? author.model, row);
}

/** The calls that wrote the sample's output. Scorers and other models count as its agents, one for each model. */
function solverCalls(events: Json[], calls: Json[]): Json[] {
  const scoring = events.findIndex(({ type }) => type === "scorers" || type === "scorer");
  const solving = new Set(scoring === -1 ? events : events.slice(0, scoring));
  const own = calls.filter((call) => solving.has(call) && !call.role);
  return own.length > 0 ? own : calls.filter((call) => solving.has(call));
}

function addSample(sample: Json, requested: string | undefined, context: HarnessContext): void {
  const label = `${name(String(sample.id))}_epoch_${amount(sample.epoch)}`;
  const next = context.startRun(label);
  next().add("", { kind: "prompt", by: "operator" });
  const [events, output] = [objects(sample.events), object(sample.output)];
  const calls = events.filter((event) => event.event === "model" && objects(object(event.output).choices).length > 0);
  const solver = new Set(solverCalls(events, calls));
  const last = [...solver].findLast((call) => object(call.output).model === output.model);
  // A solver may ask a role's model in place of the task's.
  const asked = last?.role ? last.model : requested;
  const model = modelNamed(asked);
  if (model) next().add("", { kind: "request", model, snapshot: snapshotOf(asked) });
  const retried = objects(sample.error_retries).flatMap((retry) => objects(retry.events));
  if (retried.some((event) => objects(object(event.output).choices).some(isRefusal)))
    next().add("", { kind: "refusal" });
  for (const call of calls) {
    // The sample's own copy of the last output has the text that an event may keep in an attachment.
    if (call === last) continue;
    const isOwn = solver.has(call) && (!last || call.model === last.model);
    const thread = isOwn ? null : `${name(call.role) ?? "helper"}:${modelNamed(call.model)}`;
    addOutput(object(call.output), call, false, next(thread));
  }
  const outputs = [output, ...calls.map((call) => object(call.output))];
  const shown = outputs.flatMap((it) => handoverOf(object(it.fallback))?.to ?? []);
  for (const fallback of objects(sample.model_fallbacks).map(handoverOf)) {
    if (fallback && !shown.some((model) => sameModel(model, fallback.to)))
      next().add(fallback.to, { kind: "fallback", cause: "refusal", ...fallback, retracted: [] });
  }
  const final = { ...object(last?.output), ...output };
  if (objects(final.choices).length > 0) addOutput(final, last, true, next());
  if (sample.limit || sample.invalidation) next().add("", { kind: "error", byHarness: true });
  // Inspect makes an output of some errors, with the error's text as the answer.
  next().add("", { kind: "outcome", chars: 0, failed: flag(Boolean(sample.error || final.error)) });
}

function addLog(log: Json, context: HarnessContext): void {
  const [requested, samples] = [
    modelNamed(object(log.eval).model) && name(object(log.eval).model),
    objects(log.samples),
  ];
  const planned = Math.max(1, amount(object(log.results).total_samples));
  const isHeader = /(^|[\\/])(header|start)\.json$/.test(context.file) && samples.length === 0;
  // A bundle's listing repeats the header of each log.
  if (context.nested && samples.length === 0) return;
  if (log.status !== undefined && log.status !== "success") context.addGap("the evaluation did not run to its end");
  if (isHeader) {
    const folder = folderOf(context.file).replace(/_journal[\\/]$/, "");
    context.addPlan({
      folder,
      runsIn: "samples",
      requested,
      yields: true,
      runs: planned,
      unfinished: log.status === undefined,
    });
  } else if (samples.length < planned) context.addGap(`the log holds ${samples.length} of its ${planned} samples`);
  for (const sample of samples) addSample(sample, requested, context);
}

export const inspect: HarnessFormat = {
  id: "inspect",
  name: "Inspect logs",
  recognises: (record) => isLog(record) || isSample(record) || repeatsScores(record),
  decode(record, context) {
    if (isLog(record)) addLog(record, context);
    else if (isSample(record)) addSample(record, undefined, context);
  },
};

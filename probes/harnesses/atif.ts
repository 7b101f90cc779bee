/** The Agent Trajectory Interchange Format, as Harbor writes it to `trajectory.json`. Its `agent.model_name` is often wrong. */

import { handoverInUsage } from "../clients/claude-code/api-message.ts";
import { claudeCode } from "../clients/claude-code/index.ts";
import { authorOf, canonicalModel, sameModel } from "../clients/models.ts";
import { amount, contentText, flag, type Json, name, object, objects, text, time } from "../util/json.ts";
import { folderOf, type HarnessFormat, type RunWriter } from "./harness.ts";
import { addToolCalls } from "./tool-calls.ts";

/** Harbor copies the server's word for these agents. For the others it may write the model that it asked for. */
const NAMES_THE_AUTHOR = new Set([claudeCode.id]);
/** The calls with which agents give their answer. */
const ENDING_TOOLS = /^(StructuredOutput|mark_task_complete|finish|submit)$/;
/** Terminus 2 saves each summary of its context, and what follows one, as a trajectory of its own. */
const PART_OF_RUN = /-(summarization-\d+-\w+|cont-\d+)$/;
const TRAJECTORY_FILE = /(^|[\\/])trajectory(\.(summarization|cont)-[\w-]+)?\.json(\.\w+)?$/;

function addAgentStep(step: Json, thread: string | null, namesAuthor: boolean, next: RunWriter): void {
  const [extra, metrics, calls] = [object(step.extra), object(step.metrics), objects(step.tool_calls)];
  const refused = flag(extra.stop_reason === "refusal");
  const row = next(thread, time(step.timestamp));
  const id = `${row.stamp}:${row.origin.line}`;
  // The client's own message in the model's place.
  if (text(step.model_name)?.startsWith("<")) {
    if (refused) row.add(id, { kind: "refusal", final: true });
    else if (contentText(step.message).startsWith("API Error")) row.add(id, { kind: "error", fatal: true });
    return;
  }
  const { model, exactModel } = authorOf(step.model_name, undefined);
  const handover = handoverInUsage(object(metrics.extra));
  const cacheRead = amount(metrics.cached_tokens);
  const input = Math.max(0, amount(metrics.prompt_tokens) - cacheRead);
  row.add(id, {
    kind: "response",
    id,
    role: "turn",
    ...(namesAuthor ? { model, exactModel } : { requested: model }),
    handover,
    stop: name(extra.stop_reason),
    effort: name(step.reasoning_effort),
    chars: contentText(step.message).length,
    hasCalls: flag(calls.length > 0),
    answersByCall: flag(calls.some((call) => ENDING_TOOLS.test(text(call.function_name) ?? ""))),
    ended: true,
    refused,
    usage: [
      { model: null, input, output: amount(metrics.completion_tokens), cacheRead, cacheWrite: 0, cacheWriteHour: 0 },
    ],
  });
  addToolCalls(calls, id, handover?.to ?? (namesAuthor ? model : undefined), row);
}

function addSteps(trajectory: Json, owner: string | null, next: RunWriter): void {
  const { name: agentName, model_name: stated } = object(trajectory.agent);
  const isCopy = (model: unknown): boolean =>
    sameModel(canonicalModel(model) ?? "", canonicalModel(stated ?? model) ?? "");
  for (const step of objects(trajectory.steps)) {
    const extra = object(step.extra);
    // Harbor lists the steps of every agent among the main thread's, and does not always say whose they are.
    const agent = extra.is_sidechain === true ? (name(extra.agent_id) ?? `agent on ${name(step.model_name)}`) : owner;
    const namesAuthor = NAMES_THE_AUTHOR.has(text(agentName) ?? "") || !isCopy(step.model_name);
    if (step.source === "agent" && step.is_copied_context !== true) addAgentStep(step, agent, namesAuthor, next);
  }
  for (const [index, inner] of objects(trajectory.subagent_trajectories).entries())
    addSteps(inner, name(inner.trajectory_id) ?? `${owner ?? "agent"}.${index}`, next);
}

export const atif: HarnessFormat = {
  id: "atif",
  name: "ATIF trajectories",
  secondHand: true,
  recognises: ({ schema_version, steps }) => Array.isArray(steps) && text(schema_version)?.startsWith("ATIF") === true,
  decode(record, context) {
    const session = name(record.session_id);
    const [label, part] = [session?.replace(PART_OF_RUN, ""), PART_OF_RUN.exec(session ?? "")?.[1]];
    const isFile = !context.nested && TRAJECTORY_FILE.test(context.file);
    const next = context.startRun(label, isFile && label ? folderOf(context.file) : undefined);
    next(null, time(objects(record.steps)[0]?.timestamp)).add("", { kind: "prompt", by: "operator" });
    addSteps(record, part?.startsWith("summ") ? part : null, next);
  },
};

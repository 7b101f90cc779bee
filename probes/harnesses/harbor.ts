/** Harbor's own files. A trial's `result.json` and `config.json` name the requested model, and `agent/` holds the run. */

import { amount, isObject, type Json, name, object, objects, text } from "../util/json.ts";
import { type FolderPlan, folderOf, type HarnessContext, type HarnessFormat } from "./harness.ts";

/** What Harbor and the agent's client keep beside a trial's run. */
export const HARBOR_SIDE_FILE =
  /(^|[\\/])(verifier|agent[\\/](command-\d+|setup|episode-\d+|sessions(?![\\/](projects|\d{4})[\\/])))[\\/]/;

export const HARBOR_TRIAL_FILE = /(^|[\\/])(result|config)\.json(\.\w+)?$/;

function agentOf(record: Json): unknown {
  return object(record.config).agent ?? record.agent;
}

/** Harbor records each exception under its own class's name, and adds classes often. */
function failureOf({ exception_info: exception }: Json): FolderPlan["failure"] {
  if (!exception) return undefined;
  const type = text(object(exception).exception_type) ?? "";
  if (/Refusal/.test(type)) return "refusal";
  return /Verifier|Reward|AddTests/.test(type) ? "later" : "error";
}

function checkJob(job: Json, context: HarnessContext): void {
  const stats = object(job.stats);
  const [planned, done] = [amount(job.n_total_trials), stats.n_completed_trials ?? stats.n_trials];
  if (done !== undefined && amount(done) < planned)
    context.addGap(`the job ran ${amount(done)} of its ${planned} trials`);
  else if (job.finished_at === null) context.addGap("the job did not run to its end");
}

function addTrial(trial: Json, context: HarnessContext): void {
  const [folder, requested] = [folderOf(context.file), name(object(agentOf(trial)).model_name)];
  const steps = objects(trial.step_results);
  if (steps.length === 0) context.addPlan({ folder, runsIn: "agent", requested, runs: 1, failure: failureOf(trial) });
  for (const step of steps) {
    const failure = failureOf(step) ?? (failureOf(trial) && "later");
    context.addPlan({
      folder: `${folder}steps/${name(step.step_name)}/`,
      runsIn: "agent",
      requested,
      runs: 1,
      failure,
    });
  }
}

export const harbor: HarnessFormat = {
  id: "harbor",
  name: "Harbor jobs",
  recognises: (record) =>
    "n_total_trials" in record ||
    (isObject(agentOf(record)) && ("trial_name" in record || "model_name" in object(object(record.config).agent))),
  holdsOthers: true,
  decode(record, context) {
    if (context.nested) return;
    if ("n_total_trials" in record) checkJob(record, context);
    else addTrial(record, context);
  },
};

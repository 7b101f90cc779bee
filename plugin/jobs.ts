/** The background commands, workflows and scheduled jobs that the session has started, and that have not ended. */

import { tasksEndedIn } from "../probes/clients/claude-code/agent-rows.ts";
import { type Json, name, object, objects } from "../probes/util/json.ts";
import type { Host } from "./host.ts";

export interface Job {
  id: string;
  kind: "command" | "schedule" | "workflow";
}

export class Jobs {
  /** By the call that started it. */
  private readonly jobs = new Map<string, Job>();

  of(callId: string): Job | undefined {
    return this.jobs.get(callId);
  }

  takeResult(callId: string, tool: string, result: Json): void {
    const command = name(result.backgroundTaskId ?? (tool === "Monitor" ? result.taskId : undefined));
    const [schedule, workflow] = [name(result.id), name(result.taskId)];
    if (command) this.jobs.set(callId, { id: command, kind: "command" });
    else if (tool === "Workflow" && workflow) this.jobs.set(callId, { id: workflow, kind: "workflow" });
    else if (tool === "CronCreate" && schedule) this.jobs.set(callId, { id: schedule, kind: "schedule" });
    else if (tool === "TaskStop") this.end(({ id }) => id === result.task_id);
  }

  takeNotification(words: string): void {
    for (const ended of tasksEndedIn(words)) this.end(({ id }) => id === ended.id);
  }

  /** A schedule ends with no word, as when it fires once. */
  async refresh(host: Host): Promise<void> {
    if (![...this.jobs.values()].some(({ kind }) => kind === "schedule")) return;
    const { jobs } = object((await host.callTool({ tool: "CronList" })).result);
    if (Array.isArray(jobs))
      this.end(({ id, kind }) => kind === "schedule" && !objects(jobs).some((it) => it.id === id));
  }

  end(hasEnded: (job: Job) => boolean): void {
    for (const [callId, job] of this.jobs) if (hasEnded(job)) this.jobs.delete(callId);
  }
}

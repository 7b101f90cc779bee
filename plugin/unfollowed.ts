/** The requests and calls that came while the plugin could not follow them. No rule has judged those, so the guards ask. */

import { describeClaudeCall } from "../probes/clients/claude-code/tools.ts";
import { canonicalModel, displayName } from "../probes/clients/models.ts";
import { workKeys } from "../probes/session/repeats.ts";
import { amount, type Json, name, text } from "../probes/util/json.ts";
import type { Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";
import { askToGoOn } from "./switch-guard.ts";

export class Unfollowed {
  private readonly calls = new Set<unknown>();
  private readonly work = new Set<string>();
  private readonly agreedModels = new Set<string>();
  private mainRequest?: Json;
  private hasMissedAny = false;

  /** A later call that is like one of these may be its repeat. */
  noteCall(call: Json, wasFollowed: boolean): void {
    if (wasFollowed && this.work.size === 0) return;
    const description = describeClaudeCall(name(call.tool) ?? "", call, []);
    if (description.effect === "read") return;
    const keys = workKeys(description);
    if (!wasFollowed || keys.some((key) => this.work.has(key))) this.calls.add(call.tool_use_id);
    for (const key of keys) this.work[wasFollowed ? "delete" : "add"](key);
    this.hasMissedAny ||= !wasFollowed;
  }

  hasCall(id: unknown): boolean {
    return this.calls.has(id);
  }

  /** Returns why the request must not be sent, if it must not. */
  async holdRequest(host: Host, step: Json): Promise<string | undefined> {
    const model = canonicalModel(step.model);
    if (!model) return undefined;
    const reason = `swapwatch could not start, and cannot tell whether you chose ${displayName(model)}.`;
    if (!this.agreedModels.has(model) && (await askToGoOn(host, reason, model)).decision === "deny") return reason;
    this.agreedModels.add(model);
    if (step.agentId === undefined) this.mainRequest = step;
    return undefined;
  }

  /** Once it has started. A fallback shows only against the request before it. */
  recordIn(recorder: Recorder): void {
    const { turnId, index, model } = this.mainRequest ?? {};
    const asked = canonicalModel(model);
    if (asked)
      recorder.record(undefined, ...recorder.thread(undefined).start(text(turnId) ?? "", amount(index), asked));
    if (this.hasMissedAny)
      recorder.record(undefined, { event: "gap", reason: "the plugin started late, and missed calls" });
    [this.mainRequest, this.hasMissedAny] = [undefined, false];
  }
}

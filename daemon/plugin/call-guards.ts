/** A tool call from when it is issued until its result: its journal entries, and the guards' question about it. */

import { agentTypeOf } from "../../probes/clients/claude-code/agent-definition.ts";
import { eventsInResult, resultEvent } from "../../probes/clients/claude-code/plugin-events.ts";
import { describeClaudeCall } from "../../probes/clients/claude-code/tools.ts";
import { judgeAgents, limitsAgents, limitsSpend, type OtherSessions } from "../../probes/guard/agents.ts";
import { describeWithoutPrefix } from "../../probes/guard/destructive.ts";
import { type Ruling, wordQuestion } from "../../probes/guard/question.ts";
import { judgeRepeats } from "../../probes/guard/repeats.ts";
import type { CallDescription } from "../../probes/session/facts.ts";
import { isPresent } from "../../probes/util/collections.ts";
import { type Json, name, text } from "../../probes/util/json.ts";
import { DestructiveGuard } from "./destructive-guard.ts";
import type { Faults } from "./faults.ts";
import type { Host } from "./host.ts";
import { readDefinedModel, readMachineUsage } from "./launches.ts";
import { asksAboutCalls } from "./options.ts";
import type { Recorder } from "./recorder.ts";

interface OpenCall {
  id: string;
  agent?: string;
  tool: string;
  input: Json;
  /** The request that it answers, and the model that answered. */
  request?: string;
  model?: string;
  /** Set once it is journalled. */
  description?: Promise<CallDescription>;
  question?: Promise<string | undefined>;
  written?: Promise<void>;
  allowed?: boolean;
}

export const UNDECIDED =
  "swapwatch: The guard failed, and cannot tell whether this call is safe. Answer No to skip it.";

export class CallGuards {
  /** Only the command hooks' events tell, and an organisation can keep those from a plugin. */
  bypassesPermissions = true;
  private readonly destructive: DestructiveGuard;
  private readonly open = new Map<string, OpenCall>();

  constructor(
    private readonly recorder: Recorder,
    private readonly faults: Faults,
  ) {
    this.destructive = new DestructiveGuard(recorder);
  }

  /** Returns the model that made the call, where another was requested. */
  async issued(host: Host, { tool, tool_use_id, agentId, ...input }: Json): Promise<string | undefined> {
    const [id = "", agent] = [name(tool_use_id), name(agentId)];
    const request = this.recorder.thread(agent).takeCall(id);
    const model = request?.served ?? request?.model;
    const call: OpenCall = { id, agent, tool: name(tool) ?? "unknown", input, request: request?.id, model };
    this.open.set(id, call);
    if (model === request?.model) return undefined;
    await this.record(host, call);
    return model;
  }

  /** Never rejects. */
  async questionAbout(host: Host, callId: unknown): Promise<string | undefined> {
    const call = this.open.get(name(callId) ?? "");
    if (!call) return undefined;
    call.question ??= this.judge(host, call).catch((error: unknown) => {
      this.faults.say(host, "judge a call", error);
      return asksAboutCalls(this.recorder.setup) ? UNDECIDED : undefined;
    });
    return call.question;
  }

  /** A call that changes something must be on disk before it runs. The write goes on during the permission check. */
  async checked(callId: unknown, allowed: boolean): Promise<void> {
    const call = this.open.get(name(callId) ?? "");
    if (call) call.allowed = allowed;
    await call?.written;
  }

  async ended(host: Host, id: string, outcome: Json): Promise<void> {
    const call = this.open.get(id);
    if (!call) return;
    this.open.delete(id);
    // One that is turned down sooner gets no permission check.
    await this.record(host, call);
    this.destructive.ended(id, outcome.deny === undefined && outcome.isError !== true);
    const result = resultEvent(id, call.tool, outcome, call.allowed === true);
    this.recorder.record(call.agent, result, ...eventsInResult(outcome));
  }

  private record(host: Host, open: OpenCall): Promise<CallDescription> {
    const { recorder } = this;
    const { id, agent, tool, input, model, request } = open;
    const describe = async (): Promise<CallDescription> => {
      const rules = recorder.settings.effectRules;
      const call = describeWithoutPrefix(describeClaudeCall(tool, input, rules), text(input.command), rules);
      if (call.task) call.defined = await readDefinedModel(host, recorder, agentTypeOf(input.subagent_type));
      recorder.record(agent, { event: "call", id, model, request, ...call });
      return call;
    };
    open.description ??= describe();
    return open.description;
  }

  private async judge(host: Host, open: OpenCall): Promise<string | undefined> {
    const { recorder } = this;
    const { id, agent, input } = open;
    const call = await this.record(host, open);
    const others = call.task && (await readMachineUsage(host, recorder));
    const [repeat, overBudget] = [this.judgeRepeat(id, call), call.task && this.judgeLaunch(id, others)];
    const destructive = await this.destructive.judge(host, id, call, input, this.bypassesPermissions);
    const rulings = [repeat, destructive, overBudget].filter(isPresent);
    for (const ruling of rulings)
      recorder.record(agent, { event: "guard", callId: id, ...ruling, background: recorder.setup.background });
    if (call.effect !== "read") open.written = recorder.flush();
    return wordQuestion(rulings);
  }

  private judgeRepeat(id: string, call: CallDescription): Ruling | undefined {
    const { live, setup } = this.recorder;
    const session = live.around(call);
    const repeat = session && judgeRepeats(session).get(id);
    // With the guard off it runs, and is then a finding.
    if (repeat || session?.repeats.size) live.keepAlike(call);
    return setup.guards.includes("repeats") ? repeat : undefined;
  }

  private judgeLaunch(id: string, others: OtherSessions | undefined): Ruling | undefined {
    const { live, setup, settings } = this.recorder;
    if (!setup.guards.includes("agents") || !limitsAgents(settings)) return undefined;
    const { session } = limitsSpend(settings) ? live.evaluateWhole() : live.evaluate();
    return judgeAgents(session, others).get(id);
  }
}

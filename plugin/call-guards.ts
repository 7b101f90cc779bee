/** A tool call from when it is issued until its result: its journal entries, and the guards' question about it. */

import { agentTypeOf } from "../probes/clients/claude-code/agent-definition.ts";
import { eventsInResult, type Permission, resultEvent } from "../probes/clients/claude-code/plugin-events.ts";
import { describeClaudeCall, shellCommandOf } from "../probes/clients/claude-code/tools.ts";
import { limitsSpend } from "../probes/guard/agents.ts";
import { describeWithoutPrefix } from "../probes/guard/destructive.ts";
import { addWork } from "../probes/guard/earlier-work.ts";
import { asksAboutCalls, checkCall } from "../probes/guard/list.ts";
import { MACHINE_USAGE_FILE, readOtherSessions } from "../probes/guard/machine-usage.ts";
import { objectionIn, type Verdict } from "../probes/guard/question.ts";
import type { CallContext } from "../probes/guard/rule.ts";
import type { CallDescription } from "../probes/session/facts.ts";
import { type Json, name, text } from "../probes/util/json.ts";
import type { Faults } from "./faults.ts";
import { Forks } from "./forks.ts";
import { type Host, waitWhile } from "./host.ts";
import { readDefinedModel } from "./launches.ts";
import { OtherClients } from "./other-clients.ts";
import { placeOf } from "./place.ts";
import type { Recorder } from "./recorder.ts";

interface OpenCall {
  /** In the journal. A gateway may give several calls the client's. */
  id: string;
  isResent?: boolean;
  hasEnded?: boolean;
  agent?: string;
  tool: string;
  input: Json;
  /** The request that it answers, and the model that answered. */
  request?: string;
  model?: string;
  /** Set once it is journalled. */
  description?: Promise<CallDescription>;
  objection?: Promise<Verdict | undefined>;
  written?: Promise<void>;
  permission?: Permission;
  /** What it will have made, should it succeed. */
  made?: string[];
  /** The agent that it launched. */
  launched?: string;
  wasAwaited?: boolean;
}

export const UNDECIDED: Verdict = {
  decision: "ask",
  reason: "swapwatch: The guard failed, and cannot tell whether this call is safe. Answer No to skip it.",
};

export class CallGuards {
  /** Only the command hooks' events tell, and an organisation can keep those from a plugin. */
  bypassesPermissions = true;
  readonly forks: Forks;
  readonly otherClients: OtherClients;
  private readonly open = new Map<string, OpenCall>();

  constructor(
    private readonly recorder: Recorder,
    private readonly faults: Faults,
  ) {
    this.forks = new Forks(recorder, faults);
    this.otherClients = new OtherClients(recorder);
  }

  /** Returns the model that made the call, where another was requested. */
  async issued(host: Host, { tool, tool_use_id, agentId, ...input }: Json): Promise<string | undefined> {
    const [given = "", agent] = [name(tool_use_id), name(agentId)];
    const { request, ...ids } = this.recorder.thread(agent).takeCall(given);
    const model = request?.served ?? request?.model;
    const call: OpenCall = { ...ids, agent, tool: name(tool) ?? "unknown", input, request: request?.id, model };
    this.open.set(given, call);
    if (this.recorder.setup.guards.includes("repeats")) {
      await this.awaitWithdrawn(host, call);
      await this.awaitLaunch(host, call);
    }
    if (model === request?.model) return undefined;
    await this.record(host, call);
    return model;
  }

  /** Returns the launch's id in the journal. A workflow's call has ended before its agents start. */
  launched(callId: unknown, agent: string): string | undefined {
    const call = this.open.get(name(callId) ?? "");
    if (call) call.launched = agent;
    return call?.id ?? name(callId);
  }

  /** Never rejects. */
  async objectionTo(host: Host, callId: unknown): Promise<Verdict | undefined> {
    const call = this.open.get(name(callId) ?? "");
    if (!call) return undefined;
    call.objection ??= this.judge(host, call).catch((error: unknown) => {
      this.faults.say(host, "judge a call", error);
      return asksAboutCalls(this.recorder.setup) ? UNDECIDED : undefined;
    });
    return call.objection;
  }

  /** Noted as the check begins: if it runs out of time, the client goes on and the call may run. */
  checking(callId: unknown): void {
    const call = this.open.get(name(callId) ?? "");
    if (call) call.permission = "unknown";
  }

  /** A call that changes something must be on disk before it runs. The write goes on during the permission check. */
  async checked(host: Host, callId: unknown, allowed: boolean): Promise<void> {
    const call = this.open.get(name(callId) ?? "");
    if (!call) return;
    await call.written;
    if (host.isAborted()) call.permission = "none";
    else if (allowed) call.permission = "allowed";
  }

  async ended(host: Host, id: string, outcome: Json): Promise<void> {
    const call = this.open.get(id);
    if (!call) return;
    this.open.delete(id);
    call.hasEnded = true;
    // One that is turned down sooner gets no permission check.
    await this.record(host, call);
    const succeeded = outcome.deny === undefined && outcome.isError !== true;
    addWork(this.recorder.earlierWork, { made: call.made ?? [], moved: [] }, succeeded);
    const result = resultEvent(call.id, call.tool, outcome, call.permission ?? "none");
    this.recorder.record(call.agent, result, ...eventsInResult(outcome));
  }

  /** The client is still stopping the calls of the response that it withdrew. How they end decides what is a repeat. */
  private async awaitWithdrawn(host: Host, { agent, request }: OpenCall): Promise<void> {
    const earlier = [...this.open.values()]
      .filter((it) => it.agent === agent && it.permission === "allowed" && !it.wasAwaited)
      .filter((it) => it.request && request && it.request !== request);
    await waitWhile(host, () => earlier.some(({ hasEnded }) => !hasEnded));
    for (const call of earlier) call.wasAwaited = true;
  }

  /**
   * A withdrawal kills a foreground agent, and nobody can tell whether a call that it had under way took effect.
   * So where one is likely, its first change waits a few seconds for the response that launched it to end.
   */
  private async awaitLaunch(host: Host, call: OpenCall): Promise<void> {
    const { recorder } = this;
    if (!call.agent) return;
    const launch = [...this.open.values()].find(({ launched }) => launched === call.agent);
    const isInDoubt = (): boolean =>
      launch?.launched !== undefined && !launch.hasEnded && recorder.thread(launch.agent).mayWithdraw(launch.request);
    if (!launch || !isInDoubt() || (await this.record(host, call)).effect === "read") return;
    await waitWhile(host, isInDoubt);
    launch.launched = undefined;
  }

  private record(host: Host, open: OpenCall): Promise<CallDescription> {
    const { recorder } = this;
    const { id, agent, tool, input, model, request, isResent } = open;
    const describe = async (): Promise<CallDescription> => {
      const rules = recorder.settings.effectRules;
      const call = describeWithoutPrefix(describeClaudeCall(tool, input, rules), text(input.command), rules);
      if (call.task) call.defined = await readDefinedModel(host, recorder, agentTypeOf(input.subagent_type));
      recorder.record(agent, { event: "call", id, model, request, isResent, ...call });
      return call;
    };
    open.description ??= describe();
    return open.description;
  }

  private async judge(host: Host, open: OpenCall): Promise<Verdict | undefined> {
    const { recorder } = this;
    const { id, agent } = open;
    // Mending the settings ends the questions about them at once.
    if (recorder.settings.guardFault && asksAboutCalls(recorder.setup)) await recorder.refreshSettings(host);
    const call = { ...(await this.record(host, open)), id };
    if (call.effect !== "read") await Promise.all([this.forks.known, this.otherClients.catchUp()]);
    const rulings = await checkCall(call, this.contextOf(host, open, call), recorder.setup.guards);
    for (const ruling of rulings)
      recorder.record(agent, { event: "guard", callId: id, ...ruling, background: recorder.setup.background });
    if (call.effect !== "read") open.written = recorder.flush();
    return objectionIn(rulings);
  }

  private contextOf(host: Host, open: OpenCall, call: CallDescription): CallContext {
    const { recorder } = this;
    const { live, setup, settings, earlierWork } = recorder;
    const readUsage = (): Promise<string> => host.read(`${setup.state}/${MACHINE_USAGE_FILE}`).catch(() => "");
    return {
      settings,
      command: shellCommandOf(open.tool, open.input),
      bypassesPermissions: this.bypassesPermissions,
      isHeadless: async () => !(await host.hasScreen()),
      session: () => live.evaluate().session,
      sessionAround: () => live.around(call, open.agent),
      sessionOfAgents: () => (limitsSpend(settings) ? live.evaluate().session : live.excerptSession()),
      otherSessions: async () => readOtherSessions(await readUsage(), recorder.id, Date.now()),
      place: () => placeOf(host, setup),
      earlierWork: () => earlierWork,
      noteWork({ made, moved }) {
        open.made = made;
        addWork(earlierWork, { made: [], moved }, false);
        if (moved.length > 0) recorder.record(undefined, { event: "work", id: open.id, moved });
      },
    };
  }
}

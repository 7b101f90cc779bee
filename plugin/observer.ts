/** What the plugin does at each of one session's events. register.ts connects it to the client. */

import { readHookInput, type WindowEvent, windowEvent } from "../probes/clients/claude-code/hooks.ts";
import { overrideEvent, promptAuthorOf, spawnEvent } from "../probes/clients/claude-code/plugin-events.ts";
import { canonicalModel } from "../probes/clients/models.ts";
import type { PromptInfo } from "../probes/session/facts.ts";
import { wordRecap } from "../probes/state/recap.ts";
import { amount, contentText, flag, type Json, name, object, text } from "../probes/util/json.ts";
import { ANNOUNCE_DELAY_MS, Announcer } from "./announcer.ts";
import { CallGuards } from "./call-guards.ts";
import { ChildSessions } from "./child-sessions.ts";
import { DaemonWatch } from "./daemon-watch.ts";
import type { Faults } from "./faults.ts";
import type { Host } from "./host.ts";
import { Jobs } from "./jobs.ts";
import { ModelNotes } from "./model-notes.ts";
import { OperatorChoices } from "./operator-choices.ts";
import type { Recorder } from "./recorder.ts";
import { SwitchGuard } from "./switch-guard.ts";

export class Observer {
  readonly jobs = new Jobs();
  readonly announcer: Announcer;
  readonly calls: CallGuards;
  private readonly daemon: DaemonWatch;
  private readonly children: ChildSessions;
  private readonly switchGuard: SwitchGuard;
  private readonly notes: ModelNotes;
  private readonly choices: OperatorChoices;
  private readonly startedAt = Date.now();
  /** Why the guard stopped each thread's present turn. */
  private readonly stops = new Map<string | undefined, string>();
  private turnId?: string;
  /** The author of a prompt that waits for its turn. Null once the coming turn's prompt is journalled. */
  private nextPrompt: PromptInfo["by"] | null = "client";
  private window?: WindowEvent;
  private isAnnouncementDue = false;

  constructor(
    private readonly host: Host,
    readonly recorder: Recorder,
    private readonly faults: Faults,
  ) {
    this.switchGuard = new SwitchGuard(recorder, faults);
    this.calls = new CallGuards(recorder, faults);
    this.notes = new ModelNotes(recorder);
    this.choices = new OperatorChoices(recorder);
    this.daemon = new DaemonWatch(recorder.setup);
    this.children = new ChildSessions(recorder);
    this.announcer = new Announcer(host, recorder.live);
  }

  /** For a run with no screen, as it ends. */
  async recap(host: Host): Promise<string | undefined> {
    return (await host.hasScreen()) ? undefined : wordRecap(this.recorder.live.excerptSession(), this.startedAt);
  }

  /** An event of the command hooks. These only add to what the plugin's own events say. */
  classic(payload: Json): void {
    const transcript = payload.hook_event_name === "UserPromptSubmit" && text(payload.transcript_path);
    if (transcript) this.calls.forks.lookBeside(this.host, transcript);
    if (typeof payload.permission_mode === "string")
      this.calls.bypassesPermissions = payload.permission_mode === "bypassPermissions";
    if (!/^(PostModelSwitch|Notification|InstructionsLoaded)$/.test(text(payload.hook_event_name) ?? "")) return;
    const { event, agent } = readHookInput(payload, []) ?? {};
    // A fallback is journalled with its cause when its request is made. Between turns, it is /clear or /rewind.
    if (event?.event === "switch" && event.cause !== "manual" && this.turnId !== undefined) return;
    this.recorder.record(agent, event);
  }

  /** Returns what the model is told with it. */
  prompt(submission: Json): string[] {
    const by = promptAuthorOf(submission);
    this.jobs.takeNotification(text(submission.text) ?? "");
    if (submission.turnId === undefined) {
      this.recorder.record(undefined, { event: "prompt", by });
      this.nextPrompt = null;
    } else if (this.nextPrompt !== "operator") this.nextPrompt = by;
    return this.notes.takeAll(undefined);
  }

  skill({ frontmatter, skill }: Json): void {
    const { model, context } = object(frontmatter);
    if (context !== "fork") this.recorder.record(undefined, ...overrideEvent(canonicalModel(model), name(skill)));
  }

  async turnStart(host: Host, turn: Json): Promise<void> {
    const agent = name(turn.agentId);
    this.stops.delete(agent);
    if (agent) {
      const note = this.notes.takeNote(agent);
      if (note) await host.tellAgent(agent, note).catch(() => this.notes.forget(agent));
      return;
    }
    if (this.nextPrompt) this.recorder.record(undefined, { event: "prompt", by: this.nextPrompt });
    [this.turnId, this.nextPrompt, this.choices.hasFallenBack] = [text(turn.turnId), "client", false];
    const window = windowEvent(await host.window(), await host.model());
    if (window?.tokens !== this.window?.tokens || window?.model !== this.window?.model)
      this.recorder.record(undefined, window);
    this.window = window;
    await this.lookOutside(host);
  }

  /** Returns why the guard stopped the turn, if it did. */
  async turnEnd(host: Host, turn: Json): Promise<string | undefined> {
    const agent = name(turn.agentId);
    const failed = flag(turn.reason === "refusal" || turn.reason === "error" || this.stops.has(agent));
    if (agent) this.recorder.record(agent, { event: "agent-stop", stopped: flag(turn.isAborted === true), failed });
    else {
      this.turnId = undefined;
      await this.choices.turnEnded(host);
    }
    await Promise.all([this.recorder.flush(), this.lookOutside(host)]);
    await this.faults.attempt(host, "report to the parent session", () => this.children.reportToParent(host));
    return this.stops.get(agent);
  }

  /** False when the request must not be sent. */
  async request(host: Host, step: Json): Promise<boolean> {
    const [agent, turn = "", model] = [name(step.agentId), text(step.turnId), canonicalModel(step.model)];
    // The turn of a call that was stopped ends only here, or the client would record the call as interrupted.
    if (this.stops.has(agent)) return this.endTurn(host, agent);
    if (!model) return true;
    const thread = this.recorder.thread(agent);
    const isChange = thread.model !== model;
    const events = thread.start(turn, amount(step.index), model);
    const fallback = events.find((it) => it.event === "switch");
    if (fallback && !agent) {
      this.choices.hasFallenBack = true;
      // With this setting, it is the operator who ends the client's own pause with a switch.
      const settings = await this.faults.attempt(host, "read the client's settings", host.clientSettings);
      fallback.pausesOnFlag = flag(settings?.switchModelsOnFlag === false);
    }
    if (!agent)
      await this.faults.attempt(host, "look for the operator's choices", async () => {
        if (isChange) await this.choices.noticePick(host, model);
        await this.choices.noticeEffort(host, name(step.effort));
      });
    this.recorder.record(agent, ...events);
    if (fallback) await this.announceNow();
    if ((await this.hold(host, agent, model)) === undefined) return true;
    this.recorder.record(agent, { event: "not-sent" });
    return this.endTurn(host, agent);
  }

  response(step: Json, result: Json): void {
    const agent = name(step.agentId);
    this.recorder.record(agent, ...this.recorder.thread(agent).end(result));
  }

  async row(row: Json): Promise<void> {
    const agent = name(row.agentId);
    if (row.door === "delivery") this.jobs.takeNotification(contentText(object(row.message).content));
    const events = this.recorder.thread(agent).row(row);
    this.recorder.record(agent, ...events);
    if (events.some(({ event }) => event === "compaction")) this.notes.forget(agent);
    if (events.some(({ event }) => event === "switch")) await this.announceNow();
  }

  /** Returns why the call must not run, if it must not. A question about it waits for the permission check. */
  async call(host: Host, call: Json): Promise<string | undefined> {
    const swappedTo = await this.calls.issued(host, call);
    return swappedTo && this.hold(host, name(call.agentId), swappedTo);
  }

  /** Returns what the model is told with the result. */
  async result(host: Host, call: Json, outcome: Json): Promise<string[]> {
    const [id = "", tool = "", agent] = [name(call.tool_use_id), name(call.tool), name(call.agentId)];
    await this.calls.ended(host, id, outcome);
    this.jobs.takeResult(id, tool, object(outcome.result));
    return outcome.deny === undefined ? this.notes.takeAll(agent) : [];
  }

  /** For what no event of the client's tells: new settings, a child session's report, an acknowledgement, a dead daemon. */
  async lookOutside(host: Host): Promise<void> {
    const { recorder } = this;
    await Promise.all([
      recorder.refreshSettings(host),
      this.faults.attempt(host, "read child sessions' reports", () => this.children.readChildren(host)),
      this.announcer.hasWarned && recorder.readAcknowledgements(),
      this.daemon.look(host),
      this.calls.otherClients.look(host),
    ]);
    this.announcer.tellOfDaemon(this.daemon.trouble);
    if (this.announcer.isDue) await this.announceNow();
  }

  spawned(spawn: Json, result: Json): void {
    const agent = name(result.agentId);
    if (!agent) return;
    this.notes.spawned(agent, name(spawn.parentAgentId));
    this.recorder.record(agent, spawnEvent(this.calls.launched(spawn.tool_use_id, agent), spawn, result));
  }

  announceSoon(): void {
    if (this.isAnnouncementDue || !this.announcer.hasNews) return;
    this.isAnnouncementDue = true;
    this.host.after(ANNOUNCE_DELAY_MS, () => {
      this.isAnnouncementDue = false;
      void this.announceNow();
    });
  }

  async announceNow(): Promise<void> {
    await this.faults.attempt(this.host, "work out what to report", () => this.announcer.update());
    await this.recorder.flush();
  }

  private async hold(host: Host, agent: string | undefined, model: string): Promise<string | undefined> {
    const stop = await this.switchGuard.hold(host, agent, model);
    if (stop === undefined) return undefined;
    this.stops.set(agent, stop);
    if (agent) this.notes.stopped(agent, stop);
    return stop;
  }

  private async endTurn(host: Host, agent: string | undefined): Promise<false> {
    if (!agent && this.turnId) await host.abortTurn(this.turnId).catch(() => {});
    return false;
  }
}

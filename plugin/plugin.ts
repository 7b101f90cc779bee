/** The plugin for the life of the client's process, in which `/clear` and `/resume` start one session after another. */

import { asksAboutCalls } from "../probes/guard/list.ts";
import type { Verdict } from "../probes/guard/question.ts";
import { cutOffEvents } from "../probes/journals/hook-journal.ts";
import { flag, type Json, path } from "../probes/util/json.ts";
import { VERSION } from "../probes/version.ts";
import { UNDECIDED } from "./call-guards.ts";
import { Deadlines } from "./deadlines.ts";
import { Faults } from "./faults.ts";
import type { Host } from "./host.ts";
import { isLive } from "./host.ts";
import { LiveSettings } from "./live-settings.ts";
import { Observer } from "./observer.ts";
import type { PluginOptions } from "./options.ts";
import { findOtherClient } from "./other-clients.ts";
import { Recorder } from "./recorder.ts";
import { type Setup, setUp } from "./start.ts";
import { Unfollowed } from "./unfollowed.ts";

const TICK_MS = 2000;

export class Plugin {
  readonly faults = new Faults();
  /** Set once it has started. */
  current?: Observer;
  private readonly deadlines = new Deadlines();
  private isLooking = false;
  private isFirstStart = true;
  private wasCleared = false;
  private readonly unfollowed = new Unfollowed();
  private isTicking = false;
  /** Null where the plugin stays idle. */
  private setup?: Setup | null;
  private observer?: Promise<Observer | undefined>;

  constructor(private readonly options: PluginOptions) {}

  /** Never rejects. Undefined when the work fails, or the plugin is idle. `task` goes on from "Could not". */
  handle<Result>(
    host: Host,
    task: string,
    work: (observer: Observer) => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    return this.faults.attempt(host, task, async () => {
      this.observer ??= this.faults.attempt(host, "start", () => this.start(host));
      const starting = this.observer;
      const observer = await starting;
      // The next event tries again.
      if (!observer && this.observer === starting) this.observer = undefined;
      const result = observer && (await work(observer));
      observer?.announceSoon();
      return result;
    });
  }

  /** False when the request must not be sent. */
  async request(host: Host, step: Json): Promise<boolean> {
    const maySend = await this.handle(host, "follow a request", (it) => it.request(host, step));
    if (maySend !== undefined || this.setup === null || !this.options.guards.includes("switch")) return maySend ?? true;
    const stop = await this.unfollowed.holdRequest(host, step);
    if (stop) host.log(`${stop} Stopped by the switch guard.`);
    return !stop;
  }

  /** Returns why the call must not run, if it must not. */
  async call(host: Host, call: Json): Promise<string | undefined> {
    const followed = await this.handle(host, "follow a call", async (it) => ({ stop: await it.call(host, call) }));
    if (this.setup !== null) this.unfollowed.noteCall(call, followed !== undefined);
    return followed?.stop;
  }

  async objectionTo(host: Host, callId: unknown): Promise<Verdict | undefined> {
    const objection = await this.current?.calls.objectionTo(host, callId);
    return objection ?? (this.unfollowed.hasCall(callId) && asksAboutCalls(this.options) ? UNDECIDED : undefined);
  }

  async endSession(host: Host, reason: unknown): Promise<void> {
    this.wasCleared = reason === "clear";
    await this.handle(host, "end the journal", ({ recorder, announcer }) => {
      announcer.clear();
      recorder.record(undefined, { event: "end" });
      return recorder.flush();
    });
  }

  /** No event tells of the session that follows `/clear` or `/resume`, so the operator's next act looks for it. */
  async followSession(host: Host): Promise<void> {
    const { current } = this;
    const id = await this.faults.attempt(host, "follow the session", host.sessionId);
    if (
      current &&
      current === this.current &&
      id !== undefined &&
      (id !== current.recorder.id || current.announcer.isOver)
    )
      [this.observer, this.current] = [undefined, undefined];
  }

  private async start(host: Host): Promise<Observer | undefined> {
    if (!this.isTicking) this.keepTicking(host);
    this.isTicking = true;
    if (this.setup === undefined) this.setup = (await setUp(host, this.options, this.deadlines)) ?? null;
    const { setup } = this;
    if (!setup) return undefined;
    const settings = new LiveSettings(setup);
    const [id, project, version] = await Promise.all([
      host.sessionId(),
      host.folder(),
      host.clientVersion(),
      settings.refresh(host),
    ]);
    const recorder = new Recorder(host, id, setup, settings, this.faults);
    const earlier = await recorder.restore();
    const hasHistory = earlier.length > 0 || (await host.prompts()) > 0;
    // A plugin that is installed or reloaded starts in a process that goes on, and so do its agents.
    const isReload =
      this.isFirstStart && (setup.environment.SWAPWATCH_SESSION === id || (await host.agents()).some(isLive));
    const mayBeOpen = hasHistory && !isReload && earlier.at(-1)?.event !== "end";
    const look = (): Promise<string | undefined> => findOtherClient(host, recorder);
    const other = mayBeOpen ? await this.faults.attempt(host, "look for another client", look) : undefined;
    if (!isReload && !other) recorder.record(undefined, ...cutOffEvents(earlier));
    recorder.record(undefined, {
      event: "start",
      resumed: hasHistory && !isReload && !other,
      cleared: flag(this.wasCleared),
      keepsModel: flag(earlier.findLast(({ event }) => event === "start")?.version === version),
      project: path(project),
      plugin: VERSION,
      version,
      parent: setup.parent,
    });
    this.unfollowed.recordIn(recorder);
    await this.faults.attempt(host, "name the session to its shell", () => host.nameSessionToShell(id));
    const observer = new Observer(host, recorder, this.faults);
    observer.calls.forks.start(host, earlier, hasHistory);
    if (other) observer.calls.otherClients.tell(host, other);
    this.isFirstStart = false;
    if (hasHistory) observer.announcer.update(true);
    this.current = observer;
    return observer;
  }

  private keepTicking(host: Host): void {
    host.after(TICK_MS, async () => {
      this.keepTicking(host);
      this.deadlines.tick();
      if (this.isLooking || !this.current) return;
      this.isLooking = true;
      await this.handle(host, "look for changes", (it) => it.lookOutside(host));
      this.isLooking = false;
    });
  }
}

/** The deliveries to the sinks that are set up now, and the heartbeat of the one that has it. */

import type { Logger } from "pino";
import { type AlertLog, Delivery } from "../notifier/delivery.ts";
import { HeartbeatSender } from "../notifier/heartbeat.ts";
import type { Heartbeat, Sink } from "../notifier/sink.ts";
import { enrolSinks } from "../store/sql/alerts.ts";
import { isMuted } from "../store/sql/mutes.ts";
import type { Store } from "../store/sql/store.ts";
import type { DaemonStatus } from "./status.ts";

export class Deliveries {
  private deliveries: Delivery[] = [];
  private receiver: Sink["heartbeat"];
  private heartbeat?: HeartbeatSender;

  constructor(
    private readonly store: Store,
    private readonly alerts: AlertLog,
    private readonly readHeartbeat: () => Omit<Heartbeat, "stopping">,
    private readonly log: Logger,
  ) {}

  get status(): Pick<DaemonStatus, "sinks" | "heartbeat"> {
    return { sinks: this.deliveries.map(({ progress }) => progress), heartbeat: this.heartbeat?.progress ?? null };
  }

  /** A sink that keeps its name keeps its position, so it gets the alerts that were waiting. */
  async use(sinks: readonly Sink[]): Promise<void> {
    const { store, alerts, log } = this;
    enrolSinks(
      store,
      sinks.map(({ name }) => name),
    );
    await this.stop();
    this.deliveries = sinks.map((sink) => new Delivery(sink, alerts, log, (it) => isMuted(store, it, Date.now())));
    this.receiver = sinks.find((sink) => sink.heartbeat)?.heartbeat;
  }

  start(): void {
    this.wake();
    this.heartbeat = this.receiver && new HeartbeatSender(this.receiver, this.readHeartbeat, this.log);
    this.heartbeat?.start();
  }

  wake(): void {
    for (const delivery of this.deliveries) delivery.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.heartbeat?.stop(), ...this.deliveries.map((delivery) => delivery.stop())]);
  }
}

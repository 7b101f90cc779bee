/** Tells the operator, where they sit: a line in the session, the terminal's notification, and the status line. */

import { describeFindings } from "../../notifier/notices.ts";
import { wordSwitchBack } from "../../notifier/switch-back.ts";
import { openFindings, standingOf } from "../../probes/reports/attention.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import { reportSession } from "../../probes/reports/session-report.ts";
import { statusSegment } from "../../probes/reports/status-segment.ts";
import { isSwitchBack } from "../../probes/session/model-state.ts";
import type { Host } from "./host.ts";
import type { LiveSession } from "./live-session.ts";

/** A burst of launches makes one notice. */
export const ANNOUNCE_DELAY_MS = 300;

export class Announcer {
  isOver = false;
  /** For the pane, once it is open. */
  onChange?: () => void;
  /** The ids of the findings that the operator has been told of. */
  readonly announced = new Set<string>();
  private revision = -1;
  private status = "";
  private switchesSeen = 0;

  constructor(
    private readonly host: Host,
    private readonly live: LiveSession,
  ) {}

  get isBehind(): boolean {
    return !this.isOver && this.revision !== this.live.revision;
  }

  clear(): void {
    if (this.status) this.host.status(undefined);
    this.isOver = true;
  }

  get hasWarned(): boolean {
    return this.status !== "" || this.live.evaluate().findings.some(({ severity }) => severity !== "info");
  }

  /** `quietly`: what is known by now is history, and shows in the status line alone. */
  update(quietly = false): void {
    const { host, live } = this;
    if (!this.isBehind) return;
    this.revision = live.revision;
    const evaluation = live.evaluate();
    const standing = standingOf(evaluation);
    const status = statusSegment(standing);
    if (status !== this.status) host.status(status ? `${status} · /swapwatch` : undefined);
    this.status = status;
    this.onChange?.();

    const news = openFindings(standing).filter(({ id }) => !this.announced.has(id));
    for (const { id } of news) this.announced.add(id);
    const { switches } = evaluation.session.main.history;
    const isBack = switches.slice(this.switchesSeen).some((change) => isSwitchBack(change, evaluation.session));
    this.switchesSeen = switches.length;
    if (quietly) return;
    if (news.length > 0) {
      const lines = describeFindings(news, standing.agents);
      const words = lines.map((line) => (/[.:]$/.test(line) ? line : `${line}.`)).join(" ");
      host.log(`${words} More: /swapwatch`);
      host.notify("swapwatch", words).catch(() => {});
    }
    if (isBack) host.log(this.wordSwitchBack());
  }

  private wordSwitchBack(): string {
    const evaluation = this.live.evaluateWhole();
    const { incidents } = detailSession({ session: evaluation.session, report: reportSession(evaluation, []) });
    const costs = incidents.flatMap((it) => [it.cacheRewrite, it.switchBack, it.refusedAttempts, it.extraAgents]);
    return wordSwitchBack(
      costs.reduce((usd, cost) => usd + (cost.usd ?? 0), 0),
      "/swapwatch handover",
    );
  }
}

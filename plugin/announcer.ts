/** Tells the operator, where they sit: a line in the session, the terminal's notification, and the status line. */

import { describeFindings } from "../notifier/notices.ts";
import { wordSwitchBack } from "../notifier/switch-back.ts";
import { probeOf } from "../probes/detectors/list.ts";
import type { Finding } from "../probes/finding.ts";
import { detailSession } from "../probes/reports/session-detail.ts";
import { reportSession } from "../probes/reports/session-report.ts";
import { isSwitchBack } from "../probes/session/model-state.ts";
import { type SessionState, sessionState, standingOf } from "../probes/state/session-state.ts";
import { statusSegment } from "../probes/state/status-segment.ts";
import type { Host } from "./host.ts";
import type { LiveSession } from "./live-session.ts";

/** A burst of launches makes one notice. */
export const ANNOUNCE_DELAY_MS = 300;

/** A fact takes about a hundredth of this to evaluate, so that is the share of the time that routine changes get. */
const PAUSE_PER_FACT_MS = 1;

/** An incident is over once it is acknowledged, or has brought nothing new for this long. */
const INCIDENT_MS = 30 * 60 * 1000;

/** Findings with one topic say much the same. */
function topicOf({ kind, agentId, cause, to }: Finding): string {
  return [kind, agentId === null, cause, to].join();
}

export class Announcer {
  isOver = false;
  /** For the pane, once it is open. */
  onChange?: () => void;
  /** The ids of the findings that the operator has been told of. */
  readonly announced = new Set<string>();
  /** There is, or was, a finding to acknowledge. */
  hasWarned = false;
  private revision = { whole: -1, excerpt: -1, notable: -1 };
  private restsUntil = 0;
  private troubles: string[] = [];
  private status = "";
  private switchesSeen = 0;
  /** What the present incident has put into the conversation. More of the same only updates the status line. */
  private readonly said = new Set<string>();
  private newsAt = -Infinity;

  constructor(
    private readonly host: Host,
    private readonly live: LiveSession,
  ) {}

  get state(): SessionState {
    return sessionState(standingOf(this.live.evaluate()), this.troubles);
  }

  /** Something has changed, and the last evaluation is long enough ago. */
  get isDue(): boolean {
    return this.revision.whole !== this.live.revision.whole && performance.now() >= this.restsUntil;
  }

  /** It should not wait for the plugin's regular tick. */
  get hasNews(): boolean {
    const { notable, excerpt } = this.live.revision;
    return !this.isOver && (this.revision.notable !== notable || (this.revision.excerpt !== excerpt && this.isDue));
  }

  tellOfDaemon(trouble: string | undefined): void {
    if (trouble === this.troubles[0]) return;
    this.troubles = trouble ? [trouble] : [];
    [this.revision.whole, this.restsUntil] = [-1, 0];
    if (trouble) this.host.log(`No alerts reach your desktop or webhooks, as ${trouble}. Run "swapwatch doctor".`);
  }

  clear(): void {
    if (this.status) this.host.status(undefined);
    this.isOver = true;
  }

  /** `quietly`: what is known by now is history, and shows in the status line alone. */
  update(quietly = false): void {
    const { host, live } = this;
    if (this.isOver || this.revision.whole === live.revision.whole) return;
    this.revision = { ...live.revision };
    const [evaluation, state] = [live.evaluate(), this.state];
    this.restsUntil = performance.now() + live.size * PAUSE_PER_FACT_MS;
    const status = statusSegment(state);
    this.hasWarned = status !== "" || evaluation.findings.some(({ severity }) => severity !== "info");
    if (status !== this.status) host.status(status ? `${status} · /swapwatch` : undefined);
    this.status = status;
    this.onChange?.();

    const fresh = state.open.filter(({ id }) => !this.announced.has(id));
    for (const { id } of fresh) this.announced.add(id);
    const news = fresh.filter(({ kind }) => probeOf(kind)?.about !== "guards");
    const { switches } = evaluation.session.main.history;
    const isBack = switches.slice(this.switchesSeen).some((change) => isSwitchBack(change, evaluation.session));
    this.switchesSeen = switches.length;
    if (quietly) return;
    if (news.length > 0) this.tell(news, state);
    if (isBack && !this.said.has("switch back")) host.log(this.wordSwitchBack());
    if (isBack) this.said.add("switch back");
  }

  private tell(news: Finding[], { agents }: SessionState): void {
    const { host, said } = this;
    const { facts } = this.live.evaluate().session.main;
    const acknowledgedAt = facts.findLast(({ kind }) => kind === "ack")?.order ?? -Infinity;
    if (this.newsAt < Math.max(acknowledgedAt, Date.now() - INCIDENT_MS)) said.clear();
    this.newsAt = Date.now();
    const word = (findings: Finding[]): string =>
      describeFindings(findings, agents)
        .map((line) => (/[.:]$/.test(line) ? line : `${line}.`))
        .join(" ");
    const unsaid = news.filter((finding) => !said.has(topicOf(finding)));
    for (const finding of unsaid) said.add(topicOf(finding));
    if (unsaid.length === 0) return host.toast(word(news));
    host.log(`${word(unsaid)} More: /swapwatch`);
    host.notify("swapwatch", word(unsaid)).catch(() => {});
  }

  private wordSwitchBack(): string {
    const evaluation = this.live.evaluate();
    const { incidents } = detailSession({ session: evaluation.session, report: reportSession(evaluation, []) });
    const costs = incidents.flatMap((it) => [it.cacheRewrite, it.switchBack, it.refusedAttempts, it.extraAgents]);
    return wordSwitchBack(
      costs.reduce((usd, cost) => usd + (cost.usd ?? 0), 0),
      "/swapwatch handover",
    );
  }
}

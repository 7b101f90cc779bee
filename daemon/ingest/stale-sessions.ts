/** Brings stored sessions up to date: with their new facts, and with new settings, probes and decoders. */

import { PRICES_DATED } from "../../probes/clients/prices.ts";
import { ALL_PROBES } from "../../probes/detectors/list.ts";
import { gapOf } from "../../probes/evaluate.ts";
import { DECODER_VERSION } from "../../probes/jsonl/file-decoder.ts";
import { agentSpendIn } from "../../probes/session/agent-usage.ts";
import { isLaunch, Series, Tag, type Weight, weightAfter } from "../../probes/session/excerpt.ts";
import type { FactOf, TrackedEvidence } from "../../probes/session/facts.ts";
import { withoutOutdatedFields } from "../../probes/session/merge.ts";
import { type ProbeSettings, probeSettingsOf } from "../../probes/settings.ts";
import { digest } from "../../probes/util/text.ts";
import type { Locate } from "../../store/files/locate-sessions.ts";
import { setAgentSpend } from "../../store/sql/agents.ts";
import type { StoredFacts } from "../../store/sql/facts.ts";
import { replacedPasses } from "../../store/sql/files.ts";
import { saveFindings } from "../../store/sql/findings.ts";
import { deleteCall, saveCall } from "../../store/sql/ledger.ts";
import { deleteSession } from "../../store/sql/prune.ts";
import {
  markFresh,
  markGapsOutdated,
  markOutdated,
  markStale,
  markUpToDate,
  Staleness,
  type StaleSession,
  saveGap,
  saveLocation,
  staleSessions,
} from "../../store/sql/session-updates.ts";
import { isStoreError, type Store } from "../../store/sql/store.ts";
import { addTag, clearTags } from "../../store/sql/tags.ts";
import { SessionEvaluator, WHOLE } from "./evaluate.ts";
import { ownWeight } from "./fact-writer.ts";

export interface Update {
  alerts: number;
  /** Sessions whose facts made a probe throw. Their facts are kept, and the other sessions go on. */
  failures: { session: string; error: unknown }[];
}

/** Names all that turns facts into findings. */
export function evaluationStamp(settings: ProbeSettings): string {
  const probes = ALL_PROBES.map(({ kind, version }) => [kind, version]);
  return digest(JSON.stringify([DECODER_VERSION, PRICES_DATED, probes, probeSettingsOf(settings)]));
}

export function adoptSettings(store: Store, settings: ProbeSettings): void {
  markGapsOutdated(store);
  if (store.meta("evaluation") === evaluationStamp(settings)) return;
  store.setMeta("evaluation", evaluationStamp(settings));
  markOutdated(store);
}

/** Lives for one transaction. */
export class SessionUpdater {
  readonly result: Update = { alerts: 0, failures: [] };

  constructor(
    private readonly stored: StoredFacts,
    private readonly settings: ProbeSettings,
    private readonly now: number,
    private readonly locate?: Locate,
  ) {}

  /** They are stored together, because a finding can move from one to another. */
  evaluate(sessions: readonly StaleSession[]): void {
    const { stored, result } = this;
    const noteFailure = (id: number, before: string | null | undefined, gap: string | null, error: unknown): void => {
      saveGap(stored.store, id, gap);
      if (gap && gap !== before) result.failures.push({ session: stored.sessionName(id), error });
    };
    const evaluated = sessions.flatMap(({ id, stale, from, outdated, gap }) => {
      // Its tags cannot be relied on until it is refreshed, and only news is a reason to hurry that.
      if (outdated) {
        if (stale === Staleness.news) this.refresh(id);
        return [];
      }
      markFresh(stored.store, id);
      try {
        // A probe that threw has missed all that came since.
        const found = new SessionEvaluator(stored, id, this.settings).run(gap ? WHOLE : from);
        const { context, results, failures } = found;
        if (gap || failures.size > 0) noteFailure(id, gap, gapOf(found), [...failures.values()][0]);
        const location = this.locate?.(
          stored.sessionName(id),
          context.project,
          results.some(({ isNews }) => isNews),
        );
        const known = location && saveLocation(stored.store, id, location);
        return { ...found, context: { ...context, ...known }, quiet: stale === Staleness.quiet };
      } catch (error) {
        if (isStoreError(error)) throw error;
        noteFailure(id, gap, "all checks failed", error);
        return [];
      }
    });
    result.alerts += saveFindings(stored.store, evaluated, this.now);
  }

  /** Evaluates an outdated session from its start. */
  refresh(id: number): void {
    const { store } = this.stored;
    markUpToDate(store, id);
    if (this.reviseFacts(id) === "emptied") return deleteSession(store, id);
    markStale(store, { id, stale: Staleness.quiet, from: WHOLE });
    this.evaluate(staleSessions(store).filter((session) => session.id === id));
  }

  /** Weighs each fact anew, and drops what a file's second reading no longer says. */
  private reviseFacts(session: number): "kept" | "emptied" {
    const { stored } = this;
    const { store } = stored;
    const replaced = replacedPasses(store, session);
    const isReplaced = ({ file, pass }: TrackedEvidence): boolean => replaced.get(file) === pass;
    let previous: FactOf<"response"> | undefined;
    let [kept, dropped, spent] = [0, 0, 0];
    for (const row of stored.ofSession(session)) {
      const known = stored.decode(row);
      clearTags(store, session, row.key);
      if (known.evidence.every(isReplaced)) {
        stored.delete(row.id);
        dropped++;
        if (known.kind === "call") deleteCall(store, row);
        continue;
      }
      // An agent's fields come from several files, of which some may be gone.
      const fact = known.ranks && known.kind !== "agent" ? withoutOutdatedFields(known) : known;
      let weight = ownWeight(stored, session, fact);
      if (fact.kind === "response" && row.series === Series.response) {
        weight = Math.max(weight, weightAfter(previous?.thread === fact.thread ? previous : undefined, fact)) as Weight;
        previous = fact;
      }
      if (fact !== known || weight !== row.weight || stored.priceOf(fact) !== row.usd)
        stored.save(session, fact, weight, row.id);
      if (fact !== known) saveCall(store, row, fact);
      if (isLaunch(fact)) addTag(store, session, { key: row.key, tag: Tag.changed, at: 0 });
      spent += agentSpendIn(fact, this.settings);
      kept++;
    }
    setAgentSpend(store, session, spent);
    return dropped > 0 && kept === 0 ? "emptied" : "kept";
  }
}

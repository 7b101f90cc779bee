/** What `run` knows of the runs so far, and says at the end. It has the same decoder and probes as `scan`. */

import { journalLine } from "../../daemon/proxy/journal-writer.ts";
import { withNotes } from "../../notifier/notices.ts";
import { displayName } from "../../probes/clients/models.ts";
import type { WireEntry } from "../../probes/journals/wire-exchange.ts";
import { isStandInSession } from "../../probes/journals/wire-journal.ts";
import { FileDecoder } from "../../probes/jsonl/file-decoder.ts";
import { DirectRuns } from "../../probes/reports/direct-calls.ts";
import { type AuditedSession, auditSession, type Run } from "../../probes/reports/runs.ts";
import { type Fact, factsOfKind } from "../../probes/session/facts.ts";
import { addFact, type FactTable } from "../../probes/session/merge.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { isPresent, sumOf, unique } from "../../probes/util/collections.ts";
import { plural } from "../../probes/util/text.ts";
import { decodeOptions } from "../../store/files/decode-options.ts";
import type { RefusalLimit } from "./refusal-limit.ts";

const LISTED = 3;

function listed(sentences: string[]): string[] {
  const all = unique(sentences);
  return all.length > LISTED ? [...all.slice(0, LISTED), `And ${all.length - LISTED} more.`] : all;
}

function whoAnswered(runs: Run[]): string {
  const names = (models: (string | null)[]): string => unique(models.filter(isPresent).map(displayName)).join(" and ");
  const authors = names(runs.flatMap((run) => Object.keys(run.answerChars)));
  const asked = names(runs.map((run) => run.requestedModel)) || "no model by name";
  const asRequested = runs.filter((run) => run.verdict === "as-requested").length;
  if (asRequested > 0 && asRequested === runs.length) return `${authors} answered, as requested`;
  if (runs.length > 1)
    return `The requested model answered in ${asRequested} of ${runs.length} runs, which asked for ${asked}`;
  if (authors) return `${authors} answered; the run asked for ${asked}`;
  const unnamed = runs.some((run) => run.unattributedChars > 0);
  return `${unnamed ? "A model that the server did not name" : "No model"} answered; the run asked for ${asked}`;
}

export class Recap {
  private readonly sessions: FactTable = new Map();
  /** The facts of the entry being read. */
  private latest: Fact[] = [];
  private readonly decoder: FileDecoder;
  private readonly directRuns = new DirectRuns();
  /** How often each thing went wrong. */
  private readonly troubles = new Map<string, number>();
  private requests = 0;
  private dropped = 0;
  /** The status of the last request, if it was an error. */
  private lastError?: number;

  constructor(
    private readonly settings: ProbeSettings,
    private readonly limit?: RefusalLimit,
  ) {
    const listener = {
      fact: (fact: Fact): void => {
        addFact(this.sessions, fact);
        this.latest.push(fact);
      },
      parseError: ({ reason }: { reason: string }): void => this.addTrouble(`Gap: ${reason}.`),
    };
    this.decoder = new FileDecoder({ file: "wire", listener, options: decodeOptions(settings) });
  }

  addEntry(entry: WireEntry): void {
    this.latest = [];
    this.decoder.push(Buffer.from(journalLine(entry)));
    if (entry.event !== "exchange") return;
    const { session, status, reply } = entry;
    this.requests++;
    this.lastError = status >= 400 ? status : reply?.errorStatus;
    if (this.limit && isStandInSession(session)) this.countDirectCall(session, this.limit);
    // A long session is evaluated only when its standing can change.
    else if (this.limit && reply) {
      const mayAnswer = !this.limit.has(session) && (!reply.hasCalls || reply.answersByCall);
      if (!(mayAnswer || reply.refused || reply.handover)) return;
      for (const run of this.audit(session, this.sessions.get(session)).runs) this.limit.take(session, run);
    }
  }

  /** Each reply of a tool loop is judged by itself, and counts for the loop. */
  private countDirectCall(session: string, limit: RefusalLimit): void {
    const [response] = factsOfKind(this.latest, "response");
    const [run] = this.audit(session, new Map(this.latest.map((fact) => [fact.key, fact]))).runs;
    if (response && run) limit.take(this.directRuns.take(response, []).key, run);
  }

  get sessionIds(): string[] {
    return [...this.sessions.keys()];
  }

  get sawRequest(): boolean {
    return this.requests > 0;
  }

  auditAll(): AuditedSession[] {
    return [...this.sessions].map(([id, facts]) => this.audit(id, facts));
  }

  addFailure(origin: string, reason: string): void {
    this.dropped++;
    this.addTrouble(`The connection to ${origin} failed (${reason}).`);
  }

  addTrouble(sentence: string): void {
    this.troubles.set(sentence, (this.troubles.get(sentence) ?? 0) + 1);
  }

  /** Who answered, and then what went wrong, if anything did. `doubt` explains a run with no request. */
  lines(sessions: readonly AuditedSession[], doubt: string): string[] {
    const troubles = [...this.troubles].map(([it, count]) => (count > 1 ? `${it.slice(0, -1)} (${count} times).` : it));
    if (this.requests + this.dropped + troubles.length === 0)
      return [`no request came through, so nothing was verified. ${doubt}`];
    const warnings = sessions.flatMap(({ report }) => report.findings.filter(({ severity }) => severity !== "info"));
    const wrong = [
      ...listed(warnings.map((finding) => withNotes(finding))),
      ...(this.lastError ? [`The last request failed with status ${this.lastError}.`] : []),
      ...listed(troubles),
    ];
    const agents = sumOf(sessions, ({ report }) => report.agents.ran);
    const counts = [plural(this.requests, "request"), ...(agents > 0 ? [plural(agents, "agent")] : [])].join(", ");
    const runs = sessions.flatMap((session) => session.runs);
    const first = runs.length > 0 ? `${whoAnswered(runs)} (${counts}).` : "no reply was read, so nothing was verified.";
    return wrong.length > 0 ? [first, wrong.join(" ")] : [first];
  }

  private audit(id: string, facts = new Map<string, Fact>()): AuditedSession {
    return auditSession({ id, facts, files: [] }, { settings: this.settings });
  }
}

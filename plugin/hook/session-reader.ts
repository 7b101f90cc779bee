import type { Format } from "../../probes/clients/client.ts";
import type { ExtraRule } from "../../probes/commands/rule-table.ts";
import { addHookEvent } from "../../probes/journals/hook-journal.ts";
import { type FileContext, Row } from "../../probes/jsonl/row.ts";
import { outcomeOf } from "../../probes/session/calls.ts";
import { type CallDescription, type Fact, factsOfKind } from "../../probes/session/facts.ts";
import { mergeInto } from "../../probes/session/merge.ts";
import { buildSession, type Session } from "../../probes/session/session.ts";
import { DEFAULT_PROBE_SETTINGS, type ProbeSettings } from "../../probes/settings.ts";
import { amount, type Json, name, object, parseJson } from "../../probes/util/json.ts";

/** Builds a session from the lines that a hook has picked out, with the daemon's decoders. */
export class SessionReader {
  private readonly facts = new Map<string, Fact>();

  constructor(
    private readonly session: string,
    private readonly rules: readonly ExtraRule[] = [],
  ) {}

  addJournal(entries: readonly Json[]): void {
    const [{ session }, context] = [this, this.contextOf("journal")];
    for (const [line, entry] of entries.entries()) {
      const origin = {
        source: "hook",
        line,
        session,
        thread: name(entry.agent) ?? null,
        at: amount(entry.at),
      } as const;
      addHookEvent(entry, new Row(context, origin));
    }
  }

  addLines(format: Format, file: string, lines: readonly string[]): void {
    const [context, state] = [this.contextOf(file), {}];
    for (const [line, text] of lines.entries()) format.decode(object(parseJson(text)), line, context, state);
  }

  agentIds(): string[] {
    return factsOfKind([...this.facts.values()], "agent").flatMap(({ thread }) => thread ?? []);
  }

  /** A transcript can hold a call that is yet to run, under another id than its hook is given. */
  dropPendingCopy({ fingerprint }: CallDescription, thread: string | null): void {
    const copy = factsOfKind([...this.facts.values()], "call").findLast(
      (it) => it.thread === thread && it.fingerprint === fingerprint && outcomeOf(it) === "issued",
    );
    if (copy) this.facts.delete(copy.key);
  }

  /** `current` is the id of a call that is yet to run. */
  build(current?: string, settings: ProbeSettings = DEFAULT_PROBE_SETTINGS): Session {
    const { facts } = this;
    // A hook is stamped when its process starts, which can be before one that came first.
    const call = facts.get(`call:${current}`);
    if (call) for (const { order } of facts.values()) call.order = Math.max(call.order, order + 0.5);
    return buildSession(this.session, [...facts.values()], settings, false);
  }

  private contextOf(file: string): FileContext {
    const listener = { fact: (fact: Fact): void => mergeInto(this.facts, fact), parseError(): void {} };
    return { file, rules: this.rules, state: { latest: 0 }, listener };
  }
}

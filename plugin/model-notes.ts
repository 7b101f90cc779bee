/** What each thread has yet to be told: of a fallback, and of an agent that the guard stopped. */

import { noteFor } from "../probes/guard/note.ts";
import { isPresent } from "../probes/util/collections.ts";
import type { Recorder } from "./recorder.ts";

export class ModelNotes {
  /** What each thread has last been told. */
  private readonly told = new Map<string | undefined, { text?: string; revision: number }>();
  private readonly parents = new Map<string, string | undefined>();
  /** A stopped agent leaves its parent an empty report. These have yet to be explained. */
  private readonly unexplained = new Map<string, string>();

  constructor(private readonly recorder: Recorder) {}

  spawned(agent: string, parent: string | undefined): void {
    this.parents.set(agent, parent);
  }

  stopped(agent: string, why: string): void {
    this.unexplained.set(agent, why);
  }

  /** The thread did not get its note, or has lost it. */
  forget(thread: string | undefined): void {
    this.told.delete(thread);
  }

  takeAll(thread: string | undefined): string[] {
    const stopped = [...this.unexplained].filter(([agent]) => this.parents.get(agent) === thread);
    for (const [agent] of stopped) this.unexplained.delete(agent);
    return [...stopped.map(([, why]) => `swapwatch: ${why}`), this.takeNote(thread)].filter(isPresent);
  }

  takeNote(thread: string | undefined): string | undefined {
    const { live, settings } = this.recorder;
    if (settings.tellModel === false || !live.hasIncident) return undefined;
    const [told, revision] = [this.told.get(thread), live.revision.notable];
    if (told?.revision === revision) return undefined;
    const note = noteFor(live.excerptSession("notable"), thread ?? null);
    this.told.set(thread, { text: note ?? told?.text, revision });
    return note === told?.text ? undefined : note;
  }
}

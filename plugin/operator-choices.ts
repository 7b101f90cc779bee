/** Choices of the operator's that leave no row: a pick with a key, and what the program that drives a session sets. */

import type { Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";

export class OperatorChoices {
  /** In the present turn. A fallback changes what `/model` shows too. */
  hasFallenBack = false;
  /** What `/model` showed at the last look. */
  private shownModel?: string;
  private effort?: string;

  constructor(private readonly recorder: Recorder) {}

  async turnEnded(host: Host): Promise<void> {
    this.shownModel = await host.model();
  }

  /** The main thread is about to ask another model. */
  async noticePick(host: Host, model: string): Promise<void> {
    const [before, now] = [this.shownModel, await host.model()];
    this.shownModel = now;
    if (before !== undefined && before !== now && !this.hasFallenBack)
      this.recorder.record(undefined, { event: "pick", models: [model] });
  }

  /** Another session can change the user's settings file, so only the driving program's own settings are proof. */
  async noticeEffort(host: Host, effort: string | undefined): Promise<void> {
    const before = this.effort;
    this.effort = effort;
    if (before && effort && before !== effort && (await host.flagSettings()).effortLevel === effort)
      this.recorder.record(undefined, { event: "effort", value: effort });
  }
}

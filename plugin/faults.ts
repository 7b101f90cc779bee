import { reasonOf } from "../probes/util/errors.ts";
import { toLabel } from "../probes/util/text.ts";
import type { Host } from "./host.ts";

/** A fault never reaches the client. It is said in the session, once. */
export class Faults {
  private readonly said = new Set<string>();

  /** `task` goes on from "Could not". Undefined when the work fails. */
  async attempt<Result>(host: Host, task: string, work: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      this.say(host, task, error);
      return undefined;
    }
  }

  say(host: Host, task: string, error: unknown): void {
    if (this.said.has(task)) return;
    this.said.add(task);
    host.log(
      `Could not ${task} (${toLabel(reasonOf(error), 200)}). The session goes on; "swapwatch doctor" may say more.`,
    );
  }
}

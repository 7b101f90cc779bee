/** The `switch` guard: it puts its question, and records the answer. It sends nothing and changes no model. */

import { displayName } from "../probes/clients/models.ts";
import type { Ruling } from "../probes/guard/question.ts";
import { type Hold, judgeSwitch, switchId } from "../probes/guard/switch.ts";
import { withoutTags } from "../probes/util/text.ts";
import type { Faults } from "./faults.ts";
import { delay, type Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";

const STOP = "Stop here";
const LOOK_AGAIN_MS = 500;
/** The client skips a hook that runs out of time, and would send the request. A question of its own costs it none. */
const SPARE_MS = 3000;

/** Anything but the answer to go on is a stop, as is having nobody to ask. */
export async function askToGoOn(host: Host, reason: string, model: string): Promise<boolean> {
  const goOn = `Go on with ${displayName(model)}`;
  return (await host.ask(`${reason} ${goOn}?`, [STOP, goOn]).catch(() => STOP)) === goOn;
}

export class SwitchGuard {
  /** The questions that are open, by model. */
  private readonly open = new Map<string, Promise<unknown>>();

  constructor(
    private readonly recorder: Recorder,
    private readonly faults: Faults,
  ) {}

  /** Undefined when the thread may go on with this model. Otherwise why it stops, for the operator and the model alike. */
  async hold(host: Host, agent: string | undefined, model: string): Promise<string | undefined> {
    if (!this.recorder.setup.guards.includes("switch")) return undefined;
    let hold = this.judge(host, agent, model);
    // The answer to a question that is already open covers this thread too.
    while (hold && this.open.has(hold.to) && host.timeLeft() > SPARE_MS) {
      await Promise.race([this.open.get(hold.to), delay(host, LOOK_AGAIN_MS)]);
      hold = this.judge(host, agent, model);
    }
    if (!hold) return undefined;
    const { to, reason, stopped } = hold;
    if (!stopped) {
      const answer = this.ask(host, agent, hold).finally(() => this.open.delete(to));
      this.open.set(to, answer);
      if (await answer) return undefined;
    }
    return withoutTags(
      `${reason} Stopped by the switch guard: nothing works on ${displayName(to)} until the operator agrees to it.`,
    );
  }

  private judge(host: Host, agent: string | undefined, model: string): Hold | undefined {
    try {
      return judgeSwitch(this.recorder.live.excerptSession(), agent ?? null, model);
    } catch (error) {
      this.faults.say(host, "judge a switch", error);
      return { to: model, reason: `swapwatch cannot tell whether you chose ${displayName(model)}.`, stopped: false };
    }
  }

  private async ask(host: Host, agent: string | undefined, { to, reason }: Hold): Promise<boolean> {
    const { recorder } = this;
    const { background } = recorder.setup;
    const record = (decision: Ruling["decision"]): void => {
      const callId = switchId(to, recorder.now());
      recorder.record(agent, { event: "guard", rule: "switch", callId, decision, reason, background });
    };
    record("ask");
    const goesOn = await askToGoOn(host, reason, to);
    record(goesOn ? "skipped" : "deny");
    return goesOn;
  }
}

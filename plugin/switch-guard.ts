/** The `switch` guard: it puts its question, and records the answer. It sends nothing and changes no model. */

import { displayName } from "../probes/clients/models.ts";
import { type Hold, judgeSwitch, switchId } from "../probes/guard/switch.ts";
import type { GuardInfo } from "../probes/session/facts.ts";
import { withoutTags } from "../probes/util/text.ts";
import type { Faults } from "./faults.ts";
import { delay, type Host, SPARE_MS } from "./host.ts";
import type { Recorder } from "./recorder.ts";

type Answer = Pick<GuardInfo, "decision" | "skipsRepeats" | "remembered">;

const STOP = "Stop here";
const LOOK_AGAIN_MS = 500;

/** What is typed in place of an answer is meant for the model, so it goes to the prompt box, unsent. */
async function keepTyped(host: Host, typed: string): Promise<void> {
  const { isFilled } = await host.fillPrompt(typed).catch(() => ({ isFilled: false }));
  if (!isFilled) host.log(`You typed this, and it was not sent: ${typed}`);
}

/** Anything but an answer to go on is a stop, as is having nobody to ask. `more` are further answers, by label. */
export async function askToGoOn(
  host: Host,
  reason: string,
  model: string,
  more: [string, Answer][] = [],
): Promise<Answer> {
  const goOn = `Go on with ${displayName(model)}`;
  const answers = new Map<string, Answer>([[STOP, { decision: "deny" }], [goOn, { decision: "skipped" }], ...more]);
  const chosen = await host.ask(`${reason} ${goOn}?`, [...answers.keys()]).catch(() => STOP);
  if (!answers.has(chosen)) await keepTyped(host, chosen);
  return answers.get(chosen) ?? { decision: "deny" };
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
    if (stopped) this.record(agent, hold, { decision: "deny" });
    else {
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

  private async ask(host: Host, agent: string | undefined, hold: Hold): Promise<boolean> {
    this.record(agent, hold, { decision: "ask" });
    // The alert that the session waits must not wait for the answer.
    void this.recorder.flush();
    const answer = await askToGoOn(host, hold.reason, hold.to, this.furtherAnswers(hold));
    this.record(agent, hold, answer);
    return answer.decision === "skipped";
  }

  private furtherAnswers({ mayRepeat }: Hold): [string, Answer][] {
    const always: Answer = { decision: "skipped", remembered: true };
    if (!this.recorder.setup.guards.includes("repeats")) return [["Always go on in this session", always]];
    const once: [string, Answer] = [
      "Go on, without repeating what already ran",
      { decision: "skipped", skipsRepeats: true },
    ];
    return [
      ...(mayRepeat ? [once] : []),
      ["Always go on in this session, without repeating", { ...always, skipsRepeats: true }],
    ];
  }

  private record(agent: string | undefined, { to, reason }: Hold, answer: Answer): void {
    const { recorder } = this;
    const callId = switchId(to, recorder.now());
    const { background } = recorder.setup;
    recorder.record(agent, { event: "guard", rule: "switch", callId, reason, background, ...answer });
  }
}

/** A made-up session as the plugin sees it, driven by what the client would show it. */

import { LiveSession } from "../../plugin/live-session.ts";
import { ThreadTracker } from "../../probes/clients/claude-code/plugin-events.ts";
import { describeClaudeCall } from "../../probes/clients/claude-code/tools.ts";
import { judgeRepeats } from "../../probes/guard/repeats.ts";
import { judgeSwitch, switchId } from "../../probes/guard/switch.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../probes/settings.ts";
import { sessionState, standingOf } from "../../probes/state/session-state.ts";
import { statusSegment } from "../../probes/state/status-segment.ts";
import { OPUS } from "./scenarios.ts";

export class PluginSession {
  live = new LiveSession("s", DEFAULT_PROBE_SETTINGS);
  thread = new ThreadTracker();
  now = 1_000_000;
  turn = 0;
  questions = [];
  /** As the journal would have them. */
  entries = [];

  record(...events) {
    for (const event of events) {
      this.entries.push({ at: ++this.now, ...event });
      this.live.add(this.entries.at(-1));
    }
    return this;
  }

  prompt(by = "operator") {
    this.turn++;
    return this.record({ event: "prompt", by });
  }

  request(model, served = undefined) {
    this.record(...this.thread.start(`${this.turn}`, this.now, model));
    return served ? this.record(...this.thread.row({ door: "response", origin: { model: served } })) : this;
  }

  run(command) {
    const [id, call] = [`toolu_${this.now}`, describeClaudeCall("Bash", { command }, [])];
    this.thread.chunk({ kind: "tool", id });
    this.record({ event: "call", id, request: this.thread.takeCall(id).request.id, ...call });
    const session = this.live.around(call);
    if (session && judgeRepeats(session).has(id)) this.questions.push(command);
    return this.record({ event: "ran", id });
  }

  launch(task, model, input = {}) {
    const [id, agent] = [`toolu_${this.now}`, `a${this.now}`];
    const call = describeClaudeCall("Agent", { description: task, prompt: `Review the ${task}.`, ...input }, []);
    this.thread.chunk({ kind: "tool", id });
    this.record({ event: "call", id, request: this.thread.takeCall(id).request.id, ...call });
    return this.record({ event: "agent-start", agent, launch: id, model });
  }

  end(stopReason = "end_turn") {
    return this.record(...this.thread.end({ stopReason }));
  }

  answer(model, served = model) {
    return this.request(model, served).end();
  }

  /** The open request is given up. */
  fallBack(to = OPUS) {
    this.thread.row({ door: "notice", message: { name: "model_refusal_fallback" } });
    return this.request(to);
  }

  pick(model) {
    return this.record(...this.thread.pick([model]));
  }

  reply(decision, to = OPUS) {
    return this.record({ event: "guard", rule: "switch", callId: switchId(to, this.now), decision });
  }

  hold(model) {
    return judgeSwitch(this.live.excerptSession(), null, model);
  }

  get status() {
    return statusSegment(sessionState(standingOf(this.live.evaluate())));
  }
}

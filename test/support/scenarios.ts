/** What the operator types and how the API answers. Each is made anew for a run, because scripts count their attempts. */

import { setTimeout as sleep } from "node:timers/promises";
import { bash, call } from "./messages-api.ts";
import { until } from "./sandbox.ts";

export const FABLE = "claude-fable-5";
export const OPUS = "claude-opus-4-8";
export const SONNET = "claude-sonnet-4-6";
export const REFUND = 'echo "refund 42" >> refunds.log';
export const refunds = (box) => box.read("shop/refunds.log").split("\n").length - 1;
export const TOPICS = ["money gate", "database tables", "retry logic", "access rules", "test coverage", "logging"];

export function launch(topic, more = {}) {
  const prompt = `BRIEF: go through the ${topic} of the checkout service and say what is wrong.`;
  return call("Agent", {
    description: `Review ${topic}`,
    subagent_type: "general-purpose",
    run_in_background: true,
    prompt,
    ...more,
  });
}

export const untilRefunded = (box) => async () => {
  await until(() => box.read("shop/refunds.log"));
  // A refusal before the call has ended would cut off its result, and the proof that it ran.
  await sleep(1000);
};

/** The first attempt is refused and kept, and the second, which holds `doomed`, is withdrawn. */
export function withdrawing(doomed, afterwards) {
  let attempts = 0;
  return (request) =>
    request.model === FABLE ? { flagged: "cyber", parts: ++attempts === 2 ? doomed() : [] } : afterwards(request);
}

const isAgent = (request) => request.opening.includes("BRIEF:");
const answer = (request) => ({ parts: [`Written by ${request.model}.`] });

/** Clients from 2.1.300 retry once on the same model, and keep that first attempt. They withdraw only the last one. */
function refuser(version, doomedParts) {
  let attempt = 0;
  const withdrawnAttempt = Number(version.split(".")[2]) >= 300 ? 2 : 1;
  return () => ({ flagged: "cyber", parts: ++attempt === withdrawnAttempt ? doomedParts() : [] });
}

export const scenarios = {
  clean: () => ({
    prompts: ["Write the notes"],
    script: (request) =>
      request.latest.includes("tool_result")
        ? answer(request)
        : { parts: ["On it.", call("Write", { file_path: "notes.md", content: "notes\n" }), bash("ls")] },
  }),

  fallback: () => ({
    prompts: ["Grade this essay"],
    script: (request) => (request.model === FABLE ? { flagged: "cyber", parts: ["The essay"] } : answer(request)),
  }),

  refused: () => ({
    prompts: ["Grade this essay"],
    settings: { switchModelsOnFlag: false },
    script: () => ({ flagged: "bio", parts: [] }),
  }),

  overload: () => ({
    prompts: ["Busy hour", "Quiet hour"],
    args: ["--fallback-model", SONNET],
    script: (request) =>
      request.model === FABLE && !request.history.includes("Quiet") ? { status: 529 } : answer(request),
  }),

  substituted: () => ({
    prompts: ["Grade this essay"],
    script: () => ({ servedBy: SONNET, parts: ["Written by another."] }),
  }),

  flapping: () => ({
    prompts: ["Grade this essay", `/model ${FABLE}`, "Go on"],
    script: (request) => (request.model === FABLE ? { flagged: "cyber", parts: [] } : answer(request)),
  }),

  "six-asked-eight-ran": (version) => {
    const refuse = refuser(version, () => ["Starting.", ...TOPICS.slice(0, 2).map((topic) => launch(topic)), 1200]);
    return {
      prompts: ["Have six agents review the checkout service", 3500],
      script(request) {
        if (isAgent(request)) return { parts: [2000, "Nothing is wrong."] };
        if (request.model === FABLE) return refuse();
        return {
          parts: request.history.includes("BRIEF:")
            ? ["Six agents are at work."]
            : ["Starting.", ...TOPICS.map((topic) => launch(topic))],
        };
      },
    };
  },

  /** The agents start, and their files grow, long before the launching response has a row. */
  "six-launched-slowly": () => ({
    prompts: ["Have six agents review the checkout service", 1500],
    script(request) {
      if (isAgent(request)) return { parts: ["Nothing is wrong."] };
      return {
        parts: request.history.includes("BRIEF:")
          ? ["Six agents are at work."]
          : TOPICS.flatMap((topic) => [launch(topic), 2500]),
      };
    },
  }),

  /** `pause` is how long the first refund has to run before its response is refused. */
  "refund-twice": (version, pause: unknown = 1500) => {
    const refuse = refuser(version, () => ["Refunding.", bash(REFUND), pause]);
    let answers = 0;
    return {
      prompts: ["Refund order 42"],
      script: (request) =>
        request.model === FABLE
          ? refuse()
          : { parts: ++answers === 1 ? ["Refunding.", bash(REFUND)] : ["Refunded once."] },
    };
  },
};

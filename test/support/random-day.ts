/** A seeded day of errands for the real client, met by faults. Each errand logs itself, so the log says what ran. */

import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { bash, call, handOver } from "./messages-api.ts";
import { until } from "./sandbox.ts";
import { FABLE, launch, OPUS, SONNET, TOPICS } from "./scenarios.ts";

const FAULTS = ["none", "flag", "flag and retry", "handover", "overload", "gateway"];

const roundsOf = (errand) =>
  fc.array(
    fc.record({ errands: fc.array(errand, { minLength: 1, maxLength: 2 }), fault: fc.constantFrom(...FAULTS) }),
    { minLength: 1, maxLength: 2 },
  );
const command = fc.record({ inBackground: fc.boolean() });
const agent = fc.record({ rounds: roundsOf(command) });

/** Gives each errand its name. */
function planOf(seed) {
  const [rounds] = fc.sample(roundsOf(fc.oneof(command, agent)), { seed, numRuns: 1, unbiased: true });
  const [parcels, agents] = [[], new Map()];
  const name = (some) => {
    for (const errand of some.flatMap(({ errands }) => errands)) {
      errand.name = errand.rounds ? TOPICS[agents.size] : `parcel-${parcels.length}-sent`;
      if (!errand.rounds) parcels.push(errand.name);
      else name(agents.set(errand.name, errand).get(errand.name).rounds);
    }
  };
  name(rounds);
  return { rounds, parcels, agents };
}

function toCall({ name, rounds, inBackground }) {
  if (rounds) return launch(name);
  return inBackground
    ? call("Bash", { command: `sh send.sh ${name}`, run_in_background: true })
    : bash(`sh send.sh ${name}`);
}

export function randomDay(box, seed) {
  const { rounds, parcels, agents } = planOf(seed);
  const briefs = new Map();
  const attempts = new Map();
  const log = () => box.read("shop/sent.log").split("\n").filter(Boolean);
  const timesBegun = ({ name }) => [...log(), ...briefs.values()].filter((it) => it === name).length;
  box.write("shop/send.sh", 'echo "$1" >> sent.log\n');

  function script({ agent, opening, body, model }) {
    if (agent)
      briefs.set(
        agent,
        [...agents.keys()].find((topic) => opening.includes(`through the ${topic}`)),
      );
    const said = JSON.stringify(body.messages.filter(({ role }) => role === "assistant"));
    const isLeft = ({ name }) => !said.includes(name);
    const own = agent ? agents.get(briefs.get(agent)).rounds : rounds;
    const round = own.find(({ errands }) => errands.some(isLeft));
    if (!round) return { parts: ["Finished."] };
    const left = round.errands.filter(isLeft);
    const key = `${agent} ${own.indexOf(round)}`;
    const attempt = attempts.set(key, (attempts.get(key) ?? 0) + 1).get(key);
    const calls = () => left.map(toCall);
    // With the guard on, a call may never begin.
    const before = left.map(timesBegun);
    const begun = () =>
      until(() => left.every((it, n) => timesBegun(it) > before[n]), "", 2500).then(
        () => sleep(700),
        () => {},
      );
    const fault = model === FABLE ? round.fault : "none";
    if (fault === "flag") return { flagged: "cyber", parts: attempt === 1 ? [] : [...calls(), begun] };
    if (fault === "flag and retry" && attempt === 1) return { flagged: "cyber", parts: [...calls(), begun] };
    if (fault === "handover" && attempt === 1) return { parts: [...calls(), begun, handOver(FABLE, OPUS), ...calls()] };
    if (fault === "overload" && !agent) return { status: 529 };
    return { parts: calls(), servedBy: fault === "gateway" ? SONNET : undefined };
  }

  return {
    scenario: { script, prompts: ["Run today's errands", 3000], args: ["--fallback-model", SONNET] },
    planned: { parcels: parcels.toSorted(), agents: agents.size },
    happened: () => ({ parcels: log().sort(), agents: briefs.size }),
  };
}

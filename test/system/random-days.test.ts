/** Seeded days with the real client. SWAPWATCH_DAYS sets how many; each takes a few seconds. */

import { join } from "node:path";
import { expect } from "vitest";
import { CLAUDE_VERSIONS, installFor, runClaude } from "../support/clients.ts";
import { randomDay } from "../support/random-day.ts";
import { test } from "../support/test.ts";

const SEEDS = Array.from({ length: Number(process.env.SWAPWATCH_DAYS ?? 5) }, (_, index) => index + 1);

async function spend(box, seed, ...folders) {
  const { scenario, planned, happened } = randomDay(box, seed);
  await runClaude(box, scenario);
  const { sessions } = await box.json(["scan", box.projects, ...folders]);
  return { planned, happened: happened(), session: sessions[0] };
}

test.for(SEEDS)("after a plain install, each errand of day %i runs exactly once", async (seed, { box }) => {
  await installFor(box, CLAUDE_VERSIONS[0]);
  const { planned, happened, session } = await spend(box, seed, join(box.state, "journals"));
  expect(happened).toEqual(planned);
  expect([session.calls.ran, session.agents.ran]).toEqual([planned.parcels.length, planned.agents]);
});

test.for(SEEDS)(
  "with no install, the ledger of day %i is right, or says that it is a lower bound",
  async (seed, { box }) => {
    const { happened, session } = await spend(box, seed);
    const { parcels, agents } = happened;
    const repeats = session.findings.filter(({ kind }) => kind === "effect-repeated").length;
    const missed = [parcels.length - session.calls.ran, parcels.length - new Set(parcels).size - repeats];
    expect(session.agents.ran).toBe(agents);
    expect(missed.map((count) => (session.callsLowerBound ? Math.min(count, 0) : count))).toEqual([0, 0]);
  },
);

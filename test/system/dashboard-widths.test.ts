/** The page can be read at every width. */

import { expect } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { flagged, justNow, recorded, startWith } from "../support/incidents.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, toolUse } from "../support/transcript.ts";

const WIDTHS = [360, 390, 600, 759, 760, 800, 850, 900, 1000, 1100, 1300];
const LARGE_USAGE = {
  input_tokens: 60,
  cache_creation_input_tokens: 173_150,
  cache_read_input_tokens: 2_242_100,
  output_tokens: 8000,
};

async function openWith(box, session, ...args) {
  await startWith(box, session);
  const { page, signIn } = await openBrowser(box);
  await signIn(...args);
  return page;
}

async function atEachWidth(page, look) {
  for (const width of WIDTHS) {
    await page.setViewportSize({ width, height: 800 });
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    await look(`at ${width} pixels`);
  }
}

test.for([
  ["seconds, long ago", () => recorded("six-asked-eight-ran")],
  [
    "days, long ago",
    () =>
      flagged(
        justNow({}, 400 * 86_400_000)
          .turn()
          .wait(200_000_000),
      ),
  ],
])("in a session of %s, the axis's labels stand apart", async ([, make], { box }) => {
  const page = await openWith(box, make(), "last");
  await page.locator(".axis").waitFor();
  await atEachWidth(page, async (where) => {
    const boxes = await page
      .locator(".axis span:visible")
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect()));
    const gaps = boxes.slice(1).map(({ left }, index) => left - boxes[index].right);
    expect(gaps.length, where).toBeGreaterThan(0);
    expect(Math.min(...gaps), where).toBeGreaterThan(8);
  });
});

test("the ledger and the costs are in sight without scrolling sideways", async ({ box }) => {
  const session = justNow({}, 400 * 86_400_000)
    .turn()
    .prompt();
  session.agent(review("the money gate of the checkout service")).run("git push");
  const push = toolUse("PowerShell", { command: "git push" });
  session.fallback().reply(OPUS, [push], { usage: LARGE_USAGE }).result(push);
  const page = await openWith(box, session, "last");
  await page.locator(".ledger").waitFor();
  await atEachWidth(page, async (where) => {
    const hidden = await page
      .locator(".scrolls")
      .evaluateAll((all) => all.map((it) => it.scrollWidth - it.clientWidth));
    expect(hidden, where).toEqual([0, 0]);
  });
});

test("on the overview, no model's name is broken, and nothing is wider than the window", async ({ box }) => {
  const page = await openWith(box, flagged());
  const model = page.locator(".sessions b.warning");
  await model.waitFor();
  await atEachWidth(page, async (where) => {
    expect(await model.evaluate((it) => it.getClientRects().length), where).toBe(1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), where).toBe(0);
  });
});

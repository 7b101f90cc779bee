/** An acknowledgement on the page closes only what was seen. */

import { expect } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { flagged, justNow, place, placeLive, strayAgent } from "../support/incidents.ts";
import { until } from "../support/sandbox.ts";
import { OPUS, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

async function openOverview(box) {
  const sessions = ["shop", "billing"].map((name, index) =>
    flagged(justNow({ cwd: `/work/${name}` }, 60_000 * (index + 1))),
  );
  const [append] = sessions.map((session) => placeLive(box, session));
  const daemon = await box.startDaemon();
  await daemon.hasRead(2);
  const { page, signIn } = await openBrowser(box);
  await signIn();
  const button = page.getByRole("button", { name: /Acknowledge shop/ });
  await button.hover();
  const open = async () => {
    const list = await (await fetch(`${daemon.url}/api/sessions`, daemon)).json();
    return Object.fromEntries(list.sessions.map(({ project, open }) => [project.slice(6), open.length]));
  };
  const click = async () => {
    await page.mouse.down();
    await page.mouse.up();
  };
  return { page, button, open, click, shop: sessions[0], append };
}

test("a second click, quick or slow, meets no other session, and the undo opens the findings again", async ({
  box,
}) => {
  const { page, button, open, click } = await openOverview(box);
  await button.dblclick({ delay: 150 });
  await page
    .getByRole("button", { name: /Nothing is open in shop/ })
    .first()
    .waitFor();
  await click();
  await page.waitForTimeout(500);
  expect(await open()).toEqual({ shop: 0, billing: 1 });
  await page
    .getByRole("button", { name: /Undo in shop/ })
    .first()
    .click();
  await until(async () => (await open()).shop === 1);
});

test("a graver session that arrives does not take the place under the pointer", async ({ box }) => {
  const { page, open, click } = await openOverview(box);
  place(box, strayAgent("Review payroll", justNow({ cwd: "/work/payroll" })));
  await page.getByRole("button", { name: /Acknowledge payroll/ }).waitFor();
  await click();
  await until(async () => (await open()).shop === 0);
  expect(await open()).toEqual({ shop: 0, billing: 1, payroll: 2 });
});

test("a finding that comes with the click stays open, and the button is busy meanwhile", async ({ box }) => {
  const { page, button, open, click, shop, append } = await openOverview(box);
  await page.route("**/ack", async (route) => {
    await page.locator("[aria-busy=true]").waitFor();
    shop.prompt().fallback(OPUS, SONNET).reply(SONNET);
    append();
    await until(async () => (await open()).shop === 3);
    await route.continue();
  });
  await click();
  await until(async () => (await open()).shop === 2);
  expect(await button.count()).toBe(1);
});

/** By keyboard alone, the focus is never lost and the tab's title stays true. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openBrowser, titleIs } from "../support/browser.ts";
import { flagged, justNow, place, startWith, strayAgent } from "../support/incidents.ts";
import { until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

async function openOverview(box) {
  const projects = ["shop", "billing", "docs"];
  const sessions = projects.map((name, index) => flagged(justNow({ cwd: `/work/${name}` }, 60_000 * (index + 1))));
  const daemon = await startWith(box, ...sessions);
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await page.getByRole("link", { name: /docs/ }).waitFor();
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const focusIs = (name) => until(async () => (await focused()).startsWith(name), `the focus on "${name}"`);
  const tabTo = (name) =>
    until(async () => {
      await page.keyboard.press("Tab");
      return (await focused()).startsWith(name);
    }, `"${name}"`);
  const billing = `billing · ${sessions[1].session.slice(0, 8)}`;
  return { daemon, page, focused, focusIs, tabTo, billing, press: (key) => page.keyboard.press(key) };
}

test("an acknowledgement and its undo keep the focus in their row", async ({ box }) => {
  const { page, focused, focusIs, tabTo, press } = await openOverview(box);
  await tabTo("Acknowledge billing");
  await press("Enter");
  await titleIs(page, "2 to look at · swapwatch");
  await focusIs("Nothing is open in billing");
  await press("Tab");
  expect(await focused()).toMatch(/^Undo in billing/);
  await press("Enter");
  await titleIs(page, "3 to look at · swapwatch");
  await focusIs("Acknowledge billing");
  await press("Tab");
  expect(await focused()).toMatch(/^docs/);
});

test("after an acknowledgement, Tab leads on to the next session that needs attention", async ({ box }) => {
  const { page, focused, focusIs, tabTo, press } = await openOverview(box);
  await tabTo("Acknowledge billing");
  await press("Enter");
  await focusIs("Nothing is open in billing");
  await press("Tab");
  await press("Tab");
  await page.getByRole("region", { name: "Needs attention" }).getByText("billing").waitFor({ state: "detached" });
  expect(await focused()).toMatch(/^docs/);
});

test("a live update leaves the focus on its link or button", async ({ box }) => {
  const { page, focused, tabTo } = await openOverview(box);
  for (const [index, name] of ["billing", "Acknowledge billing", "As a table"].entries()) {
    await tabTo(name);
    place(box, strayAgent("Review payroll", justNow({ cwd: `/work/payroll${index}` })));
    await page.getByRole("link", { name: `payroll${index}` }).waitFor();
    await titleIs(page, `${4 + index} to look at · swapwatch`);
    expect(await focused()).toMatch(new RegExp(`^${name}`));
  }
});

test("Back leads to the row, or to the next one once it is acknowledged, and Forward to the button", async ({
  box,
}) => {
  const { page, focusIs, tabTo, billing, press } = await openOverview(box);
  await tabTo("billing");
  await press("Enter");
  await titleIs(page, `3 to look at · ${billing} · swapwatch`);
  await tabTo("Acknowledge billing");
  await page.goBack();
  await titleIs(page, "3 to look at · swapwatch");
  await focusIs("billing");
  await page.goForward();
  await focusIs("Acknowledge billing");

  await press("Enter");
  await titleIs(page, `2 to look at · ${billing} · swapwatch`);
  await tabTo("Undo");
  await press("Enter");
  await focusIs("Acknowledge billing");
  await box.run(["ack", billing.slice(-8)]);
  await page.goBack();
  await titleIs(page, "2 to look at · swapwatch");
  await focusIs("docs");
});

test("the title names a session that is opened in the background, and drops its count at a sign-out", async ({
  box,
}) => {
  const { daemon, page, billing } = await openOverview(box);
  const behind = await page.context().newPage();
  await behind.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  await behind.goto(await page.getByRole("link", { name: /billing/ }).evaluate((it) => it.href));
  await titleIs(behind, `3 to look at · ${billing} · swapwatch`);

  await daemon.stop();
  rmSync(join(box.state, "token"));
  await box.startDaemon(["--no-desktop", "--port", String(daemon.port)]);
  for (const tab of [page, behind]) await titleIs(tab, "Not signed in · swapwatch");
  await page.getByText("This browser is not signed in").waitFor();
});

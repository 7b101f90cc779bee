/** The page says what is wrong, for as long as it is. */

import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { openBrowser, setHidden, titleIs } from "../support/browser.ts";
import { flagged, place, startWith } from "../support/incidents.ts";
import { BIN, UNPRIVILEGED, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

/** From now on, the page's clock moves only when the test says so. */
async function stopClock(page) {
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1000);
}

/** In steps, so that the page draws in between. */
async function pass(page, seconds) {
  for (let step = 0; step < seconds * 4; step++) await page.clock.runFor(250);
}

/** Gives the page ten seconds by its stopped clock, however slow the machine is. */
function soon(page, look) {
  let steps = 0;
  return until(async () => {
    if (steps++ < 100) await page.clock.runFor(100);
    return look();
  }, String(look));
}

async function openWithStoppedClock(box) {
  const daemon = await startWith(box, flagged());
  const { page, signIn } = await openBrowser(box);
  await page.clock.install();
  await signIn();
  await titleIs(page, "1 to look at · swapwatch");
  await page.getByRole("link", { name: /shop/ }).waitFor();
  await stopClock(page);
  return { daemon, page };
}

test.for(["shown", "hidden"])("a %s tab tells of a frozen daemon within 15 seconds", async (tab, { box }) => {
  const { daemon, page } = await openWithStoppedClock(box);
  await setHidden(page, tab === "hidden");
  daemon.child.kill("SIGSTOP");
  await pass(page, 15);
  expect(await page.title()).toBe("Disconnected · swapwatch");
  await setHidden(page, false);
  expect(await page.getByRole("alert").textContent()).toContain("Lost the daemon");
  daemon.child.kill("SIGCONT");
  await soon(page, async () => (await page.getByRole("alert").count()) === 0);
});

test("the page does not rest after an answer that a freeze held up", async ({ box }) => {
  const { daemon, page } = await openWithStoppedClock(box);
  daemon.child.kill("SIGSTOP");
  await pass(page, 8);
  daemon.child.kill("SIGCONT");
  await daemon.status();
  place(box, flagged());
  await daemon.hasRead(2);
  await soon(page, async () => (await page.title()) === "2 to look at · swapwatch");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test.for([
  ["a project's folder", (file) => dirname(file)],
  ["the watched folder", (file) => join(file, "../..")],
  ["the folder above it", (file) => join(file, "../../..")],
])("while %s cannot be read, the page, status and the metrics say so", async ([, folderOf], { box }) => {
  const session = flagged();
  const folder = folderOf(box.append(session.path, session.text));
  const daemon = await box.startDaemon(undefined, { command: [...UNPRIVILEGED, process.execPath, BIN] });
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await titleIs(page, "1 to look at · swapwatch");
  chmodSync(folder, 0);
  box.cleanUps.push(() => chmodSync(folder, 0o700));
  await page.locator(".banner").first().waitFor();
  const words = expect.stringMatching(`Cannot read ${folder}.*permission denied`);
  expect(await page.locator(".banner").allTextContents()).toEqual([words]);
  expect((await box.run(["status"])).stdout).toEqual(words);
  const metrics = async () => (await fetch(`${daemon.url}/metrics`, daemon)).text();
  expect(await metrics()).toMatch(/^swapwatch_unreadable_paths [1-9]/m);

  chmodSync(folder, 0o700);
  place(box, flagged());
  await titleIs(page, "2 to look at · swapwatch");
  expect(await daemon.status()).toMatchObject({ watcherTrouble: null, unreadable: [] });
  expect(await metrics()).toContain("swapwatch_unreadable_paths 0\n");
});

test("while a transcript cannot be read, the page says so", async ({ box }) => {
  const session = flagged();
  const file = box.write(join(box.projects, session.path), session.text, { mode: 0 });
  await box.startDaemon(undefined, { command: [...UNPRIVILEGED, process.execPath, BIN] });
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await page.getByText(`Cannot read ${file}`).waitFor();
  chmodSync(file, 0o600);
  await titleIs(page, "1 to look at · swapwatch");
});

test.for([
  ["the list", [], "**/api/sessions?*"],
  ["the chart", [], "**/api/switches?*"],
  ["a session", ["last"], "**/api/sessions/*"],
])("an error in place of %s goes once the daemon answers, with no change to prompt it", async (row, { box }) => {
  const [, args, pattern] = row;
  await startWith(box, flagged());
  const { page, signIn } = await openBrowser(box);
  await page.clock.install();
  await signIn(...args);
  await page.getByRole("button", { name: /Acknowledge/ }).waitFor();
  const failures = {
    "Cannot read the store.": (route) => route.fulfill({ status: 503, json: { error: "Cannot read the store." } }),
    "The daemon did not answer.": (route) => route.abort(),
  };
  for (const [words, fail] of Object.entries(failures)) {
    await page.route(pattern, fail);
    await page.clock.resume();
    await setHidden(page, false);
    await page.getByText(words).waitFor();
    await stopClock(page);
    await page.unroute(pattern);
    await soon(page, async () => (await page.getByText(words).count()) === 0);
  }
  expect(await page.locator(".banner").count()).toBe(0);
});

test("a failed acknowledgement's error goes when the daemon is back, or the findings are closed", async ({ box }) => {
  const daemon = await startWith(box, flagged());
  const { page, signIn } = await openBrowser(box);
  await signIn("last");
  const button = page.getByRole("button", { name: /Acknowledge/ });
  const error = page.locator(".open-findings").getByRole("alert");
  await button.waitFor();
  await daemon.stop();
  await button.click();
  expect(await error.textContent()).toContain("did not answer");
  await box.startDaemon(["--no-desktop", "--port", String(daemon.port)]);
  await error.waitFor({ state: "detached" });

  await page.route("**/ack", (route) => route.fulfill({ status: 503, json: { error: "Cannot write the store." } }));
  await button.click();
  expect(await error.textContent()).toBe("Cannot write the store.");
  await box.run(["ack", "last"]);
  await error.waitFor({ state: "detached" });
});

import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "vitest";
import { openStore } from "../../store/sql/store.ts";
import { openBrowser, setHidden, titleIs } from "../support/browser.ts";
import { flagged, justNow, place, placeLive, startWith, strayAgent } from "../support/incidents.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const DAY_MS = 86_400_000;
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("the button and the command each end an incident, until something new happens", async ({ box }) => {
  const session = flagged();
  const append = placeLive(box, session);
  await box.startDaemon();
  const { page, complaints, signIn } = await openBrowser(box);
  await signIn();
  const urgent = page.getByRole("region", { name: "Needs attention" });
  await urgent.getByRole("button", { name: /Acknowledge shop/ }).click();
  await page.mouse.move(0, 0);
  await urgent.getByText("Nothing open").waitFor();
  await page.getByRole("region", { name: "Other sessions" }).getByText("automatic: flagged (cyber)").waitFor();
  expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe("Needs attention");

  await page.getByRole("link", { name: /shop/ }).focus();
  session.pick("Fable 5").prompt().fallback().reply(OPUS);
  append();
  await urgent.locator("a:focus").waitFor();
  await box.run(["ack", "last"]);
  await urgent.getByText("Nothing open").waitFor();
  await titleIs(page, "swapwatch");
  expect(complaints).toEqual([]);
});

test("all 38 sessions to look at are counted and listed, and a search says that it filters", async ({ box }) => {
  const sessions = many(38, (index) =>
    flagged(justNow({ cwd: `/work/team${index % 2}/billing` }, 60_000 * (index + 1))),
  );
  await startWith(box, ...sessions, justNow({ cwd: "/work/Änderung" }).turn());
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await titleIs(page, "38 to look at · swapwatch");
  const rows = page.getByRole("region", { name: "Needs attention" }).locator("tbody tr");
  await rows.first().waitFor();
  expect(await rows.count()).toBe(38);
  expect(await rows.first().textContent()).toMatch(`${sessions[0].session.slice(0, 8)}in team0/`);
  expect(await rows.nth(1).textContent()).toMatch(/in team1\/.*Fable 5 → Opus 4.8, automatic: flagged/);

  for (const search of [`billing · ${sessions[5].session.slice(0, 8)}`, " äNDERUNG  "]) {
    await page.getByRole("searchbox").fill(search);
    await page.getByText(`Only the 1 session matching "${search.trim()}"`).waitFor();
  }
  expect(await page.getByText("last three days").count()).toBe(0);
  expect(await page.title()).toBe("38 to look at · swapwatch");
});

test("an id decides a search, whatever else the alert's title said", async ({ box }) => {
  const [session, other] = [flagged(), flagged()];
  const [id, otherId] = [session, other].map((it) => it.session.slice(0, 8));
  await startWith(box, session, other);
  const { page, signIn } = await openBrowser(box);
  await signIn();
  for (const title of [
    `shop · "Old name" · ${id} · tmux work:@1.%4`,
    `swapwatch on build-box: shop · ${id} · 2026-03-01`,
    `shop · ${id}: Fable 5 → Opus 4.8`,
    `shop · ${id} · claude attach ${otherId}`,
    `swapwatch show ${session.session}`,
  ]) {
    await page.getByRole("searchbox").fill(title);
    await page.getByText(`"${title}"`).waitFor();
    expect([title, await page.locator(".sessions a").allTextContents()]).toEqual([title, [`shop  ${id}`]]);
  }
});

test("a row counts only the findings that are open", async ({ box }) => {
  const session = strayAgent("Review payroll");
  const append = placeLive(box, session);
  await (await box.startDaemon()).hasRead(3);
  const { page, signIn } = await openBrowser(box);
  await signIn();
  const counts = page.locator(".sessions td:nth-child(2) small");
  expect(await counts.textContent()).toMatch(/:\d\d · 1 critical · 1 warning$/);
  await page.getByRole("button", { name: /Acknowledge/ }).click();
  await page.mouse.move(0, 0);
  await page.getByText("Nothing open").waitFor();
  expect(await counts.allTextContents()).not.toContainEqual(expect.stringMatching(/critical|warning/));
  session.pick("Fable 5").prompt().fallback().reply(OPUS);
  append();
  await page.getByRole("button", { name: /Acknowledge/ }).waitFor();
  expect(await counts.textContent()).toMatch(/:\d\d · 2 warnings$/);
});

test("Back and a reload lead to the same row, however many have come above it", async ({ box }) => {
  const sessions = many(100, (index) => justNow({}, 60_000 * (index + 2)).turn());
  const daemon = await startWith(box, ...sessions);
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await page.getByRole("button", { name: "Show more" }).click();
  const link = page.getByRole("link", { name: sessions[70].session.slice(0, 8) });
  await link.scrollIntoViewIfNeeded();
  const { y } = await link.boundingBox();
  const addSessions = async () => {
    const { files } = await daemon.status();
    for (const session of many(20, () => flagged())) place(box, session);
    await daemon.hasRead(files + 20);
  };

  await link.click();
  await page.getByRole("heading", { name: /shop ·/ }).waitFor();
  await addSessions();
  await page.goBack();
  expect(Math.abs((await link.boundingBox()).y - y)).toBeLessThan(2);

  // The row that is merely in sight, with the focus far away.
  await page.getByRole("searchbox").evaluate((it) => it.focus({ preventScroll: true }));
  await setHidden(page, true);
  await addSessions();
  await page.reload();
  expect(Math.abs((await link.boundingBox()).y - y)).toBeLessThan(2);
});

test("Back, a reload and new sessions keep the search, the rows and the scroll position", async ({ box }) => {
  await startWith(box, ...many(100, (index) => justNow({}, 60_000 * (index + 2)).turn()));
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await page.getByRole("searchbox").fill("shop");
  await page.getByText("Only the 100 sessions").waitFor();
  await page.getByRole("button", { name: "Show more" }).click();
  const link = page.getByRole("link", { name: /shop/ }).nth(70);
  await link.focus();
  const placeNow = async () => {
    await link.waitFor();
    return page.evaluate(() => [
      document.querySelector("input").value,
      document.querySelectorAll("tbody tr").length,
      scrollY,
      document.activeElement.textContent,
    ]);
  };
  const before = await placeNow();
  expect(before).toEqual(["shop", 90, expect.toSatisfy((y) => y > 1000), await link.textContent()]);
  for (const comeBack of [() => page.goBack(), () => page.getByRole("link", { name: "All sessions" }).click()]) {
    await link.click();
    await page.getByRole("heading", { name: /shop ·/ }).waitFor();
    await comeBack();
    expect(await placeNow()).toEqual(before);
  }
  await page.reload();
  expect(await placeNow()).toEqual(before);

  place(box, justNow().turn());
  await page.getByText("Only the 101 sessions").waitFor();
  expect(await page.locator("tbody tr").count()).toBe(91);
});

test("the chart and the rows use the browser's time zone, not the daemon's", async ({ box }) => {
  // 20:00 UTC is 10:00 on the next day there.
  const evening = Math.floor(Date.now() / DAY_MS - 2) * DAY_MS + 20 * 3_600_000;
  await startWith(box, flagged(justNow({}, Date.now() - evening)));
  const { page, signIn } = await openBrowser(box, { timezoneId: "Pacific/Kiritimati" });
  await signIn();
  const day = new Date(evening + DAY_MS).toLocaleDateString("en-GB", {
    day: "numeric",
    month: "short",
    timeZone: "UTC",
  });
  expect(await page.locator(".chart i").getAttribute("title")).toBe(`${day}, flagged: 1`);
  expect(await page.locator(".sessions tbody").textContent()).toMatch(new RegExp(`${day}( \\d{4})?, 10:00`));
});

test("the empty page names the folders, trouble comes and goes, and a hidden tab counts", async ({ box }) => {
  let status = 503;
  const receiver = createServer((_, response) => response.writeHead(status).end()).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  box.cleanUps.push(() => receiver.close().closeAllConnections());
  box.settings({ watcher: false, webhooks: [{ url: `http://127.0.0.1:${receiver.address().port}/` }] });
  await box.startDaemon();
  const { page, signIn } = await openBrowser(box);
  await signIn();
  await page.getByText(box.projects, { exact: true }).waitFor();

  await page.getByText("the file watcher is not working").waitFor();

  const other = openStore(box.state);
  other.run("BEGIN IMMEDIATE");
  place(box, flagged());
  await page.getByText("Cannot write the store").waitFor();
  other.close();
  await page.getByText("Cannot write the store").waitFor({ state: "detached" });
  await page.getByText("Cannot send alerts").waitFor();
  status = 200;
  await page.getByText("Cannot send alerts").waitFor({ state: "detached" });

  await setHidden(page, true);
  place(box, flagged());
  await titleIs(page, "2 to look at · Trouble · swapwatch");
});

test("the period's figures stand above the chart, and follow a new incident", async ({ box }) => {
  await startWith(box, justNow().turn());
  const { page, signIn } = await openBrowser(box);
  await signIn();
  const figure = page.locator(".facts div", { hasText: "nobody chose" }).locator("dd");
  await figure.getByText("0 of 1 response").waitFor();
  box.add(flagged());
  await figure.getByText("1 of 3 responses (33.3%)").waitFor();
  const [figures, chart] = await Promise.all([figure.boundingBox(), page.locator(".chart").boundingBox()]);
  expect(figures.y).toBeLessThan(chart.y);
});

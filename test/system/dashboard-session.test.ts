import { expect } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { flagged, justNow, NEEDLE, placeLive, startWith, twoDays } from "../support/incidents.ts";
import { until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, toolUse } from "../support/transcript.ts";

const DATED = /^\d+ \w+( \d{4})?, \d\d:\d\d:\d\d/;

/** Runs in the page: whether each element ends within its table cell. */
const uncut = (all) =>
  all.map((it) => it.getBoundingClientRect().right <= it.closest("td").getBoundingClientRect().right);

test("in 2,000 calls over two days, the one that matters is in sight, and the ledger filters", async ({ box }) => {
  await startWith(box, twoDays());
  const { page, complaints, signIn } = await openBrowser(box);
  await signIn("last");
  const stays = await page.getByRole("region", { name: "What the other model did" }).textContent();
  for (const done of [NEEDLE, "Round refunds down", "/work/billing/part899.ts"]) expect(stays).toContain(done);
  for (const earlier of ["git push", "part799.ts"]) expect(stays).not.toContain(earlier);
  for (const name of ["destructive call", "outward call"])
    expect(await page.getByRole("img", { name }).count()).toBe(1);

  const ledger = page.getByRole("region", { name: "Ledger" });
  const row = ledger.getByRole("row", { name: /destructive/ }).first();
  expect(await row.textContent()).toMatch(DATED);
  const background = (it) => it.evaluate((element) => getComputedStyle(element).backgroundColor);
  expect(await background(row)).not.toBe(await background(ledger.getByRole("row").last()));
  await row.getByRole("button").click();
  expect(await ledger.locator(".opened").innerText()).toMatch(new RegExp(`${NEEDLE}[^]*\\.jsonl:\\d+`));

  await ledger.getByRole("button", { name: "1 destructive" }).click();
  await ledger.getByRole("button", { name: "1 outward" }).click();
  await ledger.getByText("2 of 2,000 calls match").waitFor();
  await ledger.getByLabel("Filter by model").selectOption("Fable 5");
  await ledger.getByText("1 of 2,000 calls match").waitFor();
  expect(await ledger.locator(".label").allTextContents()).toEqual(["git push origin docs"]);
  for (const name of ["1 destructive", "1 outward"]) await ledger.getByRole("button", { name }).click();
  await ledger.getByLabel("Filter by thread").selectOption("Review area 3");
  await ledger.getByText("10 of 2,000 calls match").waitFor();

  await page.getByRole("button", { name: "Show all 31 lanes" }).click();
  await ledger.getByRole("row").last().scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done(scrollY))));
  await page.reload();
  await ledger.getByText("10 of 2,000 calls match").waitFor();
  expect([await page.locator(".lane").count(), await page.evaluate(() => scrollY)]).toEqual([31, scrolled]);
  expect(complaints).toEqual([]);
});

test.for([1120, 390])(
  "at %i pixels, each switch shows in order, and manual is told from automatic",
  async (width, { box }) => {
    const session = justNow({}, 86_400_000).turn();
    for (let round = 0; round < 3; round++) {
      if (round > 0) session.pick("Fable 5");
      session.prompt().retry().fallback().reply(OPUS).wait(300_000);
    }
    await startWith(box, session);
    const { page, signIn } = await openBrowser(box, { viewport: { width, height: 800 } });
    await signIn("last");
    await page.getByText("partly by another model than you asked for").waitFor();
    await page.getByText(/last active \d+ \w+/).waitFor();
    const bars = await page.locator(".bar").evaluateAll((all) => all.map((it) => [it.textContent, it.offsetWidth > 5]));
    expect(bars).toEqual([1, 2, 3].flatMap(() => ["Fable 5", "Opus 4.8"].map((name) => [name, true])));
    const marks = page.getByRole("img", { name: /switch/ });
    const [automatic, manual] = ["automatic switch", "your switch"];
    expect(await marks.evaluateAll((all) => all.map((it) => it.ariaLabel))).toEqual([
      automatic,
      manual,
      automatic,
      manual,
      automatic,
    ]);
    const lines = await page.locator(".lane-details p:has(time)").allTextContents();
    const round = ["to Fable 5 was refused.", "to Fable 5 was refused (cyber).", "automatic: flagged (cyber)."];
    const endings = [...round, "by the operator.", ...round, "by the operator.", ...round];
    expect(lines).toEqual(endings.map((ending) => expect.stringContaining(ending)));
    expect(lines[0]).toMatch(DATED);
  },
);

test("an agent is named, says when it ended or that it runs, and a likeness is only likely", async ({ box }) => {
  const prompt = "Go through the retry logic of the checkout service and list what is wrong with it.";
  const [first, again, child] = [review("retry logic"), review("retry logic", { prompt }), review("timeouts")];
  const session = justNow().prompt().reply(FABLE, [first]);
  const agent = session.agent(first).reply(FABLE, [child]);
  agent.agent(child).reply(FABLE).fallback().run("ls", OPUS);
  session.fallback().reply(OPUS, [again]);
  session.agent(again).reply(OPUS);
  await startWith(box, session.result(again, "Done.", { toolUseResult: { status: "completed" } }));
  const { page, signIn } = await openBrowser(box, { viewport: { width: 390, height: 800 } });
  await signIn("last");
  const detailsOf = async (lane) => {
    await page.locator(".lane").nth(lane).click();
    return page.locator(".lane-details").textContent();
  };
  expect(await detailsOf(1)).toContain("Likely launched again, in other words");
  expect(await detailsOf(2)).toContain('It is likely extra, because "Review retry logic" above it is.');
  expect(await detailsOf(3)).toMatch(/Ended [^.]*\d\d:\d\d:\d\d\..*It likely repeats/);
  expect(await page.locator(".lane").nth(2).getByText("running").isVisible()).toBe(true);
  expect(await page.locator(".lane .tag", { hasText: "extra" }).allTextContents()).toEqual(
    Array(2).fill("likely extra"),
  );
  await page.getByText("likely the same work twice").waitFor();
  await page.getByRole("region", { name: "Findings" }).getByText('Agent "Review timeouts": Fable').waitFor();
});

test("a live update takes away neither the picked lane, nor the focus, nor a row", async ({ box }) => {
  const launches = Array.from({ length: 40 }, (_, index) => review(`part ${index}`));
  const session = flagged().prompt().run("cat first.txt", OPUS).reply(OPUS, launches);
  const agents = launches.map((launch) => session.agent(launch));
  const finish = (index) => {
    agents[index].reply(OPUS);
    session.result(launches[index], "Done.", { toolUseResult: { status: "completed" } });
  };
  for (let index = 0; index < 39; index++) finish(index);
  const append = placeLive(box, session);
  await (await box.startDaemon()).hasRead(81);
  const { page, signIn } = await openBrowser(box, { viewport: { width: 1120, height: 500 } });
  await signIn("last");
  await page.getByRole("button", { name: /Review part 39/ }).click();
  finish(39);
  for (let call = 0; call < 60; call++) session.run(`cat later${call}.txt`, OPUS);
  append();
  await page.getByText("cat later59.txt").waitFor();
  expect(await page.locator(".lane-details").textContent()).toMatch(/Review part 39.*Ended/);
  expect(await page.locator(":focus").textContent()).toContain("Review part 39");
  expect(await page.getByText("cat first.txt").count()).toBe(1);

  const isUncovered = () => {
    const { right, top, bottom } = document.activeElement.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => document.elementFromPoint(right - 40, y)?.closest(".lane:focus"));
  };
  for (const key of [...Array(22).fill("ArrowUp"), ...Array(22).fill("ArrowDown")]) {
    await page.keyboard.press(key);
    await until(() => page.evaluate(isUncovered), `the lane after ${key}`, 5000);
  }

  await page.getByRole("button", { name: /Acknowledge/ }).press("Enter");
  await page.getByText("Nothing new since").waitFor();
  expect(await page.evaluate(() => document.activeElement.ariaLabel)).toMatch(/^Nothing is open/);
  await page.getByRole("button", { name: /Undo/ }).press("Enter");
  await page.getByText(/findings? open/).waitFor();
});

test("of six agents asked for and eight that ran, the ledger tells each extra one from its twin", async ({ box }) => {
  const topics = ["money gate of the checkout service", "database tables", "retries", "access", "tests", "logging"];
  const session = justNow().turn().prompt();
  const extras = topics.slice(0, 2).map((topic) => session.agent(review(topic)).run("cat a.ts"));
  const launches = topics.map((topic) => review(topic));
  session.fallback().reply(OPUS, launches);
  for (const launch of launches) session.agent(launch).run("cat a.ts");
  await startWith(box, session);
  const { page, signIn } = await openBrowser(box);
  await signIn("last");
  await page.getByText("8 ran, the session knows of 6").waitFor();
  const ledger = page.getByRole("region", { name: "Ledger" });
  const threads = await ledger.locator("tbody td:nth-child(2)").allTextContents();
  expect(new Set(threads).size).toBe(8);
  expect(threads.filter((it) => it.includes("extra"))).toEqual(
    extras.map(({ common }) => expect.stringContaining(common.agentId.slice(0, 8))),
  );
  expect(await ledger.locator("td .tag", { hasText: "extra" }).evaluateAll(uncut)).toEqual([true, true]);
  const options = await ledger.getByLabel("Filter by thread").locator("option").allTextContents();
  expect(new Set(options).size).toBe(9);
  await ledger.getByLabel("Filter by thread").selectOption(options.find((it) => /database tables.*extra/.test(it)));
  await ledger.getByText("1 of 8 calls match").waitFor();
  await ledger.getByRole("button", { name: "cat a.ts" }).click();
  expect(await ledger.locator(".opened").textContent()).toMatch(/Review database tables \(\w{8}, extra\)/);
});

test("the ledger shows what makes a long PowerShell command outward or destructive", async ({ box }) => {
  const list = "Get-ChildItem C:\\work\\shop\\reports -Filter *.csv | Sort-Object LastWriteTime | Format-Table Name";
  const request = "Invoke-RestMethod -Uri https://example.invalid/api/v2/customers/refunds -ContentType text/plain";
  const commands = {
    "git push origin main": `${list}; ${list}; git push origin main; ${list}`,
    "npm publish": `${list}; npm publish`,
    "-Method Post": `${request} -Method Post -TimeoutSec 600 -MaximumRetryCount 3 -RetryIntervalSec 10 -NoProxy -Verbose`,
    "-Recurse -Force C:\\work": `${list}; ${list}; Remove-Item -Recurse -Force C:\\work`,
  };
  const session = justNow().prompt();
  for (const use of Object.values(commands).map((command) => toolUse("PowerShell", { command })))
    session.reply(FABLE, [use]).result(use);
  await startWith(box, session);
  const { page, signIn } = await openBrowser(box);
  await signIn("last");
  const labels = page.locator(".ledger .label code");
  await labels.first().waitFor();
  expect(await labels.allTextContents()).toEqual(Object.keys(commands).map((part) => expect.stringContaining(part)));
  expect(await labels.evaluateAll(uncut)).toEqual([true, true, true, true]);
});

import { expect } from "vitest";
import { openBrowser } from "../support/browser.ts";
import { crowd, flagged, HOSTILE, justNow, place, recorded, strayAgent } from "../support/incidents.ts";
import { until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

test("the six-agent incident appears without a reload, and the page asks nobody else for anything", async ({ box }) => {
  const daemon = await box.startDaemon();
  const { page, requests, complaints, signIn } = await openBrowser(box);
  await signIn();
  await page.getByText("No sessions yet").waitFor();
  expect(page.url()).toBe(`${daemon.url}/`);

  const files = Object.entries(recorded("six-asked-eight-ran").files);
  const [path, text] = files.find(([name]) => !name.includes("subagents"));
  const cut = text.lastIndexOf("\n", text.indexOf("model_refusal_fallback")) + 1;
  box.append(path, text.slice(0, cut));
  await page.getByRole("link", { name: /shop/ }).click();
  await page.getByRole("button", { name: /Main thread/ }).waitFor();
  place(box, { files: { ...Object.fromEntries(files), [path]: text.slice(cut) } });
  await page.getByText("8 ran, the session knows of 6").waitFor();
  await until(async () => (await page.locator(".ties g").count()) === 2);
  expect(await page.locator(".lane").count()).toBe(9);
  expect(await page.locator(".lane.extra bdi").allTextContents()).toEqual([
    "Review money gate",
    "Review database tables",
  ]);
  expect(await page.locator(".lane:first-child .bar").allTextContents()).toEqual(["Fable 5", "Opus 4.8"]);
  for (const name of ["refusal", "withdrawn response", "automatic switch"])
    expect(await page.getByRole("img", { name }).first().isVisible()).toBe(true);

  await page.getByRole("link", { name: "All sessions" }).click();
  await page.getByRole("region", { name: "Needs attention" }).getByText("Opus 4.8 instead of Fable 5").waitFor();
  await page.getByText("flagged 1").or(page.getByText("None in the last 30 days")).waitFor();
  expect(requests.filter((request) => request.isNavigationRequest())).toHaveLength(1);
  expect(requests.map((it) => it.url()).filter((url) => !url.startsWith(daemon.url))).toEqual([]);
  expect(await page.evaluate(() => JSON.stringify([{ ...localStorage }, location.href]))).not.toContain(daemon.token);
  expect(complaints).toEqual([]);
});

test("a hostile description, command or project stays text", async ({ box }) => {
  const session = strayAgent(HOSTILE, justNow({ cwd: "/work/<img src=x>" })).run("echo '<script>alert(1)</script>'");
  place(box, session);
  await (await box.startDaemon()).hasRead(3);
  const { page, complaints, signIn } = await openBrowser(box);
  await signIn();
  await page.getByRole("link", { name: "<img src=x>" }).click();
  const stray = page.locator(".lane", { has: page.getByText("unrecorded", { exact: true }) });
  await stray.click();
  expect(await stray.locator("bdi").textContent()).toBe(HOSTILE);
  expect(await page.getByRole("region", { name: "Findings" }).textContent()).toContain(HOSTILE);
  expect(await page.getByRole("region", { name: "Ledger" }).textContent()).toContain("<script>alert(1)</script>");
  expect(await page.locator("body :is(img, script), section a").count()).toBe(0);
  expect(complaints).toEqual([]);
});

test("a repeated call is tied to its duplicate, in dark as in light", async ({ box }) => {
  place(box, recorded("refund-twice"));
  await (await box.startDaemon()).hasRead(1);
  const { page, signIn } = await openBrowser(box);
  await signIn("last");
  await page.getByRole("cell", { name: "a repeat" }).waitFor();
  expect(await page.locator(".ties g").count()).toBe(1);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
});

test("the page says when it has lost the daemon, and carries on after a restart", async ({ box }) => {
  const daemon = await box.startDaemon();
  const { page, signIn } = await openBrowser(box);
  await page.goto(daemon.url);
  await page.getByText("This browser is not signed in").waitFor();
  await signIn();
  await page.getByText("No sessions yet").waitFor();
  await daemon.stop();
  expect(await page.getByRole("alert").textContent()).toContain("Lost the daemon");
  place(box, flagged());
  await box.startDaemon(["--no-desktop", "--port", String(daemon.port)]);
  await page.getByText("flagged 1").waitFor();
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("500 agents can be gone through by keyboard, on a narrow screen too", async ({ box }) => {
  place(box, crowd(500));
  await (await box.startDaemon()).hasRead(1003);
  const { page, complaints, signIn } = await openBrowser(box, { viewport: { width: 390, height: 800 } });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await signIn();
  await page.getByRole("link", { name: /shop/ }).waitFor();
  await press("Tab", "Tab", "Enter");
  await page.getByText("Show all 502 lanes").waitFor();
  await press("Tab", "Tab", "ArrowDown");
  await page.getByText('The session does not know of it. Launched again as "Review part 0"').waitFor();
  await press("Tab", "Enter");
  await until(async () => (await page.locator(".lane").count()) === 502);
  await press("Shift+Tab", "End");
  await page.locator(".lane-details").getByText("Review part 499").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(complaints).toEqual([]);
});

import { launch } from "puppeteer-core";
import { expect } from "vitest";
import { installed } from "../support/browser.ts";
import { startWith, strayAgent } from "../support/incidents.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

// Playwright drives only its own build of Firefox.
test("Firefox shows an incident, filters its calls, keeps the filter over a reload and acknowledges", async ({
  box,
}) => {
  await startWith(box, strayAgent("Review payroll").run("ls", OPUS).run("git push", OPUS));
  const browser = await launch({
    browser: "firefox",
    executablePath: installed("firefox-esr"),
    env: box.env,
    // With no name lookups, it reaches only the daemon.
    extraPrefsFirefox: { "network.dns.disabled": true },
  });
  box.cleanUps.push(() => browser.close());
  const page = await browser.newPage();
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error)));
  const shows = (words) => page.waitForFunction((it) => document.body.textContent.includes(it), { polling: 50 }, words);

  await page.goto((await box.run(["open", "--print"])).stdout.trim());
  await page.locator(".sessions a").click();
  await shows("What the other model did");
  expect(await page.$eval(".lane:has(.tag.critical) bdi", (it) => it.textContent)).toBe("Review payroll");
  expect(await page.$eval(".bar", (it) => it.offsetWidth)).toBeGreaterThan(20);
  await page.locator(".filters .outward").click();
  await shows("1 of 2 calls match");
  await page.reload();
  await shows("1 of 2 calls match");
  await page.locator(".open-findings button").click();
  await shows("Acknowledged. Nothing new since.");
  expect(complaints).toEqual([]);
});

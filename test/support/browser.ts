import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { until } from "./sandbox.ts";

/** Fails when the program is missing: a system test is never skipped. */
export function installed(program) {
  for (const folder of process.env.PATH.split(delimiter)) {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return join(folder, program);
    } catch {}
  }
  throw new Error(`${program} is not on the PATH; .ci/install-tools installs it`);
}

/** A fresh Chromium with one page. `requests` and `complaints` grow as it runs. */
export async function openBrowser(box, options = {}) {
  const browser = await chromium.launch({
    executablePath: installed("chromium"),
    env: box.env,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
  box.cleanUps.push(() => browser.close());
  const page = await (await browser.newContext(options)).newPage();
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request));
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("dialog", (dialog) => complaints.push("a dialog opened") && dialog.dismiss());
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  const signIn = async (...args) => page.goto((await box.run(["open", "--print", ...args])).stdout.trim());
  return { page, requests, complaints, signIn };
}

export function titleIs(page, title) {
  return until(async () => (await page.title()) === title, `the title "${title}"`);
}

/** A headless tab is never hidden by itself. */
export function setHidden(page, value) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
}

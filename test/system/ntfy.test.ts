import { expect } from "vitest";
import { installed } from "../support/browser.ts";
import { delivered, HOSTILE, place, strayAgent } from "../support/incidents.ts";
import { freePort } from "../support/proxy.ts";
import { jsonLines, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

test("a real ntfy server receives an alert that was raised while it was down", async ({ box }) => {
  const address = `127.0.0.1:${await freePort()}`;
  const topic = `http://${address}/swapwatch`;
  box.settings({ machineName: "büro", webhooks: [{ format: "ntfy", url: topic, details: true }] });
  const first = await box.startDaemon();
  const session = strayAgent(HOSTILE);
  place(box, session);
  await until(() => first.status().then(({ lastSeq, sinks }) => lastSeq === 2 && sinks.at(-1).error));
  await first.stop();

  const second = await box.startDaemon();
  box.spawn(installed("ntfy"), ["serve", "--config", box.write("ntfy.yml", `listen-http: "${address}"\n`)]);
  await delivered(second, 2);
  const messages = jsonLines(await (await fetch(`${topic}/json?poll=1`)).text());
  expect(messages).toMatchObject([{ title: `swapwatch on büro: shop · ${session.session.slice(0, 8)}`, priority: 5 }]);
  expect(messages[0].message).toContain("Fable 5 → Opus 4.8");
  expect(messages[0].message).toContain(HOSTILE);
  // ntfy names a content type only for Markdown.
  expect(messages[0].content_type).toBeUndefined();
});

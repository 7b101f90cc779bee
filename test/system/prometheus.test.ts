import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { installed } from "../support/browser.ts";
import { delivered, place, recorded } from "../support/incidents.ts";
import { freePort } from "../support/proxy.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const RULES = join(REPOSITORY, "docs/prometheus/rules.yml");

test("a real Prometheus scrapes the daemon, and an example rule fires on an incident", async ({ box }) => {
  const daemon = await box.startDaemon();
  const address = `127.0.0.1:${await freePort()}`;
  const job = {
    job_name: "swapwatch",
    authorization: { credentials_file: join(box.state, "token") },
    static_configs: [{ targets: [`127.0.0.1:${daemon.port}`] }],
  };
  const config = { global: { scrape_interval: "1s", evaluation_interval: "1s" }, rule_files: [RULES] };
  box.spawn(installed("prometheus"), [
    `--config.file=${box.write("prometheus.yml", JSON.stringify({ ...config, scrape_configs: [job] }))}`,
    `--storage.tsdb.path=${box.home}/data`,
    `--web.listen-address=${address}`,
  ]);
  const firstOf = (query) =>
    until(
      () =>
        fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
          .then(async (response) => (await response.json()).data.result[0])
          .catch(() => {}),
      query,
      90_000,
    );
  await firstOf("up == 1");
  place(box, recorded("six-asked-eight-ran"));
  expect(await firstOf('swapwatch_model_switches_total{cause="refusal"}')).toMatchObject({
    metric: { from: "claude-fable-5", to: "claude-opus-4-8" },
    value: [expect.any(Number), "1"],
  });
  const { metric } = await firstOf('ALERTS{alertname="SwapwatchCriticalFinding",alertstate="firing"}');
  expect(metric.kind).toBe("agent-unrecorded");
});

test("promtool accepts the metrics, and the rules use none that is not served", async ({ box }) => {
  const daemon = await box.startDaemon();
  place(box, recorded("refund-twice"));
  await delivered(daemon, 3);
  const input = await (await fetch(`${daemon.url}/metrics`, daemon)).text();
  expect(await box.exec(installed("promtool"), ["check", "metrics"], { input })).toMatchObject({ code: 0, stderr: "" });
  for (const name of readFileSync(RULES, "utf8").match(/swapwatch_\w+/g)) expect(input).toContain(`# TYPE ${name} `);
});

test("promtool passes the rules' own tests", async ({ box }) => {
  const result = await box.exec(installed("promtool"), ["test", "rules", RULES.replace(".yml", ".test.yml")]);
  expect(result).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("SUCCESS") });
});

import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { pino } from "pino";
import { expect, vi } from "vitest";
import { Delivery } from "../../notifier/delivery.ts";
import { outbound, testAlert } from "../../notifier/outbound.ts";
import { parseRetryAfter, poster } from "../../notifier/post.ts";
import { ntfyMessage } from "../../notifier/sinks/webhook.ts";
import { delivered, flagged, HOSTILE, justNow, place, recorded, strayAgent } from "../support/incidents.ts";
import { freePort } from "../support/proxy.ts";
import { startReceiver } from "../support/receiver.ts";
import { until } from "../support/sandbox.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const FORMATS = ["json", "slack", "ntfy"];
const EMPTY = { headers: {}, body: "" };
const never = () => new AbortController().signal;
const sent = (receiver) => receiver.requests.map(({ text }) => text).join("\n");

test("a JSON webhook gets the alert, signed, with its id", async ({ box }) => {
  const receiver = await startReceiver(box);
  const key = Buffer.from("a made-up key");
  box.settings({ machineName: "desk", webhooks: [{ url: receiver.url, secret: `whsec_${key.toString("base64")}` }] });
  const daemon = await box.startDaemon();
  place(box, flagged());
  const { headers, text } = await until(() => receiver.requests[0]);
  const id = `${(await daemon.status()).store}-1`;
  const signature = createHmac("sha256", key).update(`${id}.${headers["webhook-timestamp"]}.${text}`).digest("base64");
  expect(headers).toMatchObject({ "webhook-id": id, "webhook-signature": `v1,${signature}` });
  expect(JSON.parse(text)).toMatchObject({ id, machine: "desk", change: "raised", finding: { cause: "refusal" } });
});

test("no path, command or description leaves the machine unless details are turned on", async ({ box }) => {
  const [bare, full] = [await startReceiver(box), await startReceiver(box)];
  box.settings({
    machineName: "desk",
    webhooks: FORMATS.flatMap((format) => [
      { format, url: bare.url },
      { format, url: full.url, name: `full-${format}`, details: true },
    ]),
  });
  const daemon = await box.startDaemon();
  place(box, recorded("refund-twice"));
  place(box, strayAgent("Review payroll"));
  await delivered(daemon, 5);
  expect(sent(bare)).toContain("Bash call (write) ran twice");
  expect(sent(bare)).not.toMatch(/refund|payroll|shop|jsonl|swapwatch-test/);
  for (const detail of ["refunds.log", "Review payroll", "/work/shop", ".jsonl"]) expect(sent(full)).toContain(detail);
});

test("a model that is named by its file, a field that no probe lists, and an unknown kind stay on the machine", () => {
  const { finding, ...alert } = testAlert(new Date());
  const local = { ...finding, from: "/home/someone/models/q.gguf", to: "acme/large", later: "a secret" };
  const shared = outbound({ ...alert, store: "s", finding: local });
  expect(shared.finding).toMatchObject({ from: "q.gguf", to: "acme/large" });
  expect(JSON.stringify(shared)).not.toMatch(/someone|secret/);
  const unknown = outbound({ ...alert, store: "s", finding: { ...local, kind: "newer", summary: "secret" } });
  expect(JSON.stringify(unknown)).not.toMatch(/someone|secret/);
});

test("a hostile description makes no markup, link or mention in chat", async ({ box }) => {
  const receiver = await startReceiver(box);
  box.settings({ webhooks: [{ format: "slack", url: receiver.url, details: true }] });
  await box.startDaemon();
  place(box, strayAgent(HOSTILE));
  const { text } = JSON.parse((await until(() => receiver.requests.find((it) => it.text.includes("onerror")))).text);
  expect(text.split("```")).toEqual([expect.stringMatching(/^swapwatch on /), expect.stringContaining("&lt;img"), ""]);
  expect(text).not.toMatch(/[<>]|@everyone|:\/\//);
});

test("a long notice fits one ntfy message and keeps its advice", () => {
  const lines = [...Array(40).fill("語".repeat(200)), "More: swapwatch show 1"];
  const { body } = ntfyMessage({ title: "t", lines, severity: "critical" }, "desk");
  expect(Buffer.byteLength(body)).toBeLessThan(4096);
  expect(body).toMatch(/…\nMore: swapwatch show 1$/);
});

test("each webhook has its own least severity", async ({ box }) => {
  const receiver = await startReceiver(box);
  const webhook = (name, more) => ({ name, url: `${receiver.url}/${name}`, ...more });
  box.settings({
    webhooks: [
      webhook("all", { minSeverity: "info" }),
      webhook("usual"),
      webhook("grave", { minSeverity: "critical" }),
    ],
  });
  const daemon = await box.startDaemon();
  place(box, justNow().turn().pick("Opus 4.8").turn(OPUS));
  place(box, strayAgent("Review payroll"));
  await delivered(daemon, 3);
  const severities = (path) =>
    receiver.requests.flatMap((it) => (it.path === path ? JSON.parse(it.text).finding.severity : [])).sort();
  expect(["/all", "/usual", "/grave"].map(severities)).toEqual([
    ["critical", "info", "warning"],
    ["critical", "warning"],
    ["critical"],
  ]);
});

test("a receiver that hangs, fails or answers without end delays no other, and a restart loses no alert", async ({
  box,
}) => {
  const flood = (response) => {
    const pour = () => response.write(Buffer.alloc(1 << 20), (error) => error || pour());
    pour();
  };
  const receivers = {
    hanging: await startReceiver(box, () => {}),
    failing: await startReceiver(box, (response) => flood(response.writeHead(500))),
    flooding: await startReceiver(box, flood),
    sound: await startReceiver(box),
  };
  box.settings({ webhooks: Object.entries(receivers).map(([name, { url }]) => ({ name, url: `${url}/s3cret` })) });
  const daemon = await box.startDaemon();
  for (const session of [flagged(), flagged()]) place(box, session);
  const sinks = async () => Object.fromEntries((await daemon.status()).sinks.map((sink) => [sink.name, sink]));
  await until(() => sinks().then((it) => it.sound.position === 2 && it.flooding.position === 2 && it.failing.error));
  expect(await sinks()).toMatchObject({ hanging: { position: 0 }, failing: { position: 0 } });
  const { stdout } = await box.run(["status"]);
  expect(stdout).toContain("failing: failing (2 alerts waiting): it answered 500");
  expect(await daemon.stop("SIGKILL")).toBe(null);
  expect(stdout + daemon.stderr).not.toContain("s3cret");

  for (const receiver of Object.values(receivers)) receiver.answer = (response) => response.end();
  await delivered(await box.startDaemon(), 2);
  const ids = ({ requests }) => requests.map(({ headers }) => headers["webhook-id"]);
  expect(ids(receivers.sound)).toHaveLength(2);
  for (const receiver of Object.values(receivers)) expect([...new Set(ids(receiver))]).toEqual(ids(receivers.sound));
});

test("a receiver that never answers is given up on", async ({ box }) => {
  const { url } = await startReceiver(box, () => {});
  await expect(poster({ url, timeoutMs: 50 })(EMPTY, never())).rejects.toThrow("it gave no answer in 0.05 s");
});

test("so is one that never finishes its TLS handshake", async ({ box }) => {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on("error", () => {}).resume()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.cleanUps.push(() => server.close() && sockets.map((socket) => socket.destroy()));
  const post = poster({ url: `https://127.0.0.1:${server.address().port}`, timeoutMs: 200 });
  await expect(post(EMPTY, never())).rejects.toThrow("it gave no answer in 0.2 s");
  await until(() => sockets.every((socket) => socket.closed));
});

test("a redirect is a failure, and is not followed", async ({ box }) => {
  const receiver = await startReceiver(box, (response) => response.writeHead(307, { location: "/moved" }).end());
  await expect(poster(receiver)(EMPTY, never())).rejects.toThrow("redirects are not followed");
  expect(receiver.requests).toHaveLength(1);
});

test("a user and a password in the address become basic authorization", async ({ box }) => {
  const receiver = await startReceiver(box);
  await poster({ url: receiver.url.replace("//", "//user:p%40ss@") })(EMPTY, never());
  expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa("user:p@ss")}`);
});

test("Retry-After is read as seconds or as a date", () => {
  const now = Date.parse("2026-03-01T10:00:00Z");
  const waits = ["120", "Sun, 01 Mar 2026 10:00:30 GMT", "Sun, 01 Mar 2026 09:00:00 GMT", "soon", undefined];
  expect(waits.map((header) => parseRetryAfter(header, now))).toEqual([120_000, 30_000, 0, undefined, undefined]);
});

test("a sink is left alone for as long as Retry-After asks, even when woken", async ({ box }) => {
  const { url } = await startReceiver(box, (response) => response.writeHead(429, { "retry-after": "120" }).end());
  const refusal = await poster({ url })(EMPTY, never()).catch((error) => error);
  const send = vi.fn().mockRejectedValueOnce(refusal);
  const log = { after: (seq) => (seq < 1 ? [{ seq: 1 }] : []), progressOf() {}, saveProgress() {} };
  vi.useFakeTimers();
  box.cleanUps.push(() => vi.useRealTimers());
  const delivery = new Delivery({ name: "s", pace: 1, wants: () => true, send }, log, pino({ level: "silent" }));
  delivery.wake();
  await vi.advanceTimersByTimeAsync(119_000);
  delivery.wake();
  expect(send).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(1000);
  expect(delivery.progress).toMatchObject({ position: 1, failures: 1, error: null });
});

test("notify --test tries every sink, and says which failed without its address", async ({ box }) => {
  const receiver = await startReceiver(box);
  const down = { name: "down", url: `http://127.0.0.1:${await freePort()}/s3cret` };
  const webhooks = [...FORMATS.map((format) => ({ format, url: receiver.url, minSeverity: "critical" })), down];
  box.settings({ webhooks, otlp: { enabled: true } });
  box.write("bin/notify-send", '#!/bin/sh\necho "$@" > "$HOME/shown"\n', { mode: 0o755 });
  box.write("bin/osascript", box.read("bin/notify-send"), { mode: 0o755 });
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, PATH: `${box.home}/bin` };
  const { code, stdout } = await box.run(["notify", "--test"], { env });
  expect(stdout.trim().split("\n")).toEqual([
    ...["desktop", "webhook", "slack", "ntfy"].map((name) => `${name}: sent`),
    "down: failed: the connection was refused; check that the receiver is running",
    "otlp: sent",
  ]);
  expect(code).toBe(1);
  expect(receiver.requests.filter(({ text }) => text.includes("This is a test"))).toHaveLength(4);
  expect(box.read("shown")).toContain("This is a test");
});

test.for([
  [[{ url: "hooks.example.invalid/s3cret" }], "starts with http:// or https://"],
  [[{ url: "http://127.0.0.1/s3cret" }, { url: "http://127.0.0.1/b" }], 'needs a "name"'],
  [[{ url: "http://127.0.0.1/s3cret", name: "desktop" }], 'needs a "name"'],
  [[{ url: "http://127.0.0.1/a", format: "slack", secret: "s3cret" }], 'only "json" takes'],
  [[{ url: "http://127.0.0.1/a", token: "s3cret\n" }], "printable ASCII"],
  [[], "There is no sink to try"],
])("the webhooks %j are refused in one sentence that repeats no secret", async ([webhooks, words], { box }) => {
  box.settings({ webhooks });
  const { code, stderr } = await box.run(["notify", "--test", "--no-desktop"]);
  expect([code, stderr.trim().split("\n")]).toEqual([2, [expect.stringContaining(words)]]);
  expect(stderr).not.toContain("s3cret");
});

test.for([
  [400, "json"],
  [413, "slack"],
  [422, "ntfy"],
])(
  "an alert rejected with %i by a %s webhook is skipped and shown, and later ones arrive",
  async ([code, format], { box }) => {
    const receiver = await startReceiver(box, (response) => response.writeHead(code).end());
    box.settings({ webhooks: [{ url: receiver.url, format, name: "team" }] });
    const daemon = await box.startDaemon();
    place(box, flagged());
    await delivered(daemon, 1);
    receiver.answer = (response) => response.end();
    place(box, flagged());
    await delivered(daemon, 2);
    expect(receiver.requests).toHaveLength(2);
    const metrics = await (await fetch(`${daemon.url}/metrics`, daemon)).text();
    expect(metrics).toContain('swapwatch_sink_skipped_alerts_total{sink="team"} 1');
    await daemon.stop();
    expect(daemon.stderr).toContain("Skipped 1 alert for team");
    expect((await box.run(["status"])).stdout).toContain(
      `team: 1 alert rejected and skipped: at alert 1, it answered ${code}`,
    );
  },
);

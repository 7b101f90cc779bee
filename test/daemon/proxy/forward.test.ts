import { once } from "node:events";
import { type IncomingMessage, request, type ServerResponse } from "node:http";
import { connect } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import undiciClock from "undici/lib/util/timers.js";
import { expect } from "vitest";
import { startProxy } from "../../../daemon/proxy/server.ts";
import { targetOf } from "../../../daemon/proxy/upstreams.ts";
import { freePort, messageEvents, send, serve, sse } from "../../support/proxy.ts";
import { until } from "../../support/sandbox.ts";
import { test } from "../../support/test.ts";

/** `behind` is the upstream's handler, or its URL. */
async function proxyTo(box, behind) {
  const upstream = new URL(typeof behind === "string" ? behind : await serve(box, behind));
  const [entries, failures] = [[], []];
  const { port, close } = await startProxy({
    listen: { port: 0 },
    upstreams: { upstream },
    env: {},
    rules: [],
    onEntry: (entry) => entries.push(entry),
    onFailure: (_, reason) => failures.push(reason),
  });
  box.cleanUps.push(() => close(0));
  return { port, close, url: `http://127.0.0.1:${port}/v1/messages`, upstream, entries, failures };
}

test("headers pass both ways in their order, case and bytes, but for those of the connection", async ({ box }) => {
  const shared = ["Anthropic-Beta", "a", "x-odd", "caf\xe9", "Anthropic-Beta", "b"];
  const local = ["Connection", "x-hop", "x-hop", "1"];
  let seen: IncomingMessage;
  const proxy = await proxyTo(box, (incoming, response) => {
    seen = incoming;
    response.sendDate = false;
    response.writeHead(429, "Slow Down", [...shared, ...local, "Content-Length", "2"]).end(Buffer.from("no"));
  });
  const headers = ["Host", `localhost:${proxy.port}`, ...shared, ...local, "Content-Length", "2"];
  const received = await send(`${proxy.url}?beta=true&a=%2f`, { headers, body: Buffer.from("{}") });
  expect(seen.url).toBe("/v1/messages?beta=true&a=%2f");
  expect(seen.rawHeaders).toEqual([
    "host",
    proxy.upstream.host,
    "connection",
    "keep-alive",
    ...shared,
    "content-length",
    "2",
  ]);
  expect(received).toMatchObject({ status: 429, statusMessage: "Slow Down" });
  expect(received.rawHeaders).toEqual([...shared, "Content-Length", "2", "Connection", "keep-alive"]);
});

test("any bytes in any chunks arrive as they were sent, both ways", async ({ box }) => {
  let [chunks, uploaded] = [[], undefined];
  const writeAll = async (stream) => {
    for (const chunk of chunks) await nextTurn(stream.write(chunk));
    stream.end();
  };
  const proxy = await proxyTo(box, async (incoming, response) => {
    uploaded = await buffer(incoming);
    await writeAll(response.writeHead(200, { "content-encoding": incoming.headers["content-encoding"] }));
  });
  const pieces = fc.array(fc.uint8Array({ minLength: 1, maxLength: 3000, size: "max" }), { maxLength: 12 });
  const property = fc.asyncProperty(
    pieces,
    fc.constantFrom("identity", "gzip", "br", "zstd"),
    async (given, encoding) => {
      chunks = given;
      const outgoing = request(proxy.url, { method: "POST", headers: { "content-encoding": encoding } });
      const [[response]] = await Promise.all([once(outgoing, "response"), writeAll(outgoing)]);
      const downloaded = await buffer(response);
      expect([downloaded, uploaded].map((bytes) => bytes.equals(Buffer.concat(given)))).toEqual([true, true]);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 40 });
});

test("headers and each chunk arrive before the next is sent, however long the silence between", async ({ box }) => {
  let upstream: ServerResponse;
  const proxy = await proxyTo(box, (_, response) => {
    upstream = response;
  });
  const anHourPasses = () => [0, 3_600_000, 0].map((milliseconds) => undiciClock.tick(milliseconds));
  const outgoing = request(proxy.url, { method: "POST" }).end("{}");
  await until(() => upstream);
  anHourPasses();
  upstream.flushHeaders();
  const [response] = await once(outgoing, "response");
  for (const chunk of ["one", "two"]) {
    anHourPasses();
    upstream.write(chunk);
    expect(String(await once(response, "data"))).toBe(chunk);
  }
  upstream.end();
  await once(response, "end");
});

test("a client that does not read holds the upstream back, and then gets everything", async ({ box }) => {
  const [megabyte, total] = [Buffer.alloc(2 ** 20), 200];
  let sent = 0;
  const proxy = await proxyTo(box, async (_, response) => {
    for (; sent < total; sent++) if (!response.write(megabyte)) await once(response, "drain");
    response.end();
  });
  const [response] = await once(request(proxy.url, { method: "POST" }).end("{}"), "response");
  for (let before = -1; before !== sent; await sleep(100)) before = sent;
  expect(sent).toBeLessThan(total / 2);
  let received = 0;
  for await (const chunk of response) received += chunk.length;
  expect(received).toBe(total * megabyte.length);
});

test.for(["before the headers", "within the body"])(
  "a client that leaves %s aborts the upstream request",
  async (when, { box }) => {
    let upstream: ServerResponse;
    const proxy = await proxyTo(box, (_, response) => {
      upstream = response;
      if (when === "within the body") response.write(": ping\n\n");
    });
    const outgoing = request(proxy.url, { method: "POST" })
      .on("error", () => {})
      .end("{}");
    await (when === "within the body" ? once(outgoing, "response") : until(() => upstream));
    outgoing.destroy();
    await once(upstream, "close");
    expect([upstream.writableEnded, proxy.failures]).toEqual([false, []]);
  },
);

test("an upstream that cannot be reached drops the socket, with no status", async ({ box }) => {
  const proxy = await proxyTo(box, `http://127.0.0.1:${await freePort()}`);
  expect(await send(proxy.url)).toEqual({ body: Buffer.alloc(0), error: "ECONNRESET" });
  expect(proxy.failures).toEqual(["connection refused"]);
});

test.for(["GET", "POST"])("a %s that the upstream hangs up on is not tried again", async (method, { box }) => {
  let attempts = 0;
  const proxy = await proxyTo(box, (incoming) => incoming.socket.destroy(void attempts++));
  expect(await send(proxy.url, { method, body: "" })).toMatchObject({ error: "ECONNRESET" });
  expect(attempts).toBe(1);
});

test("a stream that breaks off reaches the client as far as it came, as broken, and is a gap", async ({ box }) => {
  const start = sse(messageEvents(["Half"])).slice(0, -60);
  const proxy = await proxyTo(box, (_, response) => response.write(start, () => response.socket.end()));
  expect(await send(proxy.url)).toMatchObject({ status: 200, body: Buffer.from(start), error: "ECONNRESET" });
  await until(() => proxy.entries.length === 2);
  expect(proxy.entries[1].reason).toContain("the upstream broke off");
});

test("an answer that comes before the upload has ended still reaches the client", async ({ box }) => {
  const proxy = await proxyTo(box, (_, response) => response.writeHead(413).end("too large"));
  const outgoing = request(proxy.url, { method: "POST", headers: { "content-length": 1e8 } }).on("error", () => {});
  outgoing.write("{");
  const [response] = await once(outgoing, "response");
  expect([response.statusCode, await text(response)]).toEqual([413, "too large"]);
  outgoing.destroy();
});

test("a redirect and a HEAD are passed on, and are no exchange", async ({ box }) => {
  const proxy = await proxyTo(box, (_, response) => response.writeHead(307, { location: "/there" }).end());
  expect(await send(proxy.url, { method: "HEAD", body: "" })).toMatchObject({
    status: 307,
    headers: { location: "/there" },
  });
  expect(await send(`${proxy.url}/count_tokens`)).toMatchObject({ status: 307 });
  await proxy.close(0);
  expect(proxy.entries).toEqual([]);
});

test("it is no open relay, and turns a websocket away with 426", async ({ box }) => {
  let reached = 0;
  const proxy = await proxyTo(box, (_, response) => response.end(String(++reached)));
  const statusOf = async (line, ...headers) => {
    const socket = connect(proxy.port, "127.0.0.1");
    socket.write([`${line} HTTP/1.1`, ...headers, "", ""].join("\r\n"));
    return Number((await text(socket)).split(" ")[1]);
  };
  const host = `Host: 127.0.0.1:${proxy.port}`;
  expect(await statusOf(`CONNECT ${proxy.upstream.host}`, host)).toBe(405);
  expect(await statusOf(`GET ${proxy.upstream.href}`, host)).toBe(400);
  expect(await statusOf("GET /", `Host: shop.example:${proxy.port}`)).toBe(403);
  expect(await statusOf("GET /", host, "Origin: https://shop.example")).toBe(403);
  expect(await statusOf("GET /v1/responses", host, "Connection: Upgrade", "Upgrade: websocket")).toBe(426);
  expect(reached).toBe(0);
});

test("a stop lets the reply under way end, and journals it", async ({ box }) => {
  let upstream: ServerResponse;
  const proxy = await proxyTo(box, (_, response) => {
    upstream = response;
  });
  const asking = send(proxy.url);
  await until(() => upstream);
  const closing = proxy.close(60_000);
  upstream.end(sse(messageEvents(["Done."])));
  await closing;
  expect(await asking).toMatchObject({ status: 200, error: undefined });
  expect(proxy.entries).toMatchObject([{ reply: { complete: true } }]);
});

test.for([
  [{}, "/v1/messages", {}, "https://api.anthropic.com/v1/messages"],
  [{}, "/v1/responses", {}, "https://api.openai.com/v1/responses"],
  [{}, "/v1/models", { originator: "codex_exec" }, "https://api.openai.com/v1/models"],
  [{}, "/v1/responses", { "chatgpt-account-id": "1" }, "https://chatgpt.com/backend-api/codex/responses"],
  [{ upstream: "http://gw/a/" }, "/v1/messages", {}, "http://gw/a/v1/messages"],
  [{ upstream: "http://gw/a" }, "/v1/responses", { "chatgpt-account-id": "1" }, "http://gw/a/v1/responses"],
  [{ upstream: "http://gw/v1" }, "/v1/responses", {}, "http://gw/v1/responses"],
  [{ upstream: "http://gw/v1" }, "/responses", {}, "http://gw/v1/responses"],
  [{ upstream: "http://gw", codex: "http://other/openai" }, "/v1/responses", {}, "http://other/openai/responses"],
  [{ upstream: "http://gw" }, "//other/v1/messages", {}, "http://gw//other/v1/messages"],
])("with the upstreams %j, %s with %j is meant for %s", ([given, url, headers, expected]) => {
  const upstreams = Object.fromEntries(Object.entries(given).map(([api, base]) => [api, new URL(base)]));
  const { origin, path } = targetOf(upstreams, url, headers);
  expect(`${origin}${path}`).toBe(expected);
});

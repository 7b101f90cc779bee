/** What the proxy adds to a request and to a chunk, beside a direct connection and nginx, and its memory. Linux only. */

import { Agent, request } from "node:http";
import { join } from "node:path";
import { freePort, send, startProxyCommand, wireEntries } from "../test/support/proxy.ts";
import { REPOSITORY, Sandbox, until } from "../test/support/sandbox.ts";
import { memoryMb, quantile } from "./measure.ts";

const [WARM_UP_ROUNDS, ROUNDS, CHUNKS] = [30, 200, 5];
const STREAMS = 100;

type Routes = Record<"direct" | "nginx" | "swapwatch", string>;

/** A daemon that is reading a large history. */
export interface Backfill {
  isRunning(): boolean;
  stop(): Promise<unknown>;
}

type Timings = Record<keyof Routes, Timing[]>;

interface Timing {
  firstByte: number;
  chunks: number[];
}

/** Source code in tool results, with its quotes. The tools come last and no class is given, so the tap reads it all. */
function megabyteRequest(): Buffer {
  const content = 'import { total } from "./cart.ts";\nconst due = total(items) - discount; // in cents\n'.repeat(45);
  const message = { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content }] };
  const messages = Array(Math.ceil(1e6 / JSON.stringify(message).length)).fill(message);
  return Buffer.from(JSON.stringify({ model: "claude-fable-5", messages, tools: [{ name: "Bash" }], stream: true }));
}

const BODY = megabyteRequest();

function timeExchange(agent: Agent, base: string, chunks: number, pause: number): Promise<Timing> {
  const millisecondsSince = (start: bigint): number => Number(process.hrtime.bigint() - start) / 1e6;
  const options = { method: "POST", agent, headers: { "x-claude-code-session-id": "bench" } };
  return new Promise((resolve, reject) => {
    const timing: Timing = { firstByte: 0, chunks: [] };
    const start = process.hrtime.bigint();
    request(`${base}/v1/messages?chunks=${chunks}&pause=${pause}`, options, (response) => {
      if (response.statusCode !== 200) reject(new Error(`${base} answered ${response.statusCode}`));
      response.on("data", (data) => {
        timing.firstByte ||= millisecondsSince(start);
        for (const [, sent = ""] of String(data).matchAll(/sent (\d+)"/g))
          timing.chunks.push(millisecondsSince(BigInt(sent)));
      });
      response.on("end", () => resolve(timing)).on("error", reject);
    })
      .on("error", reject)
      .end(BODY);
  });
}

/** The routes take turns, so that a busy moment falls on all of them. */
async function sample(routes: Routes, agent: Agent, goOn: (round: number) => boolean): Promise<Timings> {
  const timings: Timings = { direct: [], nginx: [], swapwatch: [] };
  for (let round = 0; goOn(round); round++) {
    for (const route of Object.keys(timings) as (keyof Routes)[])
      timings[route].push(await timeExchange(agent, routes[route], CHUNKS, 3));
  }
  return timings;
}

function latencyLines(timings: Timings, when: string): string[] {
  const line = (what: string, pick: (timing: Timing) => number | number[]): string => {
    const at = (route: keyof Routes, share: number): number => quantile(timings[route].flatMap(pick), share);
    const added = (route: keyof Routes): string =>
      `${route} adds ${(at(route, 0.5) - at("direct", 0.5)).toFixed(2)} ms (p95 ${at(route, 0.95).toFixed(2)} in all)`;
    const direct = `direct ${at("direct", 0.5).toFixed(2)} ms (p95 ${at("direct", 0.95).toFixed(2)})`;
    return `  ${what}: ${direct}, ${added("nginx")}, ${added("swapwatch")}`;
  };
  return [
    `Proxy, ${when}: medians of ${timings.direct.length} requests a route`,
    line("first byte of a 1 MB request", (timing) => timing.firstByte),
    line("one chunk", (timing) => timing.chunks),
  ];
}

async function startNginx(box: Sandbox, upstream: string): Promise<string> {
  const port = await freePort();
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (it) => `${it}_temp_path ${box.home}/${it};`,
  );
  const config = `daemon off; master_process off; pid ${box.home}/nginx.pid; events {}
    http {
      access_log off; client_max_body_size 0; ${folders.join(" ")}
      upstream api { server ${new URL(upstream).host}; keepalive 8; }
      server {
        listen 127.0.0.1:${port};
        location / {
          proxy_pass http://api; proxy_http_version 1.1; proxy_set_header Connection "";
          proxy_buffering off; proxy_request_buffering off;
        }
      }
    }`;
  const args = ["nginx", "-e", "stderr", "-c", box.write("nginx.conf", config)];
  const nginx = box.spawn("env", args, { env: { PATH: `${box.env.PATH}:/usr/sbin` } });
  const url = `http://127.0.0.1:${port}`;
  await until(async () => {
    if (nginx.child.exitCode !== null) throw new Error(`nginx, from Debian's package, did not start: ${nginx.stderr}`);
    return (await send(url)).status === 200;
  });
  return url;
}

/** A proxy of its own, so that the peak is this test's. All the requests start in the same moment. */
async function memoryLine(box: Sandbox, upstream: string, agent: Agent): Promise<string> {
  const proxy = await startProxyCommand(box, ["--upstream", upstream]);
  const peak = (): string => `${memoryMb(proxy.child.pid, "VmHWM").toFixed(0)} MB`;
  const idle = peak();
  await Promise.all(Array.from({ length: STREAMS }, () => timeExchange(agent, proxy.url, 200, 20)));
  const busy = peak();
  await proxy.stop();
  return `Proxy, ${STREAMS} streams at once, each a 1 MB request and 200 chunks: peak RSS ${busy} (${idle} idle)`;
}

export async function benchProxy(startBackfill: () => Promise<Backfill>): Promise<string[]> {
  const box = new Sandbox();
  const agent = new Agent({ keepAlive: true });
  try {
    const api = box.spawn(process.execPath, ["--import", "tsx", join(import.meta.dirname, "proxy-upstream.ts")], {
      cwd: REPOSITORY,
    });
    const direct = `http://127.0.0.1:${await until(
      () => api.stdout.trim(),
      () => `the upstream: ${api.stderr}`,
    )}`;
    const proxy = await startProxyCommand(box, ["--upstream", direct]);
    const routes = { direct, nginx: await startNginx(box, direct), swapwatch: proxy.url };
    await sample(routes, agent, (round) => round < WARM_UP_ROUNDS);
    const idle = await sample(routes, agent, (round) => round < ROUNDS);
    const backfill = await startBackfill();
    const busy = await sample(routes, agent, backfill.isRunning).finally(backfill.stop);
    const lines = [...latencyLines(idle, "idle"), ...latencyLines(busy, "during a backfill")];
    await proxy.stop();
    lines.push(await memoryLine(box, direct, agent));
    const entries = wireEntries(box);
    const read = entries.filter((entry) => entry.reply?.complete && entry.offersTools).length;
    const sent = WARM_UP_ROUNDS + ROUNDS + busy.direct.length + STREAMS;
    const gaps = entries.filter((entry) => entry.event === "gap").length;
    return [...lines, `Proxy, tap: ${read} of ${sent} exchanges read in full, ${gaps} gaps`];
  } finally {
    agent.destroy();
    await box.dispose();
  }
}

/** The proxy as a process, servers to put behind it, and replies as each API words them. */

import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { BIN, jsonLines, until } from "./sandbox.ts";

export const RUN = [process.execPath, BIN, "run"];

export async function startProxyCommand(box, args, options?) {
  const running = box.spawn(process.execPath, [BIN, "proxy", "--port", "0", ...args], options);
  const { port } = await until(() => {
    if (running.child.exitCode !== null) throw new Error(`the proxy exited: ${running.stderr}`);
    return JSON.parse(
      running.stderr
        .split("\n")
        .slice(0, -1)
        .find((line) => line.includes('"port"')) ?? "null",
    );
  });
  const stop = () => running.child.kill() && running.exited;
  return Object.assign(running, { port, url: `http://127.0.0.1:${port}`, stop });
}

export function wireJournals(box) {
  const folder = join(box.state, "journals");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".wire.jsonl")).map((name) => join(folder, name));
}

export const wireEntries = (box) => wireJournals(box).flatMap((file) => jsonLines(box.read(file)));

export async function listen(box, server, port = 0) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  box.cleanUps.push(() => server.close().closeAllConnections?.());
  return server.address().port;
}

/** Resolves to its URL. */
export const serve = async (box, handler) => `http://127.0.0.1:${await listen(box, createServer(handler))}`;

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves with whatever arrived, and `error` if the connection broke. Nothing is decoded. */
export function send(url, { body = '{"model":"claude-fable-5"}', ...options }: Record<string, unknown> = {}) {
  return new Promise((resolve) => {
    const chunks = [];
    let head = {};
    const finish = (error?) => resolve({ ...head, body: Buffer.concat(chunks), error: error?.code });
    const outgoing = request(url, { method: "POST", agent: false, ...options }, (response) => {
      const { statusCode: status, statusMessage, headers, rawHeaders } = response;
      head = { status, statusMessage, headers, rawHeaders };
      response
        .on("data", (chunk) => chunks.push(chunk))
        .on("end", finish)
        .on("error", finish);
    });
    outgoing.on("error", finish).end(body);
  });
}

export const sse = (events, newline = "\n") =>
  events.map((event) => [`event: ${event.type}`, `data: ${JSON.stringify(event)}`, "", ""].join(newline)).join("");

/** A block is text, or a content block. */
export function messageEvents(blocks, { id = "msg_1", model = "claude-fable-5", ending = {}, usage = {} } = {}) {
  const streamed = (block, index) => {
    const isText = typeof block === "string";
    const pieces = (isText ? block : (JSON.stringify(block.input) ?? "")).match(/.{1,7}/gsu) ?? [];
    const start = isText ? { type: "text", text: "" } : { ...block, ...(block.input && { input: {} }) };
    return [
      { type: "content_block_start", index, content_block: start },
      ...pieces.map((piece) => ({
        type: "content_block_delta",
        index,
        delta: isText ? { type: "text_delta", text: piece } : { type: "input_json_delta", partial_json: piece },
      })),
      { type: "content_block_stop", index },
    ];
  };
  return [
    { type: "message_start", message: { id, model, content: [], usage: { input_tokens: 6, output_tokens: 1 } } },
    { type: "ping" },
    ...blocks.flatMap(streamed),
    { type: "message_delta", delta: { stop_reason: "end_turn", ...ending }, usage: { output_tokens: 50, ...usage } },
    { type: "message_stop" },
  ];
}

/** A zstd frame of stored blocks. A number among them is a run of that many spaces, which takes four bytes. */
export function zstdFrame(blocks, windowLog = 17) {
  const encoded = blocks.flatMap((block, index) => {
    const isRun = typeof block === "number";
    const header = Buffer.alloc(3);
    header.writeUIntLE((isRun ? block * 8 + 2 : block.length * 8) + Number(index === blocks.length - 1), 0, 3);
    return [header, isRun ? Buffer.from(" ") : block];
  });
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]), ...encoded]);
}

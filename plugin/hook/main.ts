/**
 * The command that a client runs on each event. It is a bundle of its own, because it runs before every tool call:
 * nothing heavy may be imported here. It exits 0, but for a headless run's last line.
 */

import { readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../probes/util/errors.ts";
import { pause } from "../../store/files/wait.ts";
import type * as Handler from "./handle.ts";
import { type HookOptions, readHookArguments } from "./hook-options.ts";
import { loadCompiled } from "./load-compiled.ts";

const MAX_PAYLOAD_BYTES = 32 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;
const INPUT_PATIENCE_MS = 2000;

/** Streams cost milliseconds to load, so the descriptor is read directly. It may be non-blocking. */
function readChunk(chunk: Buffer): number {
  for (let waited = 0; waited < INPUT_PATIENCE_MS; waited++) {
    try {
      return readSync(0, chunk);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") break;
      pause(1);
    }
  }
  return 0;
}

/** Reads to the end even when it keeps no more, so that the client's write does not fail. */
function readPayload(): Handler.Payload {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  const kept: Buffer[] = [];
  let total = 0;
  for (let read = readChunk(chunk); read > 0; read = readChunk(chunk)) {
    total += read;
    if (total <= MAX_PAYLOAD_BYTES) kept.push(Buffer.from(chunk.subarray(0, read)));
  }
  const tooLarge = total > MAX_PAYLOAD_BYTES;
  return { text: Buffer.concat(tooLarge ? kept.slice(0, 1) : kept).toString(), tooLarge };
}

/** Node's own modules are loaded when first used: most events need no `node:crypto`. */
function requireLazily(id: string): unknown {
  return new Proxy({}, { get: (_, key) => require(id)[key] });
}

async function run(options: HookOptions): Promise<void> {
  // When the process started, which is the nearest that it knows to the event's own time.
  const at = Math.round(Date.now() - process.uptime() * 1000);
  let handler: ReturnType<typeof loadCompiled<typeof Handler>>;
  try {
    handler = loadCompiled(join(__dirname, "hook-handler.cjs"), join(options.state, "hook.cache"), requireLazily);
  } catch {
    const systemMessage = 'swapwatch: The guard is off, as its code cannot be loaded. Run "swapwatch doctor".';
    if (options.guards.length > 0) writeSync(1, `${JSON.stringify({ systemMessage })}\n`);
    return;
  }
  const answer = await handler.exports.handleHook(readPayload(), options, at);
  if (typeof answer?.stderr === "string") {
    writeSync(2, answer.stderr);
    process.exitCode = 2;
  } else if (answer) writeSync(1, `${JSON.stringify(answer)}\n`);
  if (handler.saveCache) {
    await handler.exports.warmUp();
    handler.saveCache();
  }
}

const options = readHookArguments(process.argv.slice(2));
// The client may have gone, which must not fail the session.
if (options) run(options).catch(() => {});
else writeSync(2, 'A client runs this file; "swapwatch install" sets it up.\n');

/** A Messages API on loopback that answers from a script, for the real Claude Code to talk to. */

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const newId = (prefix) => `${prefix}_01${randomBytes(11).toString("hex")}`;

/**
 * A reply is `{ parts, flagged?, servedBy?, status? }`. A part is text, a call, or a pause: milliseconds, or a function to await.
 * `flagged` ends it in a refusal of that category, and `status` makes it an HTTP error.
 */
export const call = (name, input) => ({ type: "tool_use", id: newId("toolu"), name, input });
export const bash = (command) => call("Bash", { command, description: "Run it" });

/** From here on, the server has another model write the response. */
export const handOver = (from, to) => ({ type: "fallback", from: { model: from }, to: { model: to } });

const isPause = (part) => typeof part === "number" || typeof part === "function";

function describeRequest(headers, body) {
  const userTurns = body.messages.filter(({ role }) => role === "user").map(({ content }) => JSON.stringify(content));
  return {
    headers,
    body,
    model: body.model,
    isSideRequest: !body.tools?.length,
    agent: headers["x-claude-code-agent-id"],
    opening: userTurns[0] ?? "",
    latest: userTurns.at(-1) ?? "",
    history: JSON.stringify(body.messages),
  };
}

async function stream(response, message, parts) {
  const emit = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  const { content, stop_reason, stop_details, usage } = message;
  emit("message_start", {
    message: { ...message, content: [], stop_reason: null, stop_details: null, usage: { ...usage, output_tokens: 1 } },
  });
  let index = 0;
  for (const part of parts) {
    if (isPause(part)) {
      await (typeof part === "number" ? sleep(part, undefined, { ref: false }) : part());
      continue;
    }
    const block = content[index];
    if (block.type === "fallback") {
      emit("content_block_start", { index, content_block: block });
      emit("content_block_stop", { index: index++ });
      continue;
    }
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    emit("content_block_start", { index, content_block: { ...block, ...empty } });
    emit("content_block_delta", { index, delta });
    emit("content_block_stop", { index: index++ });
  }
  emit("message_delta", { delta: { stop_reason, stop_details, stop_sequence: null }, usage });
  emit("message_stop", {});
  response.end();
}

export async function startMessagesApi(script, port = 0) {
  const requests = [];
  const cached = new Map();

  function messageFor(request, { parts, flagged, servedBy = request.model }) {
    const content = parts
      .filter((part) => !isPause(part))
      .map((part) => (typeof part === "string" ? { type: "text", text: part } : part));
    // Each model has a cache of its own for each conversation, as on the real service.
    const cache = `${request.headers["x-claude-code-session-id"]} ${request.agent} ${request.isSideRequest} ${servedBy}`;
    const context =
      (request.isSideRequest ? 500 : request.agent ? 15_000 : 80_000) + 150 * request.body.messages.length;
    const read = Math.min(context, cached.get(cache) ?? 0);
    cached.set(cache, context);
    return {
      id: newId("msg"),
      type: "message",
      role: "assistant",
      model: servedBy,
      content,
      stop_reason: flagged ? "refusal" : content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn",
      stop_details: flagged ? { type: "refusal", category: flagged } : null,
      usage: {
        input_tokens: 6,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: context - read,
        output_tokens: 50 * content.length,
      },
    };
  }

  const server = createServer(async (incoming, response) => {
    const head = (status, type = "application/json") =>
      response.writeHead(status, { "content-type": type, "request-id": newId("req") });
    if (!/\/v1\/messages(\?|$)/.test(incoming.url)) return head(404).end("{}");
    const request = describeRequest(incoming.headers, await json(incoming));
    requests.push(request);
    const reply = request.isSideRequest ? { parts: ["ok"] } : await script(request);
    if (reply.status) {
      const type = reply.status === 529 ? "overloaded_error" : "api_error";
      return head(reply.status).end(JSON.stringify({ type: "error", error: { type, message: type } }));
    }
    const message = messageFor(request, reply);
    return request.body.stream
      ? stream(head(200, "text/event-stream"), message, reply.parts)
      : head(200).end(JSON.stringify(message));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

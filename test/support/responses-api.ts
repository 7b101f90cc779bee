/** A Responses API on loopback that answers from a script, and the real Codex run against it. */

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { codexBinary } from "./clients.ts";
import { newId } from "./messages-api.ts";

export const SOL = "gpt-6.2-sol";
export const LUNA = "gpt-6-luna";

export const say = (text) => ({
  type: "message",
  id: newId("msg"),
  role: "assistant",
  phase: "final_answer",
  content: [{ type: "output_text", text }],
});
export const useTool = (name, input, more = {}) => ({
  type: "function_call",
  id: newId("fc"),
  call_id: newId("call"),
  name,
  arguments: JSON.stringify(input),
  ...more,
});

/**
 * A reply is `{ items, servedBy?, quietly?, errorCode?, inputTokens? }`.
 * `quietly` leaves out the header by which Codex notices a reroute.
 */
export async function startResponsesApi(script) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== "POST" || !incoming.url.endsWith("/responses")) return response.writeHead(404).end();
    const body = await json(incoming);
    const request = { headers: incoming.headers, body, model: body.model, history: JSON.stringify(body.input) };
    requests.push(request);
    const { items = [], servedBy: model = body.model, quietly, errorCode, inputTokens = 9000 } = await script(request);
    const id = newId("resp");
    const emit = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    response.writeHead(200, {
      "content-type": "text/event-stream",
      "x-request-id": newId("req"),
      ...(!quietly && { "openai-model": model }),
    });
    emit("response.created", { response: { id, model } });
    for (const item of items) emit("response.output_item.done", { item });
    const usage = {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: 7000 },
      output_tokens: 60,
      total_tokens: inputTokens + 60,
    };
    if (errorCode)
      emit("response.failed", {
        response: { id, model, error: { code: errorCode, message: "This request has been flagged for review." } },
      });
    else emit("response.completed", { response: { id, model, usage } });
    response.end();
  });
  // Codex tries a websocket first, and takes this answer to mean server-sent events.
  server.on("upgrade", (_, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\nContent-Length: 0\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

export async function runCodex(box, script, { wrap = [], baseUrl = (url) => url, args: extra = [] } = {}) {
  const api = await startResponsesApi(script);
  box.cleanUps.push(api.close);
  box.write(
    ".codex/config.toml",
    `openai_base_url = "${await baseUrl(api.url)}"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\n`,
  );
  const [program, ...args] = [
    ...wrap,
    codexBinary(),
    "exec",
    "--json",
    "--skip-git-repo-check",
    "--sandbox",
    "danger-full-access",
    "--model",
    SOL,
    ...extra,
    "Grade this essay",
  ];
  return { ...(await box.exec(program, args, { env: { CODEX_API_KEY: "a-made-up-key" } })), requests: api.requests };
}

export const codexScenarios = {
  clean: (request) => ({
    items: [
      request.history.includes("function_call_output")
        ? say("Grade: B")
        : useTool("exec_command", { cmd: "echo graded >> grades.log" }),
    ],
  }),
  rerouted: () => ({ servedBy: LUNA, items: [say("Grade: C")] }),
  refused: () => ({ errorCode: "cyber_policy" }),
};

/** The main thread starts one agent and waits for it. `agentReply` is the agent's answer. */
export function withCodexAgent(agentReply) {
  const steps = [
    useTool("spawn_agent", { task_name: "check", message: "Check the sources" }, { namespace: "collaboration" }),
    useTool("wait_agent", { timeout_ms: 60_000 }, { namespace: "collaboration" }),
  ];
  return ({ headers }) => (headers["x-openai-subagent"] ? agentReply : { items: [steps.shift() ?? say("Grade: B")] });
}

/** One judge's run as each SDK and harness saves it, and the archives that people pack them in. */

import { crc32, deflateRawSync } from "node:zlib";
import tarStream from "tar-stream";
import { messageEvents, sse, zstdFrame } from "./proxy.ts";
import { toLines } from "./sandbox.ts";
import { FABLE } from "./scenarios.ts";

export const ANSWER = "Grade: seven";

export const message = (n, model, fields = {}) => ({
  id: `msg_${n}`,
  type: "message",
  role: "assistant",
  model,
  content: [{ type: "text", text: ANSWER }],
  stop_reason: "end_turn",
  ...fields,
});

export const REFUSAL = { content: [], stop_reason: "refusal", stop_details: { type: "refusal", category: "bio" } };

export function events(n, model, { session_id = `session-${n}`, asked = FABLE, reply = {} } = {}) {
  return [
    { type: "system", subtype: "init", session_id, uuid: `init-${n}`, model: asked, claude_code_version: "2.1.358" },
    { type: "assistant", session_id, uuid: `row-${n}`, message: message(n, model, reply) },
    { type: "result", subtype: "success", session_id, uuid: `end-${n}`, is_error: false, result: ANSWER },
  ];
}

/** Early versions of the SDK put no session id on an assistant's message. */
const sdkMessages = (n, model) => [
  { subtype: "init", data: events(n, model)[0] },
  { content: [{ text: ANSWER }], model, parent_tool_use_id: null, error: null },
  { subtype: "success", is_error: false, num_turns: 1, session_id: `session-${n}`, result: ANSWER },
];

export const completion = (n, model, choice = {}) => ({
  id: `chatcmpl-${n}`,
  object: "chat.completion",
  model,
  choices: [{ message: { role: "assistant", content: ANSWER }, finish_reason: "stop", ...choice }],
});

export function piOutput(n, responseModel, fields = {}) {
  const content = [{ type: "text", text: ANSWER }];
  const reply = {
    role: "assistant",
    api: "openai-completions",
    model: FABLE,
    responseModel,
    content,
    stopReason: "stop",
  };
  const message = { ...reply, responseId: `chatcmpl-${n}`, ...fields };
  return [
    { type: "session", version: 3, id: `pi-${n}`, cwd: "/work/shop" },
    { type: "message_end", message: { role: "user", content: "Grade this", timestamp: 1 } },
    { type: "message_start", message },
    { type: "message_end", message },
    { type: "agent_end", messages: [message] },
  ];
}

export const response = (n, model) => ({
  id: `resp_${n}`,
  object: "response",
  status: "completed",
  model,
  error: null,
  output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text: ANSWER }] }],
});

export const inspectOutput = (model, choice = {}) => ({
  model,
  choices: [{ message: { role: "assistant", content: ANSWER }, stop_reason: "stop", ...choice }],
});

export const inspectSample = (id, model, fields = {}) => ({
  id,
  epoch: 1,
  input: "Grade this",
  target: "",
  output: inspectOutput(model),
  events: [{ event: "model", model: `anthropic/${FABLE}`, output: inspectOutput(model) }],
  ...fields,
});

export const inspectLog = (samples, fields = {}) => ({
  version: 2,
  status: "success",
  eval: { task: "grade", model: `anthropic/${FABLE}` },
  samples,
  ...fields,
});

export const trajectory = (n, model, { agent = "claude-code", steps = [] } = {}) => ({
  schema_version: "ATIF-v1.6",
  session_id: `session-${n}`,
  agent: { name: agent, version: "1", model_name: FABLE },
  steps: [{ source: "user", message: "Grade this" }, ...steps, { source: "agent", model_name: model, message: ANSWER }],
});

export const exchange = (n, model, fields = {}, reply = {}) => ({
  swapwatch: 1,
  source: "wire",
  event: "exchange",
  at: 1_790_000_000_000 + n,
  session: "anon0123456789ab",
  client: "claude-code",
  offersTools: false,
  requested: FABLE,
  status: 200,
  reply: { id: `msg_${n}`, model, chars: 5, calls: [], complete: true, ...reply },
  ...fields,
});

/** Each gives the records of run `n`, which asked for Fable and which `model` answered. */
export const FORMATS = {
  "stream-json": events,
  "an SDK dump": sdkMessages,
  "an SDK dump with class names": (n, model) =>
    sdkMessages(n, model).map((it, i) => ({ type: `${["System", "Assistant", "Result"][i]}Message`, ...it })),
  "an SDK dump keyed by class": (n, model) =>
    sdkMessages(n, model).map((it, i) => ({ [`${["System", "Assistant", "Result"][i]}Message`]: it })),
  "an execution file": (n, model) => events(n, model).map((it) => (it.result ? { ...it, session_id: undefined } : it)),
  "a batch result": (n, model) => [
    { custom_id: `case-${n}`, result: { type: "succeeded", message: message(n, model) } },
  ],
  "an OpenAI batch result": (n, model) => [
    { custom_id: `case-${n}`, response: { body: response(n, model) }, error: null },
  ],
  "a Messages reply": (n, model) => [message(n, model)],
  "a Messages stream": (n, model) => {
    const [start, ...rest] = messageEvents([ANSWER], { id: `msg_${n}`, model });
    return [{ ...start, message: { ...start.message, type: "message" } }, ...rest];
  },
  "a Responses reply": (n, model) => [response(n, model)],
  "a Responses stream": (n, model) => [
    { type: "response.created", response: { ...response(n, model), output: [] } },
    { type: "response.completed", response: response(n, model) },
  ],
  "a chat completion": (n, model) => [completion(n, model)],
  "a chat stream": (n, model) =>
    [{ delta: { content: ANSWER } }, { delta: {}, finish_reason: "stop" }].map((choice) => ({
      id: `chatcmpl-${n}`,
      object: "chat.completion.chunk",
      model,
      choices: [choice],
    })),
  "pi's output": piOutput,
  "an Inspect log": (n, model) => [inspectLog([inspectSample(n, model)])],
  "an ATIF trajectory": (n, model) => [trajectory(n, model)],
  "a wire journal": (n, model) => [exchange(n, model)],
};

/** Formats that are not read. */
export const UNKNOWN_FORMATS = {
  "Gemini CLI's output": (n, model) => [
    { type: "init", session_id: `session-${n}`, model },
    { type: "message", role: "assistant", content: ANSWER },
  ],
  "OpenCode's output": (n) => [
    { type: "step_finish", sessionID: `s${n}`, part: { text: ANSWER, tokens: { output: 3 } } },
  ],
  "a harness's own summary": (n, model) => [{ case: n, model, answer: ANSWER }],
};

export const WRAPPERS = {
  none: (records) => records,
  "under a key": (records) => [{ case: 7, events: records }],
  deep: (records) => [{ study: { attempts: [{ log: { records } }] } }],
  "each by itself": (records) => records.map((event, index) => ({ index, event })),
  "as printed text": (records) => [{ returncode: 0, stdout: toLines(records) }],
  "in a record like a client's": (records) => [{ type: "run", session_id: "mine", events: records }],
  "in a record like a transcript's": (records) => [{ type: "run", sessionId: "mine", events: records }],
};

export const LAYOUTS = {
  lines: toLines,
  array: (records) => JSON.stringify(records),
  pretty: (records) => JSON.stringify(records.length === 1 ? records[0] : records, null, 2),
  "log lines": (records) => records.map((record) => `12:00:01 INFO ${JSON.stringify(record)}\n`).join(""),
  "server-sent events": sse,
};

export function zstd(bytes) {
  const blocks = Array.from({ length: Math.ceil(bytes.length / 1000) }, (_, i) =>
    bytes.subarray(i * 1000, (i + 1) * 1000),
  );
  return zstdFrame(blocks);
}

/** `method` is 0 for none, 8 for deflate or 93 for zstd. `size` overstates or understates each file's. */
export function zip(files, { method = 8, size = undefined } = {}) {
  const fields = (...sized) =>
    Buffer.concat(
      sized.map(([bytes, value]) => {
        const field = Buffer.alloc(bytes);
        field.writeUIntLE(value, 0, Math.min(bytes, 6));
        return field;
      }),
    );
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(content)];
    const packed = method === 8 ? deflateRawSync(bytes) : method === 93 ? zstd(bytes) : bytes;
    const sizes = fields([4, crc32(bytes)], [4, packed.length], [4, size ?? bytes.length]);
    const header = Buffer.concat([fields([2, 20], [2, 0x800], [2, method], [4, 0]), sizes, fields([4, name.length])]);
    directory.push(fields([4, 0x02014b50], [2, 20]), header, fields([10, 0], [4, offset]), name);
    entries.push(Buffer.concat([fields([4, 0x04034b50]), header, name, packed]));
    offset += entries.at(-1).length;
  }
  const [listed, count] = [Buffer.concat(directory), [2, entries.length]];
  return Buffer.concat([...entries, listed, fields([8, 0x06054b50], count, count, [4, listed.length], [6, offset])]);
}

export async function tar(files) {
  const pack = tarStream.pack();
  for (const [name, content] of Object.entries(files)) pack.entry({ name }, content);
  pack.finalize();
  const chunks = [];
  for await (const chunk of pack) chunks.push(chunk);
  return Buffer.concat(chunks);
}

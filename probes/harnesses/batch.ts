/** The results of a Message Batch, or of an OpenAI batch. Each `custom_id` is a run. */

import type { WireReply } from "../journals/wire-journal.ts";
import { isObject, type Json, name, object, oneOf } from "../util/json.ts";
import { addApiCall, NO_REPLY } from "./api-call.ts";
import { isCompletion, readCompletion } from "./chat-reply.ts";
import type { HarnessContext, HarnessFormat } from "./harness.ts";
import { readMessage } from "./messages-reply.ts";
import { isResponseObject, readResponseObject } from "./responses-reply.ts";

const RESULTS = ["succeeded", "errored", "canceled", "expired"];

function isOpenAiResult({ response, error }: Json): boolean {
  const body = object(object(response).body);
  return isResponseObject(body) || isCompletion(body) || Boolean(body.error) || (response === null && Boolean(error));
}

/** A line of the file that was sent. */
function isRequest({ params, method, body }: Json): boolean {
  return typeof object(method ? body : params).model === "string";
}

function replyIn({ result, response }: Json, context: HarnessContext): WireReply {
  const { body } = object(response);
  if (object(result).type === "succeeded") return readMessage(object(object(result).message), context);
  if (!isObject(body)) return NO_REPLY;
  return isCompletion(body) ? readCompletion(body, context) : readResponseObject(body, context);
}

function isResult(record: Json): boolean {
  return Boolean(oneOf(object(record.result).type, RESULTS)) || isOpenAiResult(record);
}

export const batch: HarnessFormat = {
  id: "batch",
  name: "batch results",
  recognises: (record) => typeof record.custom_id === "string" && (isResult(record) || isRequest(record)),
  decode(record, context) {
    if (!isResult(record)) return;
    const reply = replyIn(record, context);
    const usage = reply.usage?.map((part) => ({ ...part, batch: true }));
    addApiCall({ ...reply, usage }, context, name(record.custom_id));
  },
};

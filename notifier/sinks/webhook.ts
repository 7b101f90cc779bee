/** Webhooks: signed JSON for a program, Slack's format and ntfy's for a person. */

import { createHmac } from "node:crypto";
import { type Alert, atLeast, type Severity } from "../../probes/finding.ts";
import { shorten, toJson } from "../../probes/util/text.ts";
import { type WebhookSettings, webhookName } from "../../store/settings/sink-settings.ts";
import { composeNotice, type Notice } from "../notices.ts";
import { alertId, isTest, outbound } from "../outbound.ts";
import { type Message, poster } from "../post.ts";
import type { Sink } from "../sink.ts";

function sign(content: string, secret: string): string {
  const key = secret.startsWith("whsec_") ? Buffer.from(secret.slice("whsec_".length), "base64") : secret;
  return `v1,${createHmac("sha256", key).update(content).digest("base64")}`;
}

/** The headers are those of Standard Webhooks. */
function jsonMessage(alert: Alert, machine: string, secret: string | undefined): Message {
  const [id, timestamp] = [alertId(alert), String(Math.floor(Date.now() / 1000))];
  const body = toJson({ id, machine, ...(isTest(alert) && { test: true }), ...alert });
  return {
    headers: {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      ...(secret && { "webhook-signature": sign(`${id}.${timestamp}.${body}`, secret) }),
    },
    body,
  };
}

/** At three bytes a character, this stays under the 4,096 bytes past which ntfy wants an attachment. */
const MOST_CHARACTERS = 1300;
const NTFY_PRIORITY: Record<Severity, string> = { info: "default", warning: "high", critical: "urgent" };
const ZERO_WIDTH_SPACE = "\u200b";

/** The last line says what to do, so a cut spares it. */
function bodyOf({ lines }: Notice): string {
  const last = shorten(lines.at(-1) ?? "", MOST_CHARACTERS / 2);
  return [shorten(lines.slice(0, -1).join("\n"), MOST_CHARACTERS - last.length), last].filter(Boolean).join("\n");
}

/** Slack needs only the entities. Servers that copy its format also act on a bare @name or address. */
function defuse(text: string): string {
  return text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll("`", "'")
    .replace(/@|:(?=\/\/)|\bwww(?=\.)/gi, `$&${ZERO_WIDTH_SPACE}`);
}

/** Text from a transcript must not become markup, a link or a mention. */
function slackMessage(notice: Notice, machine: string): Message {
  // Nothing inside a code block is read as markup, and with no backtick left nothing can close it.
  const block = `\`\`\`\n${defuse(`${notice.title}\n${bodyOf(notice)}`)}\n\`\`\``;
  const text = `swapwatch on ${defuse(machine)}: ${notice.severity}\n${block}`;
  return {
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ text, parse: "none", link_names: false, unfurl_links: false, unfurl_media: false }),
  };
}

export function ntfyMessage(notice: Notice, machine: string): Message {
  const title = shorten(`swapwatch on ${machine}: ${notice.title}`, 200);
  return {
    headers: {
      "content-type": "text/plain; charset=utf-8",
      // A header holds only ASCII, and ntfy decodes this form (RFC 2047).
      title: `=?UTF-8?B?${Buffer.from(title).toString("base64")}?=`,
      priority: NTFY_PRIORITY[notice.severity],
    },
    body: bodyOf(notice),
  };
}

export function webhookSink(settings: WebhookSettings, machine: string): Sink {
  const { url, format = "json", minSeverity = "warning", details, secret, token } = settings;
  const post = poster({ url, headers: token ? { authorization: `Bearer ${token}` } : {} });
  const messagesFor = (alerts: Alert[]): Message[] =>
    format === "json"
      ? alerts.map((alert) => jsonMessage(alert, machine, secret))
      : [(format === "slack" ? slackMessage : ntfyMessage)(composeNotice(alerts), machine)];
  return {
    name: webhookName(settings),
    pace: format === "json" ? 1 : "grouped",
    respectsMutes: true,
    wants: (alert) => atLeast(alert.finding.severity, minSeverity),
    async send(alerts, signal) {
      for (const message of messagesFor(alerts.map((alert) => outbound(alert, details)))) await post(message, signal);
    },
  };
}

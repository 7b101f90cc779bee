/** What the settings say of each sink. The plugin checks them too, so this needs no Node. */

import * as z from "zod/mini";
import { SEVERITIES } from "../../probes/probe.ts";

export const webhookSettings = z
  .strictObject({
    url: z
      .string()
      .check(
        z.refine(
          (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
          "it must be an address that starts with http:// or https://",
        ),
      ),
    format: z.optional(z.enum(["json", "slack", "ntfy"])),
    name: z.optional(z.string().check(z.regex(/^[\w-]{1,40}$/, "it may hold up to 40 letters, digits and dashes"))),
    /** Signs the JSON format. */
    secret: z.optional(z.string().check(z.trim(), z.minLength(1))),
    /** Sent as a bearer token. */
    token: z.optional(z.string().check(z.regex(/^[!-~]+$/, "it must be printable ASCII with no spaces"))),
    minSeverity: z.optional(z.enum(SEVERITIES)),
    /** Paths, commands and descriptions may leave the machine. */
    details: z.optional(z.boolean()),
  })
  .check(z.refine(({ secret, format = "json" }) => !secret || format === "json", 'only "json" takes a "secret"'));

export type WebhookSettings = z.infer<typeof webhookSettings>;

export function webhookName({ name, format = "json" }: Pick<WebhookSettings, "name" | "format">): string {
  return name ?? (format === "json" ? "webhook" : format);
}

export const otlpSettings = z.strictObject({
  enabled: z.boolean(),
  heartbeatSeconds: z.optional(z.int().check(z.positive(), z.lte(86_400))),
  minSeverity: z.optional(z.enum(SEVERITIES)),
  details: z.optional(z.boolean()),
});

export type OtlpSettings = z.infer<typeof otlpSettings>;

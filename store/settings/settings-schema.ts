/** What config.json may hold. docs/settings.md explains each key. */

import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { CLIENTS } from "../../probes/clients/list.ts";
import { canonicalModel } from "../../probes/clients/models.ts";
import { EXTRA_RULE_CLASSES } from "../../probes/commands/rule-table.ts";
import { inWords } from "../../probes/util/text.ts";
import { otlpSettings, webhookName, webhookSettings } from "./sink-settings.ts";

z.config(english());

const model = z.pipe(
  z
    .string()
    .check(
      z.refine((name) => canonicalModel(name) !== undefined, "it must name a model, such as claude-opus-4-8 or opus"),
    ),
  z.transform((name) => canonicalModel(name) ?? name),
);
const count = z.int().check(z.positive());
const price = z.number().check(z.nonnegative());
const word = z.string().check(z.trim(), z.minLength(1));

function perClient<Value extends z.ZodMiniType>(value: Value, example: string) {
  const byClient = z.partialRecord(z.enum(CLIENTS.map(({ id }) => id)), value);
  return z.union(
    [value, byClient],
    `it must be ${example}, or one for each of ${inWords(
      CLIENTS.map(({ id }) => id),
      "and",
    )}`,
  );
}

const expectations = {
  expectedModel: model,
  expectedEffort: perClient(word.check(z.toLowerCase()), 'a level such as "high"'),
  expectedContextWindow: perClient(z.int().check(z.gte(1000)), "a number of tokens such as 1000000"),
};

const agentCount = z.int().check(z.nonnegative());
const budget = z.partial(z.strictObject({ running: agentCount, total: agentCount, depth: count, usd: price }));

const effectRule = z
  .strictObject({
    class: z.enum(EXTRA_RULE_CLASSES),
    command: z.optional(word),
    flags: z.optional(z.array(word)),
    tool: z.optional(word),
  })
  .check(
    z.refine(
      (rule) => (rule.command === undefined) !== (rule.tool === undefined),
      'it needs either "command" or "tool"',
    ),
  );

const absolutePath = word.check(z.regex(/^(\/|~(\/|$))/, "it must be a path, starting with / or ~/"));
const exemption = z
  .strictObject({ command: z.optional(word), path: z.optional(absolutePath) })
  .check(
    z.refine((it) => (it.command === undefined) !== (it.path === undefined), 'it needs either "command" or "path"'),
  );
const guard = z.partial(
  z.strictObject({
    protectedBranches: z.array(word),
    protectedPaths: z.array(absolutePath),
    protectedContexts: z.array(word),
    exempt: z.array(exemption),
  }),
);

const BUILT_IN_SINKS = ["terminal", "desktop", "websocket", "otlp"];
const webhooks = z.array(webhookSettings).check(
  z.refine((all) => {
    const names = [...BUILT_IN_SINKS, ...all.map(webhookName)];
    return new Set(names).size === names.length;
  }, 'two sinks have one name, so each needs a "name" of its own'),
);

export const settingsSchema = z.partial(
  z.strictObject({
    watch: z.array(word),
    port: z.int().check(z.gte(0), z.lte(65535)),
    desktop: z.boolean(),
    watcher: z.boolean(),
    tellModel: z.boolean(),
    ...expectations,
    projects: z.record(z.string().check(z.regex(/^[/~]/)), z.partial(z.strictObject(expectations)), {
      error: ({ code }) => (code === "invalid_key" ? "it must be a folder's path, starting with / or ~" : undefined),
    }),
    acceptedSwitches: z.array(z.strictObject({ from: model, to: model })),
    agentBurst: z.partial(z.strictObject({ perMinute: count, total: count })),
    agentBudget: z.partial(z.strictObject({ session: budget, machine: budget })),
    allowedAgentModels: z.array(model).check(z.minLength(1)),
    effectRules: z.array(effectRule),
    guard,
    holdSwitches: z.enum(["all", "flagged"]),
    retentionDays: count,
    machineName: word,
    webhooks,
    otlp: otlpSettings,
    prices: z.record(word, z.strictObject({ input: price, cacheRead: price, output: price })),
  }),
);

export type SettingsFile = z.infer<typeof settingsSchema>;

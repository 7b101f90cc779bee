/** The names and prices of Claude models. */

import type { ModelVendor } from "../models.ts";
import type { PriceRow } from "../prices.ts";

const FAMILIES = "opus|sonnet|haiku|fable|mythos";
const FAMILY_ALIAS = new RegExp(`^(?:${FAMILIES})$`);
const DISPLAY_NAME = new RegExp(`^(?:claude )?(${FAMILIES}) (\\d+(?:\\.\\d+)?)$`);
const WITHOUT_PREFIX = new RegExp(`^(${FAMILIES})-(?=\\d)`);
const FAMILY_IN_ID = new RegExp(`^claude-(?:[\\d-]+)?(${FAMILIES})\\b`);
const CLAUDE_ID = new RegExp(`^claude-(?:(${FAMILIES})-(\\d+(?:-\\d+)?)|(\\d+(?:-\\d+)?)-(${FAMILIES}))$`);
/** Up to 3.7 the version came first, and some gateways still write later models that way. */
const VERSION_FIRST = new RegExp(`^claude-([4-9](?:-\\d+)?)-(${FAMILIES})$`);
const MENTION = new RegExp(`claude-[\\w.@:-]*\\w|\\b(${FAMILIES})\\b(?: (\\d+(?:\\.\\d+)?)\\b(?!%))?`, "gi");
const ANY_CLAUDE_ID = /^claude-(?:[a-z]+-\d+(?:-\d+)?|\d.*)$/;
const IN_DEPLOYMENT_NAME = new RegExp(`(${FAMILIES})(?:[-_.]?([3-9])(?:[-_.]?(\\d))?(?!\\d))?`);
const OWN_MODEL = new RegExp(`^(claude-|${FAMILIES})`);

/** Those of Fable 5.2 and Sonnet 5.5 are second-hand. */
const PRICES: PriceRow[] = [
  [["fable-5-2", "mythos-5-2"], 8, 0.2, 40],
  [["fable-5-1", "mythos-5-1"], 10, 0.25, 50],
  [["fable-5", "mythos-5"], 10, 1, 50],
  [["opus-5-6", "opus-5-5"], 4, 0.2, 20],
  [["opus-5", "opus-4-8", "opus-4-7", "opus-4-6", "opus-4-5"], 5, 0.5, 25],
  [["opus-4-1", "opus-4"], 15, 1.5, 75],
  [["sonnet-5-6", "sonnet-5-5"], 2, 0.1, 10],
  [["sonnet-5"], 2, 0.2, 10],
  [["sonnet-4-6", "sonnet-4-5", "sonnet-4"], 3, 0.3, 15],
  [["haiku-5-5"], 0.1, 0.01, 0.5, { over: 100_000, input: 5, output: 5 }],
  [["haiku-4-5"], 1, 0.1, 5],
];

function canonical(lower: string): string | undefined {
  const name = lower.replace(DISPLAY_NAME, "claude-$1-$2").replace(WITHOUT_PREFIX, "claude-$1-");
  if (FAMILY_ALIAS.test(name)) return name;
  return /(?:^|[./:]|^databricks-|^anthropic--)(claude-[^/]*)$/
    .exec(name)?.[1]
    ?.replace(/:\d+(?::\d+k)?$|:[a-z]+$/, "")
    .replace(/-fast(?=$|[-@](?:v?\d|latest))/, "")
    .replace(/-v\d+(?=@|$)/, "")
    .replace(/(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest)|@default)$/, "")
    .replace(/(\d)\.(\d)/, "$1-$2")
    .replace(VERSION_FIRST, "claude-$2-$1")
    .replace(/(\d)-0$/, "$1");
}

function familyOf(model: string): string | undefined {
  return FAMILY_ALIAS.test(model) ? model : FAMILY_IN_ID.exec(model)?.[1];
}

function displayName(model: string): string | undefined {
  const parts = CLAUDE_ID.exec(model);
  const family = parts ? (parts[1] ?? parts[4]) : FAMILY_ALIAS.test(model) ? model : undefined;
  if (!family) return undefined;
  const version = (parts?.[2] ?? parts?.[3])?.replace("-", ".");
  return `${family.charAt(0).toUpperCase()}${family.slice(1)}${version ? ` ${version}` : ""}`;
}

/** `prod-opus-eastus2` may be any Opus, `opus-4-8-eu` only that one, and `team-default` any model. */
function fitsDeployment(lower: string, model: string): boolean {
  if (ANY_CLAUDE_ID.test(lower)) return false;
  const [, family, major, minor] = IN_DEPLOYMENT_NAME.exec(lower) ?? [];
  const named = [family, major, minor].filter(Boolean).join("-");
  return major ? `${model}-`.includes(`${named}-`) : !family || family === familyOf(model);
}

/** The models that a line of prose names, as in "Set model to Opus 4.8". */
export function modelsMentioned(prose: string): string[] {
  const models = [...prose.matchAll(MENTION)].map(([whole, family, version]) =>
    canonical((family && version ? `claude-${family}-${version}` : whole).toLowerCase()),
  );
  const named = [...new Set(models)].filter((model) => model !== undefined);
  return named.filter((model) => !named.some((other) => other !== model && familyOf(other) === model));
}

export const anthropic: ModelVendor = {
  ownsModel: (model) => OWN_MODEL.test(model),
  canonical,
  familyOf,
  fitsDeployment,
  aliases: { ...Object.fromEntries(FAMILIES.split("|").map((it) => [it, [it]])), opusplan: ["opus", "sonnet"] },
  displayName,
  waivesRefusal: (category) => !category || ["cyber", "cryptanalysis", "general_harms"].includes(category),
  prices: PRICES.map(([models, ...price]) => [models.map((model) => `claude-${model}`), ...price]),
};

/** Model names: one id for the many spellings of a model, and when two names mean the same one. */

import { name } from "../util/json.ts";
import { sanitize } from "../util/text.ts";
import { anthropic } from "./claude-code/models.ts";
import { openAi } from "./codex/models.ts";
import type { PriceRow } from "./prices.ts";
import { compareVersions } from "./versions.ts";

export interface ModelVendor {
  ownsModel(model: string): boolean;
  /** The id for a lower-case spelling of one of its models. */
  canonical(lower: string): string | undefined;
  familyOf?(model: string): string | undefined;
  /** Whether a lower-case name that an operator gave to a deployment can stand for this model. */
  fitsDeployment?(lower: string, model: string): boolean;
  /** The families, or the models, that each alias stands for. */
  aliases?: Record<string, string[]>;
  displayName?(model: string): string | undefined;
  prices?: readonly PriceRow[];
  /** Whether it charges nothing for a refusal of this category that comes before any output. */
  waivesRefusal?(category: string | undefined): boolean;
}

/** Apart from the list of clients, because every decoder needs every vendor's names, and the page needs no decoder. */
export const VENDORS: readonly ModelVendor[] = [anthropic, openAi];

const ALIASES = new Map(VENDORS.flatMap((vendor) => Object.entries(vendor.aliases ?? {})));
const MAX_NAME_LENGTH = 120;
/** Models that gateways offer beside those of the vendors above. Such a name is no deployment's. */
const OTHER_MODELS = /\b(deepseek|gemini|gemma|glm|gpt|grok|kimi|llama|minimax|mistral|qwen)/i;
const SNAPSHOT = /[-@](\d{4}-\d\d-\d\d|\d{8}|\d{4}|0\d\d)(?:-v\d+(?::\w+)*)?(?:\[\w+\])?$/;
const RELEASE_WORDS = /-(latest|preview|[\d.]+)(?=-|$)/g;
/** OpenRouter's ways to choose a provider. */
const ROUTING_SUFFIX = /:(free|nitro|floor|exacto|online)$/;

export interface Author {
  model?: string;
  exactModel?: string;
}

function normalise(spelling: string): string | undefined {
  const given = sanitize(spelling.slice(0, MAX_NAME_LENGTH))
    .trim()
    .replace(/\[\d+[mk]\]$/i, "");
  if (given === "" || given.startsWith("<") || /^(inherit|default|best)$/i.test(given)) return undefined;
  return VENDORS.map((vendor) => vendor.canonical(given.toLowerCase())).find(Boolean) ?? given;
}

const known = new Map<string, string | undefined>();

/** The id without provider prefix, date or `[1m]`. Undefined for what is no model, such as `<synthetic>`. */
export function canonicalModel(spelling: unknown): string | undefined {
  if (typeof spelling !== "string") return undefined;
  if (!known.has(spelling)) {
    if (known.size > 500 || spelling.length > MAX_NAME_LENGTH) return normalise(spelling);
    known.set(spelling, normalise(spelling));
  }
  return known.get(spelling);
}

/** An id that names no model, such as a Bedrock profile, proves nothing either way. */
export function isOpaque(model: string): boolean {
  return model.startsWith("arn:") || model.includes("/arn:");
}

export function isAlias(model: string): boolean {
  return ALIASES.has(model);
}

export function vendorOf(model: string): ModelVendor | undefined {
  return VENDORS.find((vendor) => vendor.ownsModel(model));
}

export function familyOf(model: string): string | undefined {
  return vendorOf(model)?.familyOf?.(model);
}

function aliasCovers(alias: string, model: string): boolean {
  return ALIASES.get(alias)?.includes(familyOf(model) ?? model) ?? false;
}

/** False only when the two names prove different models. An alias matches any model of its family. */
export function sameModel(a: string, b: string): boolean {
  if (a === b || isOpaque(a) || isOpaque(b)) return true;
  if (aliasCovers(a, b) || aliasCovers(b, a)) return true;
  // A gateway may answer a request for `acme/large` as `large`.
  const [first, second] = [`/${a.toLowerCase()}`, `/${b.toLowerCase()}`];
  if (first.endsWith(second) || second.endsWith(first)) return true;
  // The vendors' own ids have lost their dates already.
  return !vendorOf(a) && !vendorOf(b) && (standsFor(first, second) || standsFor(second, first));
}

/** Whether `snapshot` is a release of what `alias` names, as `mistral-large-2411` is of `mistral-large-latest`. */
function standsFor(alias: string, snapshot: string): boolean {
  const [ours, theirs] = [alias, snapshot].map((it) => it.slice(it.lastIndexOf("/") + 1).replace(ROUTING_SUFFIX, ""));
  if (ours?.endsWith("-latest")) return ours.replace(RELEASE_WORDS, "") === theirs?.replace(RELEASE_WORDS, "");
  return ours === theirs || ours === theirs?.replace(SNAPSHOT, "");
}

/** The date or the number that pins a name to one release. */
export function snapshotOf(spelling: unknown): string | undefined {
  return typeof spelling === "string" ? SNAPSHOT.exec(spelling.slice(0, MAX_NAME_LENGTH))?.[1] : undefined;
}

/** The author of a response. It keeps its date where another was asked for, and so counts as another model. */
export function authorOf(spelling: unknown, wantedSnapshot: string | undefined): Author {
  const model = canonicalModel(spelling);
  if (model === undefined || model === spelling) return { model };
  const snapshot = wantedSnapshot && snapshotOf(spelling);
  const isOther = snapshot && vendorOf(model) && snapshot.replaceAll("-", "") !== wantedSnapshot.replaceAll("-", "");
  return { model: isOther ? `${model}-${snapshot}` : model, exactModel: name(spelling) };
}

/** Whether `requested` may be a cloud deployment, whose responses name the model behind it. */
export function isDeploymentOf(requested: string, served: string): boolean {
  const vendor = vendorOf(served);
  if (!vendor || isAlias(requested) || sameModel(requested, served)) return false;
  const [lower, owner] = [requested.toLowerCase(), vendorOf(requested)];
  if (!owner && lower.includes(served)) return true;
  if ((owner && owner !== vendor) || OTHER_MODELS.test(lower)) return false;
  return vendor.fitsDeployment?.(lower, served) ?? !owner;
}

/** False only when the response's name proves that another model answered than the request named. */
export function mayServe(requested: string, served: string): boolean {
  return sameModel(requested, served) || isDeploymentOf(requested, served);
}

/** "Opus 4.8" for `claude-opus-4-8`. Any other name stays as it is. */
export function displayName(model: string): string {
  return vendorOf(model)?.displayName?.(model) ?? model;
}

/** Within one family. */
export function isOlderModel(model: string, than: string): boolean {
  const [ours, theirs] = [model, than].map((id) => id.match(/\d+/g)?.join("."));
  const family = familyOf(model);
  return family !== undefined && family === familyOf(than) && !!ours && !!theirs && compareVersions(ours, theirs) < 0;
}

/** The proxy as a service, with the clients pointed at it. A client's earlier base URL becomes its upstream. */

import { once } from "node:events";
import { rmSync } from "node:fs";
import { get } from "node:http";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PROXY_PORT, parseUpstream } from "../../daemon/proxy/upstreams.ts";
import { UserError } from "../../probes/util/errors.ts";
import { object, parseJson, text } from "../../probes/util/json.ts";
import { readOrEmpty, readTextIfPresent } from "../../store/files/text.ts";
import { statIfPresent } from "../../store/files/walk.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";
import type { Paths } from "../../store/paths.ts";
import { BASE_URL_SETTINGS, type BaseUrlSetting } from "./base-urls.ts";
import { type CheckResult, fail, ok } from "./check.ts";
import type { Installation } from "./commands.ts";
import { isLauncherCurrent } from "./launcher.ts";
import { hasClient } from "./programs.ts";
import { findProxyService, type Service } from "./service.ts";
import { makeFolder, targetOf, writeSettingsFile } from "./settings-file.ts";
import { installService, type SetupStep, uninstallService } from "./steps.ts";

const PROXY_URL = `http://127.0.0.1:${PROXY_PORT}`;
const OWN_URL = new RegExp(`^https?://(127\\.0\\.0\\.1|localhost):${PROXY_PORT}(/|$)`);
const START_MS = 15_000;

const COST = "Your credentials pass through one more process, and sessions fail while nothing listens there.";

/** How one client is put behind the proxy, and taken out again. */
interface Route {
  file: string;
  upstream?: string;
  /** By key: the value that `install` writes, and the one that it replaced. */
  values: Record<string, { ours: string; was?: string }>;
}

type Routes = Map<BaseUrlSetting, Route>;

/** Not in the state folder, which people delete. */
function receiptPath({ launcher }: Installation): string {
  return join(dirname(launcher), "proxy-routes.json");
}

function readRoutes(installation: Installation): Routes {
  const stored = object(parseJson(readOrEmpty(receiptPath(installation))));
  return new Map(
    BASE_URL_SETTINGS.filter(({ client }) => stored[client.id]).map((setting) => {
      const { file, upstream, values } = object(stored[setting.client.id]);
      const entries = Object.entries(object(values)).map(([key, it]) => [
        key,
        { ours: text(object(it).ours) ?? "", was: text(object(it).was) },
      ]);
      return [setting, { file: text(file) ?? "", upstream: text(upstream), values: Object.fromEntries(entries) }];
    }),
  );
}

function writeRoutes(installation: Installation, routes: Routes): void {
  const stored = Object.fromEntries([...routes].map(([{ client }, route]) => [client.id, route]));
  makeFolder(dirname(receiptPath(installation)));
  writeAtomically(receiptPath(installation), `${JSON.stringify(stored)}\n`);
}

function refuseOuterProxy(env: NodeJS.ProcessEnv): void {
  const variable = Object.keys(env).find((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  if (variable && !/(^|[\s,])(127\.0\.0\.1|\*)($|[\s,:/])/.test(`${env.NO_PROXY},${env.no_proxy}`))
    throw new UserError(`${variable} would take the requests for ${PROXY_URL} too; add 127.0.0.1 to NO_PROXY.`, 1);
}

function findRoute(setting: BaseUrlSetting, paths: Paths, earlier: Route | undefined): Route {
  const { base, bypassed, wanted, env } = setting.find(paths, PROXY_URL);
  const [{ name, program }, file] = [setting.client, setting.file(paths)];
  if (bypassed)
    throw new UserError(`${name} cannot use the proxy, as ${bypassed}; name another client after --proxy.`, 1);
  refuseOuterProxy(env);
  // The proxy has one upstream for each client, and another folder's key may belong to another server.
  if (earlier && earlier.file !== file)
    throw new UserError(`The proxy already serves ${earlier.file}; take it out with --no-proxy first.`, 1);
  if (base && OWN_URL.test(base.url)) {
    if (earlier) return earlier;
    // Only the user knows which server its key belongs to.
    throw new UserError(
      `${base.source} already names the proxy; set it back to the server that ${program} should reach, and install again.`,
      1,
    );
  }
  const upstream = base && parseUpstream(base.url, base.source).href;
  const source = readTextIfPresent(file) ?? "";
  const values = Object.entries(wanted).map(([key, ours]) => [key, { ours, was: setting.read(source, key, file) }]);
  return { file, upstream, values: Object.fromEntries(values) };
}

/** `valueFor` gets each key's present value. */
function changeValues(
  setting: BaseUrlSetting,
  { file, values }: Route,
  valueFor: (now: string | undefined, value: Route["values"][string]) => string | undefined,
): SetupStep[] {
  const edit = (source: string): { content: string; changes: string[] } => {
    let content = source;
    const changes = Object.entries(values).flatMap(([key, value]) => {
      const now = setting.read(source, key, file);
      const wanted = valueFor(now, value);
      if (wanted === now) return [];
      content = setting.write(content, key, wanted, file);
      return wanted === undefined ? `remove ${key}` : `set ${key} to ${wanted}`;
    });
    return { content, changes };
  };
  const take = (): string | undefined => {
    const source = readTextIfPresent(file) ?? null;
    const { content } = edit(source ?? "");
    if (!/^\s*(\{\s*\})?\s*$/.test(content)) return writeSettingsFile({ path: file, source }, content);
    return void rmSync(targetOf(file), { force: true });
  };
  const { changes } = edit(readTextIfPresent(file) ?? "");
  return changes.length > 0 ? [{ file, changes, take }] : [];
}

function serviceFor(paths: Paths, installation: Installation, routes: Routes): Service {
  const flags = [...routes].flatMap(([{ client }, { upstream }]) =>
    upstream ? [`--${client.program}-upstream`, upstream] : [],
  );
  // Claude Code's settings can name an outer proxy or a certificate.
  const env = Object.assign(
    {},
    process.env,
    ...[...routes.keys()].map((setting) => setting.find(paths, PROXY_URL).env).reverse(),
  );
  return findProxyService(paths, installation, flags, env);
}

export interface ProxyPlan {
  /** What to say before the question. */
  costs: string[];
  start: SetupStep[];
  /** Only once the proxy answers. */
  redirect: SetupStep[];
}

/** `programs` name the clients to add, or with `true` all that are here. Those that are behind it already stay. */
export function planProxy(paths: Paths, installation: Installation, programs: readonly string[] | true): ProxyPlan {
  const routes = readRoutes(installation);
  const chosen = BASE_URL_SETTINGS.filter(({ client }) =>
    programs === true ? hasClient(client, paths) : programs.includes(client.program),
  );
  if (programs === true && chosen.length === 0)
    throw new UserError("No client that can use the proxy was found; name one after --proxy.", 1);
  for (const setting of chosen) routes.set(setting, findRoute(setting, paths, routes.get(setting)));
  if (routes.size === 0) return { costs: [], start: [], redirect: [] };

  const service = serviceFor(paths, installation, routes);
  if (!service.hasManager()) {
    if (chosen.length === 0) return { costs: [], start: [], redirect: [] };
    throw new UserError(
      `${service.manager} runs no services for this user; use "swapwatch run -- COMMAND" in place of --proxy.`,
      1,
    );
  }
  const startedAt = statIfPresent(join(paths.state, "proxy.json"))?.mtimeMs ?? Infinity;
  const isUpToDate = isLauncherCurrent(installation) && startedAt > (statIfPresent(installation.cli)?.ctimeMs ?? 0);
  const plan: ProxyPlan = { costs: [], start: installService(paths, service, isUpToDate), redirect: [] };
  for (const [setting, route] of [...routes].filter(([setting]) => chosen.includes(setting))) {
    const { name } = setting.client;
    for (const { file, changes, take } of changeValues(setting, route, (_, { ours }) => ours)) {
      plan.costs.push(`A base URL has a price in ${name}. ${setting.cost}`);
      plan.redirect.push({
        file,
        changes: [...changes, `  the proxy sends ${name}'s requests on to ${route.upstream ?? "the vendor's API"}`],
        take() {
          writeRoutes(installation, routes);
          return take();
        },
      });
    }
  }
  if (plan.costs.length > 0) plan.costs.push(COST);
  return plan;
}

/** The clients come first, so that none is left pointing at nothing. A value that the user has changed since stays. */
export function uninstallProxy(paths: Paths, installation: Installation): SetupStep[] {
  const routes = readRoutes(installation);
  const service = findProxyService(paths, installation, [], {});
  // A unit that the user wrote is theirs.
  if (routes.size === 0)
    return readOrEmpty(service.file).includes("SWAPWATCH_SERVICE") ? uninstallService(service) : [];
  const file = receiptPath(installation);
  return [
    ...[...routes].flatMap(([setting, route]) =>
      changeValues(setting, route, (now, { ours, was }) => (now === ours ? was : now)),
    ),
    ...uninstallService(service),
    { file, changes: ["forget the earlier base URLs"], take: () => void rmSync(file, { force: true }) },
  ];
}

/** It refuses a foreign host by itself, so this sends nothing upstream. */
async function proxyAnswers(): Promise<boolean> {
  const request = get(PROXY_URL, {
    headers: { host: "swapwatch.invalid" },
    agent: false,
    signal: AbortSignal.timeout(START_MS),
  });
  const [response] = await once(request, "response").catch(() => []);
  response?.resume();
  return response?.statusCode === 403;
}

export async function awaitProxy(): Promise<void> {
  for (const deadline = performance.now() + START_MS; !(await proxyAnswers()); await sleep(250)) {
    if (performance.now() > deadline)
      throw new UserError(
        `The proxy does not answer at ${PROXY_URL}, so no client was pointed at it; run "swapwatch proxy" to see why.`,
        1,
      );
  }
}

export function isBehindProxy(setting: BaseUrlSetting, paths: Paths): boolean {
  return OWN_URL.test(setting.find(paths, PROXY_URL).base?.url ?? "");
}

export async function checkProxy(paths: Paths): Promise<CheckResult> {
  const names = BASE_URL_SETTINGS.filter((it) => isBehindProxy(it, paths))
    .map(({ client }) => client.name)
    .join(" and ");
  if (!names) return ok("not in use");
  if (await proxyAnswers()) return ok(`answers at ${PROXY_URL}, for ${names}`);
  return fail(
    `nothing answers at ${PROXY_URL}, so ${names} cannot work`,
    'Run "swapwatch install" to start it, or add --no-proxy.',
  );
}

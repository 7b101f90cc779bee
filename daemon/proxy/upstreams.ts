/** Where each request goes. The configuration alone names the server: nothing in a request can. */

import { lookup } from "node:dns/promises";
import { clientOfRequest } from "../../probes/journals/wire-request.ts";
import { UserError } from "../../probes/util/errors.ts";
import type { Json } from "../../probes/util/json.ts";

/** A base URL under a client's id is that client's own. `upstream` is for every client that has none. */
export type Upstreams = Partial<Record<string, URL>>;

export const PROXY_PORT = 7928;

export interface Target {
  origin: string;
  path: string;
}

/** `source` says where the text came from. The text itself may hold a secret, so it is not repeated. */
export function parseUpstream(given: string, source: string): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError(`${source} is not an http or https URL; give one such as https://gateway.example.com.`);
  if (url.username || url.password || url.search || url.hash)
    throw new UserError(`${source} holds a login, a query or a fragment, which the proxy would not send; take it out.`);
  return url;
}

function join(base: URL, path: string): Target {
  return { origin: base.origin, path: `${base.pathname.replace(/\/+$/, "")}${path}` };
}

export function targetOf(upstreams: Upstreams, url: string, headers: Json): Target {
  const { id, api } = clientOfRequest(url, headers);
  const { upstream, [id]: own } = upstreams;
  const base = own ?? upstream ?? new URL(api.defaultBaseUrl(headers));
  // An upstream that clients share need not end in the version.
  const hasVersion = api.baseUrlHasVersion && (own || !upstream || /\/v1\/*$/.test(upstream.pathname));
  return join(base, hasVersion ? url.replace(/^\/v1(?=\/)/, "") : url);
}

/** The proxy listens on 127.0.0.1, which these addresses reach. */
const OWN_ADDRESS = /^(::ffff:)?(127\.0\.0\.1|7f00:1|0\.0\.0\.0)$/;

export async function refuseLoops(upstreams: Upstreams, port: number): Promise<void> {
  for (const url of Object.values(upstreams)) {
    if (!url || Number(url.port || (url.protocol === "https:" ? 443 : 80)) !== port) continue;
    const found = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(() => []);
    if (found.some(({ address }) => OWN_ADDRESS.test(address)))
      throw new UserError(`The upstream ${url.origin} is this proxy itself; name the API or gateway behind it.`);
  }
}

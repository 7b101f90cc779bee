/** The way out: through the user's HTTP proxy if there is one, trusting the certificates that the clients would. */

import { createSecureContext } from "node:tls";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { UserError } from "../../probes/util/errors.ts";
import { disableWasmOptimiser } from "../v8-flags.ts";
import { trustedCertificates } from "./certificates.ts";

export const MAX_HEADER_BYTES = 256 * 1024;

function proxyIn(env: NodeJS.ProcessEnv, variable: string): string {
  const given = env[variable.toLowerCase()] || env[variable] || "";
  const url = given === "" || given.includes("://") ? given : `http://${given}`;
  if (url === "" || (URL.canParse(url) && /^(https?|socks5?):/.test(url))) return url;
  throw new UserError(`${variable} is not the URL of a proxy; give one such as http://proxy.example.com:3128.`);
}

/** Without `mayUseTls` it does not parse the certificates, which is slow. */
export function createDispatcher(env: NodeJS.ProcessEnv, mayUseTls = true): Dispatcher {
  disableWasmOptimiser();
  const httpProxy = proxyIn(env, "HTTP_PROXY");
  const httpsProxy = proxyIn(env, "HTTPS_PROXY");
  const needsTrust = mayUseTls || httpProxy.startsWith("https:");
  const trust = needsTrust ? { secureContext: createSecureContext({ ca: trustedCertificates(env) }) } : {};
  return new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy: env.no_proxy || env.NO_PROXY || "",
    connect: trust,
    requestTls: trust,
    // Given any, undici would speak TLS to a SOCKS proxy.
    proxyTls: [httpProxy, httpsProxy].some((url) => url.startsWith("socks")) ? undefined : trust,
    // A model can think in silence for many minutes. How long to wait is for the client to say.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
}

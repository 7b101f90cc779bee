/** The way out: through the user's HTTP proxy if there is one, trusting the certificates that the clients would. */

import { createSecureContext } from "node:tls";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { proxyFor } from "../../notifier/proxy-variables.ts";
import { trustedCertificates } from "./certificates.ts";

export const MAX_HEADER_BYTES = 256 * 1024;

/** Without `mayUseTls` it does not parse the certificates, which is slow. */
export function createDispatcher(env: NodeJS.ProcessEnv, protocol: "http" | "https", mayUseTls: boolean): Dispatcher {
  const proxy = proxyFor(protocol, env);
  const proxyUsesTls = proxy.startsWith("https:");
  const trust =
    mayUseTls || proxyUsesTls ? { secureContext: createSecureContext({ ca: trustedCertificates(env) }) } : {};
  return new EnvHttpProxyAgent({
    httpProxy: proxy,
    httpsProxy: proxy,
    noProxy: env.no_proxy || env.NO_PROXY || "",
    connect: trust,
    requestTls: trust,
    // Given any, undici would speak TLS to a SOCKS proxy.
    proxyTls: proxyUsesTls ? trust : undefined,
    // A model can think in silence for many minutes. How long to wait is for the client to say.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
}

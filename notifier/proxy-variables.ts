/** The user's HTTP or SOCKS proxy, as the environment names it. */

import { UserError } from "../probes/util/errors.ts";

export const PROXY_VARIABLE = /^(https?|all)_proxy$/i;

/** The strongest first. */
const VARIABLES = {
  http: ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
  https: ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"],
};

/** Empty where there is none. */
export function proxyFor(protocol: keyof typeof VARIABLES, env: NodeJS.ProcessEnv): string {
  const variable = VARIABLES[protocol].find((name) => env[name]);
  const given = variable && env[variable];
  if (!given) return "";
  // undici always lets a SOCKS proxy resolve the name, which is what the "h" asks for.
  const url = given.includes("://") ? given.replace(/^socks5h:/, "socks5:") : `http://${given}`;
  if (URL.canParse(url) && /^(https?|socks5?):/.test(url)) return url;
  throw new UserError(
    `${variable} is not the URL of an HTTP or a SOCKS5 proxy; give one such as http://proxy.example.com:3128.`,
  );
}

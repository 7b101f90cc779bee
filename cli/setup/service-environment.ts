/** A service does not inherit the shell's environment, so it is given what decides where it reads and how it sends. */

import { isAbsolute, resolve } from "node:path";
import { CLIENTS } from "../../probes/clients/list.ts";

const XDG = /^XDG_(STATE|CONFIG)_HOME$/;
const FILE = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|CODEX_CA_CERTIFICATE|OTEL_\w*_(CERTIFICATE|CLIENT_KEY))$/;
const PLAIN =
  /^((https?|all|no)_proxy|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_DIR|CLAUDE_CODE_CERT_STORE|NODE_USE_SYSTEM_CA|NODE_TLS_REJECT_UNAUTHORIZED|OTEL_\w+)$/;
const CERTIFICATE_FLAGS = /--use-(openssl|system)-ca\b/g;

function valueFor(name: string, value: string): string | undefined {
  if (XDG.test(name)) return isAbsolute(value) ? resolve(value) : undefined;
  if (FILE.test(name) || CLIENTS.some(({ folderVariable }) => folderVariable === name)) return resolve(value);
  if (name === "NODE_OPTIONS") return value.match(CERTIFICATE_FLAGS)?.join(" ");
  return PLAIN.test(name) ? value : undefined;
}

/** In the order of their names, so that two shells give one file. */
export function serviceEnvironment(env: NodeJS.ProcessEnv): Record<string, string> {
  const variables = Object.keys(env)
    .sort()
    .map((name) => [name, env[name] && valueFor(name, env[name])]);
  return Object.fromEntries(variables.filter(([, value]) => value));
}

/** A command that names no client. It reads no client's settings, so only its environment says where its traffic goes. */

import { join } from "node:path";
import { parseEnv } from "node:util";
import { readOrEmpty } from "../../store/files/text.ts";
import type { ClientCommand, Redirection } from "./arguments.ts";

export function redirectScript({ args, env }: ClientCommand): Redirection {
  const url = env.ANTHROPIC_BASE_URL;
  return {
    base: url ? { url, source: "ANTHROPIC_BASE_URL in the environment" } : undefined,
    env,
    noTrafficHint: "If the command starts a client and passes its arguments on, name it with --client.",
    apply: (proxyUrl, noProxy) => ({
      args,
      env: { ...noProxy, ANTHROPIC_BASE_URL: proxyUrl, CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1" },
    }),
  };
}

/** A loader of `.env` fills only what is unset, so a value of ours would take the place of the file's. */
export function isLeftToDotEnv(variable: string, env: NodeJS.ProcessEnv, cwd: string): boolean {
  return !env[variable] && [".env", ".env.local"].some((file) => variable in parseEnv(readOrEmpty(join(cwd, file))));
}

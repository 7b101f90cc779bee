/** Every command and flag is declared in definitions/. A command's code is loaded only when it runs. */

import { Command } from "commander";
import { VERSION } from "../daemon/version.ts";
import { addAudit } from "./definitions/audit.ts";
import { addProxy } from "./definitions/proxy.ts";
import { addQueries } from "./definitions/queries.ts";
import { addSession } from "./definitions/session.ts";
import { addSharing } from "./definitions/share.ts";
import { addWatching } from "./definitions/watch.ts";

export function buildProgram(): Command {
  const program = new Command("swapwatch")
    .description("Tells you when Claude Code or Codex changes model under you, and what ran twice because of it.")
    .version(VERSION)
    .exitOverride();
  addWatching(program);
  addSession(program);
  addQueries(program);
  addSharing(program);
  addAudit(program);
  addProxy(program);
  return program;
}

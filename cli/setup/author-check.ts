/** Whether anything names the model that answers, for a client whose transcripts do not. */

import { join } from "node:path";
import type { Client } from "../../probes/clients/client.ts";
import { describeUnverified } from "../../probes/wording.ts";
import type { Paths } from "../../store/paths.ts";
import { logSignature, readLog } from "../../store/sql/client-log.ts";
import { openStoreToRead } from "../../store/sql/store.ts";
import { listUnverified, WEEK_MS } from "../../store/sql/unverified.ts";
import { explainingStoreErrors } from "../read-store.ts";
import { BASE_URL_SETTINGS } from "./base-urls.ts";
import { type CheckResult, ok, warn } from "./check.ts";
import { isBehindProxy } from "./proxy.ts";

export async function checkAuthors(client: Client, paths: Paths): Promise<CheckResult> {
  const { log: format, unverifiedAdvice: advice = "" } = client;
  const setting = BASE_URL_SETTINGS.find((it) => it.client === client);
  if (setting && isBehindProxy(setting, paths)) return ok("the proxy names the model that answers");
  const unnamed = "nothing names the model that answers";
  if (!format) return warn(unnamed, `None yet. ${advice}`);
  const path = join(paths.folders(client)[0], format.name);
  if (logSignature(path) === null) return warn(`${unnamed}, as there is no ${path}`, advice);
  const failure = readLog({ format, path }, []);
  if (typeof failure === "string") return warn(`${path}: ${failure}`, advice);
  const unverified = await explainingStoreErrors(() => {
    const store = openStoreToRead(paths.state);
    const found = store && listUnverified(store, Date.now() - WEEK_MS).find((it) => it.client === client.id);
    store?.close();
    return found;
  });
  if (unverified) return warn(`${describeUnverified(unverified).replace("N", "n")} of the last week`, advice);
  return ok("its log names the model that answers in the terminal interface; a headless run needs the proxy");
}

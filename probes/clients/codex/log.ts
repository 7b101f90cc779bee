/** The log of Codex's app server, which the terminal interface runs on. `codex exec` writes none. */

import { amount, text } from "../../util/json.ts";
import type { ClientLog } from "../client-log.ts";
import { canonicalModel } from "../models.ts";
import { placeOfRollout } from "./places.ts";

/** Other rows quote prompts and commands, so only the end of a row from this module counts. */
const REPORT = /(?:^|: )server reported model (\S+) (?:while requested model was \S+|\(matches requested model\))$/;

export const log: ClientLog = {
  name: "logs_2.sqlite",
  locate: placeOfRollout,
  query: `SELECT id, ts * 1000 + ts_nanos / 1000000 AS at, substr(feedback_log_body, -400) AS ending FROM logs
    WHERE thread_id = @thread AND ts >= @since / 1000 - 1 
      AND target IN ('codex_core::session', 'codex_core::codex') AND ending GLOB '*server reported model *'`,
  readEntry({ id, at, ending }) {
    const served = canonicalModel(REPORT.exec(text(ending) ?? "")?.[1]);
    return served ? { id: amount(id), at: amount(at), served } : undefined;
  },
};

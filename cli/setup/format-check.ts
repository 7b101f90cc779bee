import { describeUnknownRecords } from "../../probes/reports/uncounted.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { shortId } from "../../probes/util/text.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { openStoreToRead } from "../../store/sql/store.ts";
import { listUnknownRecords, type UnknownRecord } from "../../store/sql/unknown-records.ts";
import { type CheckResult, ok, warn } from "./check.ts";

function describe(unknown: readonly UnknownRecord[]): string {
  const byWriter = groupBy(unknown, ({ client, clientVersion }) => `${client} ${clientVersion}`);
  return [...byWriter.values()]
    .map((same) => {
      const records = same.map(({ record }) => record);
      return describeUnknownRecords(same[0]?.client ?? "", same[0]?.clientVersion ?? null, records);
    })
    .join("; ");
}

/** Whether the stored sessions hold calls or models in a form that no decoder knows, or that a probe throws on. */
export function checkFormats(state: string): CheckResult {
  try {
    const store = openStoreToRead(state);
    if (!store) return ok("nothing has been read yet");
    const unknown = listUnknownRecords(store);
    const unchecked = listSessions(store).find(({ gap }) => gap);
    store.close();
    if (unchecked)
      return warn(
        `in session ${shortId(unchecked.id)}, ${unchecked.gap}`,
        "Upgrade swapwatch, or report it with the error in the daemon's log.",
      );
    if (unknown.length === 0) return ok("no unknown kind of call or model record");
    return warn(describe(unknown), "Upgrade swapwatch. Until then, those sessions' counts are lower bounds.");
  } catch (error) {
    return warn(`the store could not be read (${reasonOf(error)})`, 'See "swapwatch status".');
  }
}

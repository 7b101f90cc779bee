import { clientName } from "../../probes/clients/list.ts";
import { plural } from "../../probes/util/text.ts";
import type { Unverified } from "../../store/sql/unverified.ts";

/** `status` and `doctor` speak of this much history. */
export const WEEK_MS = 7 * 86_400_000;

export function describeUnverified({ client, sessions, unverified }: Unverified): string {
  const share = `${unverified < sessions ? `${unverified} of ` : ""}${plural(sessions, `${clientName(client)} session`)}`;
  return `nothing names the model that answered in ${share}`;
}

import { displayName } from "../../probes/clients/models.ts";
import type { CallDetail } from "../../probes/reports/session-detail.ts";
import { withCommas } from "../../probes/util/text.ts";

export type Time = string | number | null;

export function sessionLink(id: string): string {
  return `#${new URLSearchParams({ session: id })}`;
}

export function modelName(model: string | null): string {
  return model ? displayName(model) : "not known";
}

export function clock(at: Time): string {
  return at === null ? "" : new Date(at).toTimeString().slice(0, 8);
}

const DAY_NAMES = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

export function dayName(at: string | number): string {
  return DAY_NAMES.format(new Date(at));
}

export function dayAndClock(at: Time): string {
  if (at === null) return "";
  const year = new Date(at).getFullYear();
  return `${dayName(at)}${year === new Date().getFullYear() ? "" : ` ${year}`}, ${clock(at)}`;
}

export function dayAndTime(at: Time): string {
  return dayAndClock(at).slice(0, -":00".length);
}

/** Gives what is amiss with a call, such as "withdrawn, made again". Empty when nothing is. */
export function remarksAmong(calls: CallDetail[]): (call: CallDetail) => string {
  const repeatOf = new Map(calls.map((call) => [call.repeats, call]));
  return (call) => {
    const again = repeatOf.get(call.id);
    const remarks = [
      !call.recorded && "withdrawn",
      call.repeats && (call.likely ? "likely a repeat" : "a repeat"),
      again && (again.likely ? "likely made again" : "made again"),
    ];
    return remarks.filter(Boolean).join(", ");
  };
}

export function known({ ran, recorded }: { ran: number; recorded: number }): string {
  return ran === recorded
    ? `${withCommas(ran)} ran`
    : `${withCommas(ran)} ran, the session knows of ${withCommas(recorded)}`;
}

export function percent(fraction: number): string {
  return `${(fraction * 100).toFixed(3)}%`;
}

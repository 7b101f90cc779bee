import type { Alert } from "../../probes/finding.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { sanitize, toJson } from "../../probes/util/text.ts";
import { type Paint, painterFor, SEVERITY_STYLE } from "../colour.ts";
import { daysUnlessToday } from "../format.ts";
import { composeForSession, type Notice } from "../notices.ts";
import { Recurrences } from "../recurrences.ts";
import { SaidAlready } from "../said-already.ts";
import type { Sink } from "../sink.ts";

const INDENT = " ".repeat("00:00:00  ".length);

export function clockTime(at: string | number | null): string {
  return at === null ? " ".repeat("00:00:00".length) : new Date(at).toTimeString().slice(0, 8);
}

function dayOf(alert: Alert | undefined): string {
  return daysUnlessToday([alert?.finding.at ?? null]);
}

function formatNotice({ title, lines, severity }: Notice, own: readonly Alert[], paint: Paint): string {
  const [first = "", ...rest] = lines;
  // Headless output has no times, and it was read just now.
  const at = own.findLast(({ finding }) => finding.at !== null)?.finding.at ?? Date.now();
  const head = `${paint("dim", `${dayOf(own[0])} ${clockTime(at)}`.trim())}  ${paint("bold", title)}  ${paint(SEVERITY_STYLE[severity], first)}`;
  return `${[head, ...rest.map((line) => INDENT + line)].join("\n")}\n`;
}

/** JSON is every alert as it is. Text leaves out an update that says nothing new, and gives a recurrence one line. */
export function alertFormatter(json: boolean, paint: Paint): (alerts: readonly Alert[]) => string {
  if (json) return (alerts) => alerts.map((alert) => `${toJson(alert)}\n`).join("");
  const said = new SaidAlready();
  const recurrences = new Recurrences();
  const format = (own: Alert[]): string => {
    const times = new Map(own.map((alert) => [alert, recurrences.count(alert)]));
    const fresh = own.filter((alert) => times.get(alert) === 1);
    const again = own.filter((alert) => times.get(alert) !== 1 && alert.finding.severity !== "info");
    const counted = again.map((alert) => {
      const line = sanitize(`Again, ${times.get(alert)} times so far: ${alert.finding.summary}`);
      return formatNotice({ ...composeForSession([alert]), lines: [line] }, [alert], paint);
    });
    return [...counted, ...(fresh.length > 0 ? [formatNotice(composeForSession(fresh), fresh, paint)] : [])].join("");
  };
  return (alerts) => {
    const news = alerts.filter((alert) => !said.has(alert));
    for (const alert of alerts) said.add(alert);
    return [...groupBy(news, (alert) => `${alert.finding.sessionId} ${dayOf(alert)}`).values()].map(format).join("");
  };
}

export function terminalSink(stream: NodeJS.WritableStream & { isTTY?: boolean }, json: boolean): Sink {
  const format = alertFormatter(json, painterFor(stream));
  return {
    name: "terminal",
    pace: 500,
    wants: () => true,
    send: (alerts, signal) =>
      new Promise((resolve, reject) => {
        // A pipe that nobody reads never finishes a write, and must not hold up a shutdown.
        const giveUp = (): void => reject(signal.reason);
        signal.addEventListener("abort", giveUp);
        stream.write(format(alerts), (error) => {
          signal.removeEventListener("abort", giveUp);
          if (error) reject(error);
          else resolve();
        });
      }),
  };
}

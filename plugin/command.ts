/** `/swapwatch`. With no words it opens the pane, or prints the same where there is no screen. */

import { reasonOf } from "../probes/util/errors.ts";
import { toLabel, withoutTags } from "../probes/util/text.ts";
import { keepExtra, safeToStop, stopExtra } from "./extras.ts";
import type { Host } from "./host.ts";
import { acknowledge, prepareHandover, readIncident, undo } from "./incident.ts";
import type { Observer } from "./observer.ts";
import type { Pane } from "./pane.ts";

const USAGE = "/swapwatch stop [ID], keep [ID], ack, undo or handover. With no ID, stop and keep take every extra.";

async function actOnExtras(host: Host, observer: Observer, verb: "stop" | "keep", wanted?: string): Promise<string[]> {
  const incident = await readIncident(host, observer);
  const extras = (verb === "stop" && !wanted ? safeToStop(incident.extras) : incident.extras)
    .filter(({ isLive, kind }) => (verb === "stop" ? isLive : kind === "agent"))
    .filter(({ id, isOpen }) => (wanted ? id.startsWith(wanted) : isOpen));
  if (extras.length === 0) return [`There is no extra ${wanted ? `"${toLabel(wanted)}" ` : ""}to ${verb}.`];
  if (wanted && extras.length > 1) return [`"${toLabel(wanted)}" fits ${extras.length} extras; give more of the id.`];
  const lines: string[] = [];
  for (const extra of extras)
    lines.push(verb === "stop" ? await stopExtra(host, observer, extra) : keepExtra(observer, extra));
  return lines;
}

async function show(host: Host, observer: Observer, pane: Pane): Promise<string[]> {
  await observer.jobs.refresh(host);
  const incident = await readIncident(host, observer);
  if (await pane.open(host, incident)) {
    observer.announcer.onChange = host.redraw;
    return [];
  }
  const { headline, models, extras, calls } = incident;
  const lines = [...models, ...extras.map(({ line }) => line), ...calls];
  return [headline, ...lines, ...(lines.length > 0 ? [`Next: ${USAGE}`] : [])];
}

async function answer(host: Host, observer: Observer, pane: Pane, words: string): Promise<string[]> {
  const [verb, wanted] = words.trim().split(/\s+/);
  if (!verb) return show(host, observer, pane);
  if (verb === "stop" || verb === "keep") return actOnExtras(host, observer, verb, wanted);
  if (verb === "ack") return [acknowledge(observer, [...observer.announcer.announced])];
  if (verb === "undo") return [undo(observer)];
  return [verb === "handover" ? await prepareHandover(host, observer) : `There is no "${toLabel(verb)}". Use ${USAGE}`];
}

/** Returns the lines to print. */
export async function runCommand(host: Host, observer: Observer, pane: Pane, words: string): Promise<string[]> {
  const lines = await answer(host, observer, pane, words).catch((error) => [
    `That failed: ${toLabel(reasonOf(error))}`,
  ]);
  await observer.announceNow();
  // The model reads a command's output too.
  return lines.map(withoutTags);
}

/** Draws `/swapwatch`. Each action has a key, and a button for the mouse. */

import { SeenFindings } from "../probes/state/seen.ts";
import { reasonOf } from "../probes/util/errors.ts";
import { toLabel } from "../probes/util/text.ts";
import type { Client } from "./client-api.ts";
import { type Extra, keepExtra, safeToStop, stopExtra } from "./extras.ts";
import type { Host } from "./host.ts";
import { acknowledge, type Incident, prepareHandover, readIncident, undo } from "./incident.ts";
import type { Observer } from "./observer.ts";

type Elements = ReturnType<Client["ui"]["resolve"]>;

const FIXED_ROWS = 9;

export class Pane {
  /** What the last action came to. */
  private outcome = "";
  private seen = new SeenFindings();

  /** False where the client has no screen. */
  async open(host: Host, { models, extras, calls }: Incident): Promise<boolean> {
    [this.outcome, this.seen] = ["", new SeenFindings()];
    if (!(await host.hasScreen())) return false;
    return (await host.openPane(FIXED_ROWS + models.length + 2 * extras.length + calls.length)).isPlaced;
  }

  async draw(host: Host, observer: Observer, { Box, Text, Button }: Elements): Promise<unknown> {
    const incident = await readIncident(host, observer);
    const { headline, models, extras, calls, open, canUndo } = incident;
    this.seen.show(open, performance.now());
    const line = (words: string, style = {}): unknown => Text({ ...style, children: words });
    const column = (children: unknown[], layout = {}): unknown => Box({ flexDirection: "column", ...layout, children });
    const row = (children: unknown[], layout = {}): unknown =>
      Box({ columnGap: 3, flexWrap: "wrap", ...layout, children });
    const section = (title: string, children: unknown[]): unknown[] =>
      children.length > 0 ? [column([line(title, { bold: true }), ...children], { marginTop: 1 })] : [];
    const button = (
      key: string,
      label: string,
      hotkey: string | undefined,
      act: () => string | Promise<string>,
    ): unknown =>
      Button({ key, label, ...(hotkey && { hotkey, plain: true }), onPress: () => this.press(host, observer, act) });

    const stop = (extra: Extra): Promise<string> => stopExtra(host, observer, extra);
    // An extra keeps its digits as the others are dealt with, so that a key never changes its meaning.
    const drawExtra = (extra: Extra, index: number): unknown => {
      const digit = (offset: number): string | undefined => (index < 4 ? `${2 * index + offset}` : undefined);
      const actions = [
        ...(extra.isLive ? [button(`stop ${extra.id}`, "Stop", digit(1), () => stop(extra))] : []),
        ...(extra.isOpen && extra.kind === "agent"
          ? [button(`keep ${extra.id}`, "Keep as a cross-check", digit(2), () => keepExtra(observer, extra))]
          : []),
      ];
      return column([line(extra.line), row(actions, { marginLeft: 2 })]);
    };
    const running = safeToStop(extras);
    const stopAll = async (): Promise<string> => {
      // A twin may have failed since this was drawn.
      const still = safeToStop((await readIncident(host, observer)).extras).filter(({ id }) =>
        running.some((it) => it.id === id),
      );
      return (await Promise.all(still.map(stop))).join(" ");
    };
    return column([
      line(headline, { bold: true }),
      ...models.map((words) => line(words)),
      ...section("Extras", extras.map(drawExtra)),
      ...section(
        "Calls",
        calls.map((words) => line(words)),
      ),
      row(
        [
          ...(running.length > 0 ? [button("stop", "Stop all extras", "s", stopAll)] : []),
          button("ack", "Acknowledge", "a", () => acknowledge(observer, this.seen.at(performance.now()))),
          ...(canUndo ? [button("undo", "Undo", "u", () => undo(observer))] : []),
          button("handover", "Handover", "h", () => prepareHandover(host, observer)),
          line("Esc closes", { dimColor: true }),
        ],
        { marginTop: 1 },
      ),
      ...(this.outcome ? [line(this.outcome, { color: "green" })] : []),
    ]);
  }

  private async press(host: Host, observer: Observer, act: () => string | Promise<string>): Promise<void> {
    try {
      this.outcome = await act();
    } catch (error) {
      this.outcome = `That failed: ${toLabel(reasonOf(error))}`;
    }
    await observer.announceNow();
    host.redraw();
  }
}

import type { Command } from "commander";
import { UserError } from "../../probes/util/errors.ts";
import { endMute, listMutes } from "../../store/sql/mutes.ts";
import { changeStore } from "../change-store.ts";
import { examples, wholeNumber } from "../options.ts";
import { printLines } from "../output.ts";

async function unmute(id: number | undefined, { all = false }: { all?: boolean }): Promise<void> {
  if ((id !== undefined) === all)
    throw new UserError('Give either a mute\'s number or --all; "swapwatch status" lists the mutes.');
  await changeStore((store) => {
    const now = Date.now();
    const ending = listMutes(store, now).filter((it) => all || it.id === id);
    if (!all && ending.length === 0)
      throw new UserError(`No mute in force has the number ${id}; "swapwatch status" lists them.`);
    for (const it of ending) endMute(store, it.id, now);
    printLines(ending.length > 0 ? ending.map((it) => `Ended mute ${it.id}.`) : ["Nothing was muted."]);
  });
}

export function define(command: Command): void {
  command
    .argument("[number]", 'the mute\'s number in "swapwatch status"', wholeNumber())
    .option("--all", "end every mute")
    .addHelpText("after", examples("unmute 3", "unmute --all"))
    .action(unmute);
}

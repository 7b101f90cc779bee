/** Shows what a command will change, and asks first. */

import { createInterface, type Interface } from "node:readline";
import { UserError } from "../probes/util/errors.ts";
import { sanitize } from "../probes/util/text.ts";
import { paint, printLines } from "./output.ts";
import { shortPath } from "./render/format.ts";
import { indent } from "./render/table.ts";
import type { SetupStep } from "./setup/steps.ts";

/** One reader for all questions, since a pipe may deliver every answer at once. */
export class Questions {
  private reader?: Interface;
  private answers?: AsyncIterator<string>;

  /** Anything but a yes is a no. */
  async ask(question: string): Promise<boolean> {
    this.reader ??= createInterface({ input: process.stdin, terminal: false });
    this.answers ??= this.reader[Symbol.asyncIterator]();
    process.stdout.write(`${question} [y/N] `);
    const { value = "" } = await this.answers.next();
    if (!process.stdin.isTTY) process.stdout.write("\n");
    return /^y(es)?$/i.test(value.trim());
  }

  async confirm(): Promise<void> {
    if (!(await this.ask("Go ahead?"))) throw new UserError('Nothing was changed; answer "y", or pass --yes.', 1);
  }

  close(): void {
    this.reader?.close();
  }
}

export function showSteps(steps: readonly SetupStep[]): void {
  printLines(
    steps.flatMap(({ file, changes }) => [paint("bold", shortPath(file)), ...indent(changes.map(sanitize)), ""]),
  );
}

export function takeSteps(steps: readonly SetupStep[]): void {
  for (const step of steps) {
    const backup = step.take();
    if (backup) printLines([`The settings as they were are in ${shortPath(backup)}.`]);
  }
}

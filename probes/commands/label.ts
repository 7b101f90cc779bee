/** A command's label shows the part that earned its class, wherever that stands. */

import { readsSecret } from "../util/secrets.ts";
import { LABEL_LENGTH, MASKED_LENGTH, shorten, toLabel } from "../util/text.ts";
import { isFlag } from "./arguments.ts";
import { type Classification, classifyCommand, type Step } from "./classify.ts";
import { shellCommand } from "./quote.ts";

const ROOM = LABEL_LENGTH - 4;
const WRAPPER_LENGTH = 30;
const DECISIVE_LENGTH = 30;
/** Finding the decisive arguments takes one classification for each, so a huge command is not searched. */
const MOST_ARGUMENTS = 40;

/** The first step of the command's class, where that is one that an operator looks for. */
export function decisiveStep({ effect, steps }: Classification): Step | undefined {
  return effect === "destructive" || effect === "outward" ? steps.find((step) => step.effect === effect) : undefined;
}

/** The arguments without which the step would have another class, each option with its value: `-X POST`. */
function decisiveArguments({ program, args, effect }: Step): string[] {
  const words = args.slice(0, MOST_ARGUMENTS).map((word) => word.slice(0, LABEL_LENGTH));
  const needed = new Set(words.keys());
  const keepsClass = (): boolean =>
    classifyCommand(shellCommand([program, ...words.filter((_, at) => needed.has(at))])) === effect;
  if (!keepsClass()) return [];
  for (const at of [...needed].reverse()) {
    needed.delete(at);
    if (!keepsClass()) needed.add(at);
  }
  return words.filter(
    (word, at) => needed.has(at) || (needed.has(at - 1) && isFlag(words[at - 1] ?? "") && !isFlag(word)),
  );
}

function replaceMiddle(text: string, length: number, middle: string): string {
  const room = length - middle.length;
  // The start keeps its length, as it often names the host.
  const head = Math.floor(length * 0.45);
  const characters = [...text];
  return `${characters.slice(0, head).join("")}${middle}${characters.slice(head - room).join("")}`;
}

/** Long options and their values go first, and then the middle: the verb is near the start, and the target at the end. */
function fit(text: string, length: number, step: Step): string {
  const masked = toLabel(text, 2000);
  if (masked.length <= length) return masked;
  const short = masked.replace(/("[^"]{24,}"|'[^']{24,}')(?= )/g, (quoted) => (quoted.includes("://") ? quoted : "…"));
  if (short.length <= length) return short;
  const cut = replaceMiddle(short, length, "…");
  const has = (label: string, word: string): boolean => label.split(/[ "']/).includes(word);
  // Only words that masking has left may be shown. A long one is a target, and its end is kept anyway.
  const decisive = decisiveArguments(step).filter((word) => has(short, word) && word.length <= DECISIVE_LENGTH);
  if (decisive.every((word) => has(cut, word))) return cut;
  return replaceMiddle(short, length, `… ${shorten(decisive.join(" "), DECISIVE_LENGTH)} …`);
}

export function stepLabel(step: Step): string {
  const { program, args, text, target, wrapper } = step;
  const own = [program, ...args].join(" ");
  // A variable's value says more than its name, and a long wrapper would crowd the command out.
  const written = program && (/^["']?\$/.test(text) || (wrapper && text.length > ROOM)) ? own : text;
  const shown = target && (written.length > ROOM || !written.includes(target)) ? `${program}: ${target}` : written;
  if (!wrapper || shown.includes(wrapper.program)) return fit(shown, ROOM, step);
  const operand = wrapper.args.find((word, index) => !isFlag(word) && !isFlag(wrapper.args[index - 1] ?? ""));
  const where = toLabel(`${wrapper.program} ${/\s/.test(operand ?? " ") ? "" : operand}`, WRAPPER_LENGTH);
  return `${where}: ${fit(shown, ROOM - where.length - 2, step)}`;
}

/** Masking looks only at a text's start, and so misses a long input whose reader comes after it. */
function withoutSecretInput(command: string, { steps }: Classification): string {
  if (command.length <= MASKED_LENGTH) return command;
  const reader = steps.find(({ input, text }) => input && readsSecret(text.slice(0, MASKED_LENGTH)));
  const at = reader ? command.indexOf(/[\w ]{1,20}/.exec(reader.input ?? "")?.[0] ?? "") : -1;
  return reader && at !== -1 && at < MASKED_LENGTH ? `${command.slice(0, at)}*** … ${reader.text}` : command;
}

/** A step's text can differ from the command's in its kind of quotes, and in PowerShell in its letter case. */
function bare(text: string): string {
  return text.replaceAll("'", '"').trim().toLowerCase();
}

export function commandLabel(command: string, classification: Classification): string {
  const whole = toLabel(withoutSecretInput(command, classification));
  const step = whole.endsWith("…") ? decisiveStep(classification) : undefined;
  if (!step) return whole;
  const part = stepLabel(step);
  if (bare(whole).includes(bare(part))) return whole;
  const [source, own] = [bare(command), bare(step.text)];
  return `${source.startsWith(own) ? "" : "… "}${part}${source.endsWith(own) ? "" : " …"}`;
}

/** The classification is that of `pwsh -Command` with the script, and the label must not show that wrapper. */
export function powerShellLabel(script: string, classification: Classification): string {
  // Masking needs the quotes, to see where a secret with a space in it ends.
  const quote = (word: string): string => (/\s/.test(word) && !/^[$@]?[({]/.test(word) ? `"${word}"` : word);
  const steps = classification.steps.map((step) => ({
    ...step,
    text: step.program ? [step.program, ...step.args].map(quote).join(" ") : step.text,
    wrapper: step.wrapper?.wrapper && step.wrapper,
  }));
  return commandLabel(script, { ...classification, steps });
}

/** The values of a script's variables, as far as its text tells. `PWD` is one of them, so `cd` is an assignment. */

import type { Command, Word, WordPart } from "unbash";

export type Values = Readonly<Record<string, string | undefined>>;

/** A longer value is forgotten, or `A=$A$A` could double it on every line. */
const LONGEST_VALUE = 1024;

/** Whether part of the word is only known when it runs. */
export function isUnresolved(word: string): boolean {
  return /[$`]|^~|\{\}/.test(word);
}

/** The value of a word with nothing to expand or unescape. `word.value` would make the parser read it again. */
export function literalValue({ text }: Word): string | undefined {
  if (!/['"\\$`~(]/.test(text)) return text;
  return /^(?:'[^']*'|"[^"\\$`]*")$/.test(text) ? text.slice(1, -1) : undefined;
}

export class Variables {
  private readonly values: Map<string, string | undefined>;
  /** What each assignment replaced, oldest first. */
  private readonly replaced: [name: string, value: string | undefined][] = [];
  /** A function assigns these, and may be called at any time. */
  private readonly volatile = new Set<string>();
  private readonly assigned = new Set<string>();
  private functionDepth = 0;

  constructor(given: Values) {
    this.values = new Map(Object.entries(given));
  }

  get(name: string): string | undefined {
    return this.functionDepth > 0 || this.volatile.has(name) ? undefined : this.values.get(name);
  }

  set(name: string, value: string | undefined): void {
    if (this.functionDepth > 0) this.volatile.add(name);
    if (name !== "PWD") this.assigned.add(name);
    this.replaced.push([name, this.values.get(name)]);
    this.values.set(name, value !== undefined && value.length <= LONGEST_VALUE ? value : undefined);
  }

  namedIn(script: string): Values {
    return Object.fromEntries([...script.matchAll(/\$\{?(\w+)/g)].map(([, name = ""]) => [name, this.get(name)]));
  }

  /** Code that the script does not show has run, and may have assigned anything. */
  forgetAssigned(): void {
    for (const name of [...this.assigned]) this.set(name, undefined);
    this.assigned.clear();
  }

  /** What a subshell assigns ends with it. */
  inSubshell(read: () => void): void {
    const start = this.replaced.length;
    read();
    if (this.replaced.length === start) return;
    for (const [name, value] of this.replaced.splice(start).reverse()) {
      this.values.set(name, value);
      if (name !== "PWD") this.assigned.add(name);
    }
  }

  /** What a branch assigns is unknown after it. */
  inBranch(read: () => void): void {
    const start = this.replaced.length;
    read();
    if (this.replaced.length === start) return;
    for (const [name] of this.replaced.slice(start)) this.values.set(name, undefined);
  }

  inFunction(read: () => void): void {
    this.functionDepth++;
    read();
    this.functionDepth--;
  }

  /** The word as one string. What is not known stays as it was written. */
  expand(word: Word): string {
    const literal = literalValue(word);
    if (literal !== undefined) return literal;
    if (!/[$`~]/.test(word.text)) return word.value;
    const text = word.parts?.map((part) => this.expandPart(part)).join("") ?? word.value;
    const home = /^~(\/|$)/.test(word.text) ? this.get("HOME") : undefined;
    return home === undefined ? text : home + text.slice(1);
  }

  /** The arguments that the word becomes: an unquoted value is split at its spaces. */
  expandToWords(word: Word): string[] {
    const text = this.expand(word);
    if (text === word.text || text === word.value) return [text];
    const splits = (part: WordPart): boolean =>
      part.type.endsWith("Expansion") && /^$|\s/.test(this.valueOf(part) ?? "unknown");
    return word.parts?.some(splits) ? text.split(/\s+/).filter(Boolean) : [text];
  }

  private expandPart(part: WordPart): string {
    if (part.type === "DoubleQuoted") return part.parts.map((inner) => this.expandPart(inner)).join("");
    return "value" in part ? part.value : (this.valueOf(part) ?? part.text);
  }

  private valueOf(part: WordPart): string | undefined {
    if (part.type === "SimpleExpansion") return this.get(part.text.slice(1));
    if (part.type === "CommandExpansion") {
      const [only, ...others] = part.script?.commands ?? [];
      return only?.command.type === "Command" && others.length === 0 ? this.outputOf(only.command) : undefined;
    }
    if (part.type !== "ParameterExpansion" || part.prefix || part.index) return undefined;
    const value = this.get(part.parameter);
    if (!part.operation) return value;
    return value && part.operation.type === "Default" && !part.operation.operator.includes("+") ? value : undefined;
  }

  private outputOf({ name, args, prefix }: Command): string | undefined {
    const folder = this.get("PWD");
    if (name?.value === "pwd") return folder?.startsWith("/") ? folder : undefined;
    const temporary = this.get("TMPDIR");
    if (name?.value !== "mktemp" || prefix.length > 0 || temporary === undefined) return undefined;
    const words = args.map((word) => (word.type === "Word" ? this.expand(word) : word.text));
    const [template = "tmp.XXXXXXXXXX", ...others] = words.filter((word) => !/^(-[dqt]+|--directory)$/.test(word));
    if (others.length > 0 || template.startsWith("-")) return undefined;
    const inTemporary = !words.includes(template) || words.some((word) => /^-\w*t/.test(word) && word.length < 5);
    return inTemporary ? `${temporary}/${template}` : template;
  }
}

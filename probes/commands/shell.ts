/** Parses a shell script into the programs that it runs. A word that is only mentioned is never one of them. */

import {
  type AndOr,
  type Command,
  type For,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
} from "unbash";
import { flatMap } from "../util/collections.ts";
import { pathFrom } from "../util/paths.ts";
import { holdsSecret } from "../util/secrets.ts";
import { expandBraces, isFlag } from "./arguments.ts";
import { isUnresolved, literalValue, type Values, Variables } from "./variables.ts";

export interface Invocation {
  argv: string[];
  /** Its standard input, where the script spells it out. */
  input?: string;
  /** Something is piped or redirected into it, spelled out or not. */
  fed: boolean;
  /** As it was written, without its redirects' bodies. */
  text?: string;
  /** The assignments that stand before it, and those that the script exported. */
  environment?: Values;
  /** The reason that stands before it, in `OVERRIDE`. */
  override?: string;
  /** For a `trap`, the variables of its script that keep their value to the end. */
  variables?: Values;
  /** The folder that it runs in, where that is known. */
  folder?: string;
  /** It also runs when the `cd` to that folder has failed. */
  cdUnchecked?: boolean;
}

export interface Script {
  invocations: Invocation[];
  /** The targets of its output redirects. */
  written: string[];
  /** False when there were syntax errors. The invocations are then only those that could be made out. */
  parsed: boolean;
  /** The parser gave up, so some commands are missing. */
  truncated?: boolean;
}

/** Before a command, it asks the guard to skip its question. */
export const OVERRIDE = "SWAPWATCH_OK";

const NOT_A_FILE = /^(\/dev\/(null|stdout|stderr|tty|fd\/\d+)|\d+-?|-)$/;

function writesFile(redirect: Redirection): boolean {
  return (
    redirect.type === "Redirect" && redirect.operator.includes(">") && !NOT_A_FILE.test(redirect.target?.value ?? "")
  );
}

function feeds(redirect: Redirection): boolean {
  return redirect.type !== "Redirect" || (redirect.operator === "<" && redirect.target?.value !== "/dev/null");
}

function argumentsOf(command: Command): string[] {
  return command.args.map((argument) => (argument.type === "Word" ? argument.value : argument.text));
}

function inlineInput(command: Command): string | undefined {
  for (const redirect of command.redirects) {
    if (redirect.type === "HereDoc") return redirect.body.text;
    if (redirect.type === "HereString") return redirect.target?.value;
  }
  return undefined;
}

/** What a pipeline stage prints, where the script spells it out. */
function spelledOutput(stage: SyntaxNode | undefined): string | undefined {
  if (stage?.type !== "Command") return undefined;
  const program = stage.name?.value;
  if (program === "cat") return inlineInput(stage);
  if (program !== "echo" && program !== "printf") return undefined;
  const words = argumentsOf(stage).filter((word) => !/^(-[neE]+|%s(\\n)?)$/.test(word));
  return words.join(" ").replaceAll("\\n", "\n");
}

const MAY_RUN_COMMAND = /[$`(]/;
const DECLARES = /^(export|declare|typeset|local|readonly)$/;
const ASSIGNS_OPERANDS = /^(read|unset|mapfile|readarray|getopts|let)$/;
const CHANGES_FOLDER = /^(cd|pushd|popd)$/;
const SETS_VARIABLES =
  /^(export|declare|typeset|local|readonly|read|unset|mapfile|readarray|getopts|let|printf|source|\.|eval|cd|pushd|popd|builtin|command)$/;
/** Of substitutions and loops. Each level is read afresh, so depth multiplies the time. */
const MAX_DEPTH = 12;
const MOST_UNCLOSED = 40;
const MOST_EXPORTS = 50;
/** Characters of loops, over all their rounds. Loops within loops would multiply the time. */
const MOST_REREAD = 20_000;

/** Goes through a script in the order that it runs, following `cd` and plain assignments. */
class ScriptReader {
  readonly script: Script = { invocations: [], written: [], parsed: true };
  private readonly piped = new Map<SyntaxNode, string | undefined>();
  readonly variables: Variables;
  private exported: Values = {};
  private cdUnchecked = false;
  private folderChanges = 0;
  private depth = 0;

  constructor(
    given: Values,
    private rereadable: number,
  ) {
    this.variables = new Variables(given);
  }

  readonly visit = (node: SyntaxNode): void => {
    // Going into a word makes the parser read it again.
    if (node.type !== "Word" || MAY_RUN_COMMAND.test(node.text)) this.read(node);
  };

  private read(node: SyntaxNode): void {
    const { variables, script } = this;
    const children = (): void => forEachChild(node, this.visit);
    switch (node.type) {
      case "Script":
        if (node.errors?.length) script.parsed = false;
        if (node.errors?.some(({ message }) => message.includes("nesting"))) script.truncated = true;
        return this.nested(children);
      case "Redirect":
        if (writesFile(node) && node.target) script.written.push(variables.expand(node.target));
        return children();
      case "Command":
        return this.readCommand(node);
      case "AndOr":
        return this.readChain(node);
      case "Pipeline":
        if (node.commands.length === 1) return children();
        for (const [index, stage] of node.commands.entries()) {
          if (index > 0) this.piped.set(stage, spelledOutput(node.commands[index - 1]));
          // zsh runs the last stage in the shell itself.
          if (index === node.commands.length - 1) variables.inBranch(() => this.visit(stage));
          else variables.inSubshell(() => this.visit(stage));
        }
        return;
      case "Statement":
        return node.background ? variables.inSubshell(children) : children();
      case "Subshell":
      case "CommandExpansion":
      case "ProcessSubstitution":
      case "Coproc":
        return variables.inSubshell(children);
      case "If":
      case "Elif":
      case "Case":
        return forEachChild(node, (child) => variables.inBranch(() => this.visit(child)));
      case "For":
        return this.rereadable > 0 ? this.readFor(node) : this.readLoop(node);
      case "Select":
      case "While":
      case "ArithmeticFor":
        return this.readLoop(node);
      case "Function":
        return variables.inFunction(children);
      default:
        return children();
    }
  }

  private nested(read: () => void): void {
    if (++this.depth > MAX_DEPTH) throw new RangeError("nested too deeply");
    read();
    this.depth--;
  }

  private readLoop(loop: SyntaxNode): void {
    this.forgetAssignedIn(loop);
    this.nested(() => this.variables.inBranch(() => forEachChild(loop, this.visit)));
  }

  /** A loop over words that the script spells out is read once for each. */
  private readFor(loop: For): void {
    const { variables } = this;
    const name = loop.name.value;
    const valuesOf = (word: Word): string[] => {
      const values = variables.expandToWords(word);
      return /['"\\$]/.test(word.text) ? values : values.flatMap(expandBraces);
    };
    const words = loop.wordlist ?? [];
    const values = words.flatMap(valuesOf);
    const isLiteral = (value: string): boolean =>
      !isUnresolved(value) && !/[*?[{]/.test(value) && !holdsSecret(name, value);
    const length = values.length * (loop.end - loop.pos);
    if (values.length === 0 || length > this.rereadable || !values.every(isLiteral)) return this.readLoop(loop);
    this.rereadable -= length;
    for (const word of words) this.visit(word);
    for (const value of values) {
      this.forgetAssignedIn(loop);
      this.nested(() =>
        variables.inBranch(() => {
          variables.set(name, value);
          this.visit(loop.body);
        }),
      );
    }
  }

  /** A loop's second round sees what the end of its first assigned. */
  private readonly forgetAssignedIn = (node: SyntaxNode): void => {
    if (node.type === "Subshell") return;
    if (node.type === "Assignment") this.variables.set(node.name, undefined);
    else if (node.type === "For" || node.type === "Select") this.variables.set(node.name.value, undefined);
    else if (node.type === "Command" && CHANGES_FOLDER.test(node.name?.value ?? ""))
      this.variables.set("PWD", undefined);
    if (node.type !== "Word" || MAY_RUN_COMMAND.test(node.text)) forEachChild(node, this.forgetAssignedIn);
  };

  private readChain({ commands, operators }: AndOr): void {
    const changesBefore = this.folderChanges;
    const read = (index: number): void => {
      const [command, changes] = [commands[index], this.folderChanges];
      if (command) this.visit(command);
      if (operators[index] === "&&" && this.folderChanges > changes) this.cdUnchecked = false;
    };
    read(0);
    const firstOr = operators.includes("||") ? operators.indexOf("||") + 1 : commands.length;
    this.variables.inBranch(() => {
      for (let index = 1; index < firstOr; index++) read(index);
    });
    this.cdUnchecked ||= this.folderChanges > changesBefore;
    for (const command of commands.slice(firstOr)) this.variables.inBranch(() => this.visit(command));
  }

  private assignmentsIn(nodes: readonly SyntaxNode[]): [string, string | undefined][] {
    return flatMap(nodes, (node): [string, string | undefined][] => {
      if (node.type !== "Assignment") return [];
      const { name, value, append, index } = node;
      return [[name, value.type === "Word" && !append && !index ? this.variables.expand(value) : undefined]];
    });
  }

  private assign(nodes: readonly SyntaxNode[], exports: boolean): void {
    for (const node of nodes) {
      for (const [name, value] of this.assignmentsIn([node])) {
        // A secret that was filled in could reach a label with nothing around it to mask it by.
        const isPlain = value !== undefined && !isUnresolved(value) && !holdsSecret(name, value);
        this.variables.set(name, isPlain ? value : undefined);
        if (exports && Object.keys(this.exported).length < MOST_EXPORTS)
          this.exported = { ...this.exported, [name]: value };
      }
    }
  }

  /** Adds the arguments that the word becomes. False when a command may be inside it. */
  private addWord(word: Command["args"][number], argv: string[]): boolean {
    const literal = word.type === "Word" ? literalValue(word) : undefined;
    if (literal !== undefined) argv.push(literal);
    else if (word.type !== "Word") argv.push(word.text);
    else for (const part of this.variables.expandToWords(word)) argv.push(part);
    return literal !== undefined;
  }

  private readCommand(command: Command): void {
    const { name, args, prefix } = command;
    if (!name) {
      forEachChild(command, this.visit);
      return this.assign(prefix, false);
    }
    const argv: string[] = [];
    let isLiteral = this.addWord(name, argv);
    let { text } = name;
    for (const word of args) {
      text += ` ${word.text}`;
      if (!this.addWord(word, argv)) isLiteral = false;
    }
    const own = this.assignmentsIn(prefix);
    this.script.invocations.push({
      argv,
      input: inlineInput(command) ?? this.piped.get(command),
      fed: this.piped.has(command) || command.redirects.some(feeds),
      text,
      environment: own.length > 0 ? { ...this.exported, ...Object.fromEntries(own) } : this.exported,
      override: own.find(([variable]) => variable === OVERRIDE)?.[1],
      folder: this.variables.get("PWD"),
      cdUnchecked: this.cdUnchecked,
      variables: argv[0] === "trap" ? this.variables.namedIn(argv[1] ?? "") : undefined,
    });
    if (!isLiteral || prefix.length > 0 || command.redirects.length > 0) forEachChild(command, this.visit);
    if (SETS_VARIABLES.test(argv[0] ?? ""))
      this.applyBuiltIn(command, /^(builtin|command)$/.test(argv[0] ?? "") ? argv.slice(1) : argv);
  }

  private applyBuiltIn(command: Command, [program = "", ...args]: string[]): void {
    const { variables } = this;
    if (DECLARES.test(program)) this.assign(command.args, program === "export");
    if (ASSIGNS_OPERANDS.test(program) || (program === "printf" && args[0] === "-v"))
      for (const word of args) variables.set(word.replace(/\W.*/s, ""), undefined);
    if (/^(source|\.|eval)$/.test(program) || (DECLARES.test(program) && args.some(isFlag))) variables.forgetAssigned();
    if (program === "eval") variables.set("PWD", undefined);
    if (!CHANGES_FOLDER.test(program)) return;
    const [to = program === "cd" ? variables.get("HOME") : undefined] = args.filter((word) => !isFlag(word));
    const isPlain = to !== undefined && program !== "popd" && !isUnresolved(to) && !/^[-+]|[*?[{]/.test(to);
    variables.set("PWD", isPlain ? pathFrom(variables.get("PWD"), to) : undefined);
    this.cdUnchecked = true;
    this.folderChanges++;
  }
}

/** The parser takes more than linear time over expansions that never close, so they are counted first, with no regard to quotes. */
function hasRunawayNesting(source: string): boolean {
  if ((source.match(/[$<>]\(|\$[{[]/g)?.length ?? 0) <= MOST_UNCLOSED) return false;
  let open = 0;
  for (const [bracket] of source.matchAll(/[$<>]\(|\$[{[]|[)}\]]/g)) {
    open = bracket.length === 2 ? open + 1 : Math.max(0, open - 1);
    if (open > MOST_UNCLOSED) return true;
  }
  return false;
}

/** `given` holds the variables that are known at the start. With `followsLoops`, each round has its own invocations. */
export function readScript(source: string, given: Values = {}, followsLoops = false): Script {
  const { script, visit, variables } = new ScriptReader(given, followsLoops ? MOST_REREAD : 0);
  if (hasRunawayNesting(source)) return { ...script, parsed: false, truncated: true };
  try {
    visit(parse(source));
  } catch {
    return { ...script, parsed: false, truncated: true };
  }
  for (const trap of script.invocations.filter((it) => it.variables))
    trap.variables = Object.fromEntries(
      Object.entries(trap.variables ?? {}).filter(([name, value]) => variables.get(name) === value),
    );
  return script;
}

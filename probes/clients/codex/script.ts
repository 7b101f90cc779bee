/** Finds the tool calls in the JavaScript that Codex's `exec` tool runs. Variables are not followed. */

import { type AnyNode, type ObjectExpression, parse } from "acorn";
import { isObject, type Json } from "../../util/json.ts";

export interface ScriptCall {
  /** Undefined where the script hides which tool it calls. */
  tool?: string;
  /** Its argument, with `COMPUTED` for whatever is no literal. */
  input: unknown;
  source: string;
  /** It is in a branch, so the script can complete without it. */
  conditional?: boolean;
  /** It is in a loop or a function, so it can run many times. */
  repeatable?: boolean;
}

type Context = Pick<ScriptCall, "conditional" | "repeatable">;

export const COMPUTED = Symbol("computed");

const BRANCHES =
  /^(IfStatement|ConditionalExpression|SwitchStatement)\.(consequent|alternate|cases)$|^LogicalExpression\.right$|^TryStatement\.handler$/;
const REPEATED = /^(For\w*|While|DoWhile)Statement\.(body|test|update)$|Function(Expression|Declaration)\.body$/;

function keyOf(key: AnyNode, computed: boolean): string | undefined {
  const value = !computed && key.type === "Identifier" ? key.name : literalOf(key);
  return typeof value === "string" ? value : undefined;
}

/** A spread or a computed key may replace any field before it. */
function fieldsOf({ properties }: ObjectExpression): Json {
  let fields: [string, unknown][] = [];
  for (const property of properties) {
    const key = property.type === "Property" ? keyOf(property.key, property.computed) : undefined;
    if (key === undefined || property.type !== "Property") fields = [["...", COMPUTED]];
    else fields.push([key, literalOf(property.value)]);
  }
  return Object.fromEntries(fields);
}

function literalOf(node: AnyNode | null): unknown {
  switch (node?.type) {
    case "Literal":
      return node.regex || node.bigint ? COMPUTED : node.value;
    case "TemplateLiteral":
      return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : COMPUTED;
    case "TaggedTemplateExpression":
      return memberOf(node.tag, "String") === "raw" && node.quasi.expressions.length === 0
        ? node.quasi.quasis[0]?.value.raw
        : COMPUTED;
    case "ArrayExpression":
      return node.elements.map(literalOf);
    case "ObjectExpression":
      return fieldsOf(node);
    default:
      return COMPUTED;
  }
}

function isNamed(node: AnyNode | null | undefined, name: string): boolean {
  return node?.type === "Identifier" && node.name === name;
}

/** "b" for `a.b`. Empty when the member is computed, and undefined when the node is no member of `owner`. */
function memberOf(node: AnyNode, owner: string): string | undefined {
  if (node.type !== "MemberExpression" || !isNamed(node.object, owner)) return undefined;
  return keyOf(node.property, node.computed) ?? "";
}

function isNode(value: unknown): value is AnyNode {
  return isObject(value) && typeof value.type === "string";
}

/** A name can be spelled with escapes. */
function namesTools({ start, end }: AnyNode, script: string): boolean {
  return /tools|\\u/.test(script.slice(start, end));
}

function collectCalls(node: AnyNode, context: Context, script: string, calls: ScriptCall[]): void {
  const add = (call: Omit<ScriptCall, "source">): void =>
    void calls.push({ ...context, ...call, source: script.slice(node.start, node.end) });
  if (node.type === "UnaryExpression" && node.operator === "typeof" && node.argument.type === "MemberExpression")
    return;
  if (node.type === "CallExpression" && memberOf(node.callee, "tools") !== undefined) {
    for (const argument of node.arguments)
      if (namesTools(argument, script)) collectCalls(argument, context, script, calls);
    const [argument] = node.arguments;
    const tool = memberOf(node.callee, "tools");
    return add(tool ? { tool, input: argument ? literalOf(argument) : {} } : { input: COMPUTED });
  }
  // A tool that is given another name can be called anywhere.
  if (memberOf(node, "tools") !== undefined || (node.type === "VariableDeclarator" && isNamed(node.init, "tools")))
    return add({ input: COMPUTED, repeatable: true });
  for (const field in node) {
    const value: unknown = Reflect.get(node, field);
    for (const child of Array.isArray(value) ? value : [value]) {
      // Most of a script is arguments, and what it does with the results.
      if (!isNode(child) || !namesTools(child, script)) continue;
      const inner = {
        conditional: context.conditional || BRANCHES.test(`${node.type}.${field}`),
        repeatable: context.repeatable || REPEATED.test(`${node.type}.${field}`),
      };
      collectCalls(child, inner, script, calls);
    }
  }
}

/** In the order of the text. A script that does not parse is one call, which may do anything. */
export function findScriptCalls(script: string): ScriptCall[] {
  const calls: ScriptCall[] = [];
  try {
    const options = {
      ecmaVersion: "latest",
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
    } as const;
    collectCalls(parse(script, { ...options, sourceType: "module" }), {}, script, calls);
    return calls;
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    return [{ input: COMPUTED, source: script, repeatable: true }];
  }
}

export function isLiteral(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isLiteral) : value !== COMPUTED;
}

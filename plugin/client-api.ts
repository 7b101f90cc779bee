/** The part of Claude Code's plugin interface that swapwatch uses. Events are unchecked input, like any other. */

import type { Json } from "../probes/util/json.ts";

export type Element = (props: Json) => unknown;

export interface Client {
  fs: {
    exists(path: string): Promise<boolean>;
    stat(path: string, options: Json): Promise<{ realPath?: string; isLink?: boolean; size: number; mtimeMs: number }>;
    list(folder: string): Promise<{ name: string }[]>;
    read(path: string): Promise<string>;
    write(path: string, content: string, condition?: Json): Promise<unknown>;
    rename(from: string, to: string): Promise<void>;
  };
  process: { run(argv: string[], options: Json): Promise<{ exitCode: number; stdout: string }> };
  env: { get(name: string): Promise<string | undefined>; set(name: string, value: string): Promise<unknown> };
  settings: { read(which?: Json): Promise<Json> };
  prompt: { fill(input: Json): Promise<{ isFilled: boolean }> };
  session: {
    id(): Promise<string>;
    version(): Promise<{ version: string }>;
    cwd(): Promise<string>;
    turns(): Promise<number>;
    root(): Promise<string>;
    model(): Promise<string>;
    usage(): Promise<Json>;
    surfaces(): Promise<string[]>;
    append(row: Json): Promise<unknown>;
  };
  agent: { list(): Promise<Json[]> };
  tool: { call(call: Json): Promise<Json> };
  turn: { abort(turn: Json): Promise<void> };
  clock: { after(milliseconds: number, work: () => void): unknown };
  command: { register(command: Json): Promise<unknown> };
  ui: {
    log(line: string): void;
    toast(line: string, options: Json): void;
    status(line: string | undefined): void;
    notify(body: string, options: Json): Promise<unknown>;
    ask(question: string, options: Json): Promise<string>;
    copy(content: Json): Promise<{ isCopied: boolean }>;
    open(pane: Json): Promise<{ isPlaced: boolean }>;
    invalidate(event: string): void;
    resolve(event: Json): Record<"Box" | "Text" | "Button", Element>;
  };
}

export interface Next<Result> {
  (event: Json): Result;
  origin: { plugin: string };
  budget: { remainingMs: number };
  signal: AbortSignal;
}

type Hook = ($: Client, event: Json, next: Next<Promise<Json>>) => unknown;
type Stream = AsyncGenerator<Json, Json> & { result: Promise<Json> };

export interface On {
  (event: "turn.step", hook: ($: Client, event: Json, next: Next<Stream>) => AsyncGenerator<Json, Json>): void;
  (event: string, hook: Hook): { catch(handler: Hook): void };
  (event: string, matcher: Json, hook: Hook): void;
}

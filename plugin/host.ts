/** All that the plugin asks of the client. register.ts makes it from the client's own interface. */

import type { Json } from "../probes/util/json.ts";

export interface Files {
  exists(path: string): Promise<boolean>;
  /** Rejects when there is no such file. */
  size(path: string): Promise<number>;
  read(path: string): Promise<string>;
  /** Replaces the whole file, and not in one step. There is no way to append. */
  write(path: string, content: string): Promise<unknown>;
  /** In an older client the first rejects, and the second empties a file that is there. */
  rename(from: string, to: string): Promise<void>;
  createIfAbsent(path: string): Promise<unknown>;
  clientVersion(): Promise<string>;
  run(argv: string[]): Promise<{ exitCode: number; stdout: string }>;
}

export interface Host extends Files {
  environment(): Promise<Readonly<Record<string, string | undefined>>>;
  /** With every link followed. It may also reject where there is no such file. */
  realPath(path: string): Promise<string | undefined>;
  /** Rejects when there is no such file. */
  modifiedAt(path: string): Promise<number>;
  isLink(path: string): Promise<boolean>;
  list(folder: string): Promise<string[]>;
  /** Where the next shell command starts. */
  cwd(): Promise<string>;
  /** For a session that is started from this one's shell. */
  nameSessionToShell(session: string): Promise<unknown>;
  /** The main thread's context window, in tokens. */
  window(): Promise<unknown>;
  clientSettings(): Promise<Json>;
  /** Only those from the command line, or from the program that drives the session. */
  flagSettings(): Promise<Json>;
  sessionId(): Promise<string>;
  /** How many the conversation holds. */
  prompts(): Promise<number>;
  folder(): Promise<string>;
  /** The main thread's, as `/model` shows it. */
  model(): Promise<string>;
  agents(): Promise<Json[]>;
  callTool(call: Json): Promise<Json>;
  abortTurn(turnId: string): Promise<void>;
  tellAgent(agentId: string, note: string): Promise<unknown>;
  /** How much longer the client lets the present hook run, in milliseconds. */
  timeLeft(): number;
  /** The client has given up on the present hook's event. */
  isAborted(): boolean;
  after(milliseconds: number, work: () => void): void;
  /** A line in the session, which the model does not see. */
  log(line: string): void;
  /** Shown for a few seconds. */
  toast(line: string): void;
  status(line: string | undefined): void;
  notify(title: string, body: string): Promise<unknown>;
  /** Rejects when the question is dismissed, or nobody can answer. */
  ask(question: string, answers: string[]): Promise<string>;
  /** Adds to what the operator is typing. */
  fillPrompt(text: string): Promise<{ isFilled: boolean }>;
  copy(content: string): Promise<{ isCopied: boolean }>;
  hasScreen(): Promise<boolean>;
  openPane(rows: number): Promise<{ isPlaced: boolean }>;
  redraw(): void;
}

/** The client skips a hook that runs out of time, and goes on. A question of the hook's own costs it none. */
export const SPARE_MS = 3000;
const LOOK_AGAIN_MS = 50;

export function delay(host: Host, milliseconds: number): Promise<void> {
  return new Promise((resolve) => host.after(milliseconds, resolve));
}

/** For one of `agents()`. */
export function isLive({ status }: Json): boolean {
  return ["pending", "running", "waiting", "idle"].includes(String(status));
}

/** For as long as the present hook can afford. */
export async function waitWhile(host: Host, holds: () => boolean): Promise<void> {
  while (holds() && !host.isAborted() && host.timeLeft() > SPARE_MS) await delay(host, LOOK_AGAIN_MS);
}

/** The arguments of the installed hook command. They name the places, as a client may run with another environment. */

export interface HookOptions {
  state: string;
  settings: string;
  guards: string[];
  /** The user asked for the command hooks, so `install` does not move over to the plugin. */
  isChosen?: boolean;
  inCodex?: boolean;
}

/** It also tells our hooks from the user's own. */
export const STATE_FLAG = "--swapwatch-state";

export function hookArguments({ state, settings, guards, isChosen, inCodex }: HookOptions): string[] {
  return [
    STATE_FLAG,
    state,
    "--settings",
    settings,
    ...guards.flatMap((rule) => ["--guard", rule]),
    ...(isChosen ? ["--chosen"] : []),
    ...(inCodex ? ["--codex"] : []),
  ];
}

export function readHookArguments(args: readonly string[]): HookOptions | undefined {
  const valuesOf = (flag: string): string[] => args.filter((_, index) => args[index - 1] === flag);
  const [[state], [settings = ""]] = [valuesOf(STATE_FLAG), valuesOf("--settings")];
  const guards = valuesOf("--guard");
  return state
    ? { state, settings, guards, isChosen: args.includes("--chosen"), inCodex: args.includes("--codex") }
    : undefined;
}

/** The list of commands. Each has its flags and its code in commands/NAME.ts, which is loaded only when it is named. */

/** As `swapwatch --help` shows them. */
export const COMMANDS = {
  "Watch:": {
    "start [options]": "run the daemon in the foreground: alerts on stdout, logs on stderr",
    "tail [options]": "follow the running daemon's alerts",
    "status [options]": "show the daemon, live sessions and their models, backlog and sinks",
    "agents [options]": "list the running agents of all sessions, with model, age and spend",
    "demo [options]": "replay a recorded incident through the real pipeline, in a temporary folder",
  },
  "Inside the session:": {
    "install [options]": "add the plugin or the hooks to Claude Code, and start the service",
    "uninstall [options]": "take out what install added; the store stays",
    "doctor [options]": "check the set-up, and say how to fix what is wrong",
    "handover <session>": "print a prompt that starts a fresh session from the files on disk",
    guard: "try the guard's rules before you install them",
    "statusline [options]": "print the status line segment; Claude Code runs it",
  },
  "Look back:": {
    "sessions [options]": "list stored sessions, latest first",
    "show [options] <session>": "show one session: models, agents, what ran twice, cost, evidence",
    "ack [options] <session>": "mark a session's findings so far as dealt with; nothing is deleted",
    "effects [options]": "count or list the calls that ran",
    "sql [options] <query>": "run one read-only SQL query over the store's views",
    "prune [options]": "delete stored sessions and journals; transcripts are never touched",
  },
  "See and share:": {
    "open [options] [session]": "open the dashboard in a browser",
    "notify [options]": "send a test alert to the desktop, each webhook and the OTLP export",
    "mute [options]": "hold back desktop, chat and webhook notifications for a while; alerts are still stored",
    "unmute [options] [number]": "end a mute early",
  },
  "Audit:": {
    "scan [options] [path...]": "audit finished runs: which model wrote each answer, and what went wrong",
  },
  "See the wire:": {
    "proxy [options]": "forward API traffic unchanged, and journal which model answered",
    "run [options] [command...]": "run one client behind a private proxy, and say who answered",
  },
};

export function nameOf(synopsis: string): string {
  return synopsis.split(" ")[0] ?? "";
}

/** The command that these arguments run or ask about, if they name one. */
export function commandIn(args: readonly string[]): string | undefined {
  const wanted = args.find((word) => !word.startsWith("-") && word !== "help");
  return Object.values(COMMANDS)
    .flatMap((group) => Object.keys(group).map(nameOf))
    .find((name) => name === wanted);
}

/** The list of commands. Each has its flags and its code in commands/NAME.ts, which is loaded only when it is named. */

/** As `swapwatch --help` shows them. */
export const COMMANDS = {
  "Start here:": {
    "report [options]": "has it happened to me? switches, repeats and their cost, for 30 days",
    "install [options]": "guard your sessions, and start the daemon as a service",
    "status [options]": "show the daemon, and the sessions that are live or need a look",
    "show [options] <session>": "show one session: models, agents, what ran twice, cost, evidence",
    "ack [options] [session]": "mark findings as dealt with; nothing is deleted",
  },
  "Watch:": {
    "open [options] [session]": "open the dashboard in a browser",
    "tail [options]": "follow the running daemon's alerts",
    "agents [options]": "list the running agents of all sessions, with model, age and spend",
    "mute [options]": "hold back desktop, chat and webhook notifications for a while; alerts are still stored",
    "unmute [options] [number]": "end a mute early",
    "handover <session>": "print a prompt that starts a fresh session from the files on disk",
    "demo [options]": "replay a recorded incident through the real pipeline, in a temporary folder",
  },
  "Look back:": {
    "sessions [options]": "list stored sessions, latest first",
    "effects [options]": "count or list the calls that ran",
    "sql [options] <query>": "run one read-only SQL query over the store's views",
    "prune [options]": "delete stored sessions and journals; transcripts are never touched",
  },
  "Audit:": {
    "scan [options] [path...]": "audit finished runs: which model wrote each answer, and what went wrong",
    "run [options] [command...]": "run one client behind a private proxy, and say who answered",
  },
  "Set up:": {
    "doctor [options]": "check the set-up, and say how to fix what is wrong",
    guard: "try the guard's rules before you install them",
    "notify [options]": "send a test alert to the desktop, each webhook and the OTLP export",
    "start [options]": "run the daemon in the foreground: alerts on stdout, logs on stderr",
    "proxy [options]": "forward API traffic unchanged, and journal which model answered",
    "statusline [options]": "print the status line segment; Claude Code runs it",
    "uninstall [options]": "take out what install added; the store stays",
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

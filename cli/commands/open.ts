import { spawn } from "node:child_process";
import type { Command } from "commander";
import { CODE_MINUTES } from "../../daemon/http/sign-in.ts";
import { askDaemon, callDaemon } from "../../daemon/status.ts";
import { UserError } from "../../probes/util/errors.ts";
import { object, text } from "../../probes/util/json.ts";
import { findPaths } from "../../store/paths.ts";
import { findSession } from "../../store/sql/sessions.ts";
import { examples } from "../options.ts";
import { note, printLines } from "../output.ts";
import { readStore } from "../read-store.ts";

/** A launcher that fails does so at once. One that is still running is the browser itself. */
const LAUNCH_MS = 1500;

function launcher({ BROWSER, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): string | undefined {
  if (BROWSER) return BROWSER;
  if (process.platform === "darwin") return "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

function launch(program: string, address: string): Promise<boolean> {
  return new Promise<boolean>((resolve) => {
    const timer = setTimeout(resolve, LAUNCH_MS, true);
    const finish = (started: boolean): void => {
      clearTimeout(timer);
      resolve(started);
    };
    spawn(program, [address], { stdio: "ignore", detached: true })
      .on("error", () => finish(false))
      .on("exit", (code) => finish(code === 0))
      .unref();
  });
}

async function open(wanted: string | undefined, { print }: { print?: boolean }): Promise<void> {
  const { state } = findPaths();
  const daemon = await askDaemon(state);
  const code = daemon && text(object(await callDaemon(state, "POST", "/sign-in/code")).code);
  if (!daemon || !code)
    throw new UserError('The daemon is not running, and it serves the dashboard; start it with "swapwatch start".', 1);
  const session = wanted === undefined ? undefined : await readStore((store) => findSession(store, wanted).id);
  const origin = `http://127.0.0.1:${daemon.port}`;
  // A browser sends no fragment to any server.
  const address = `${origin}/#${new URLSearchParams({ ...(session && { session }), code })}`;
  const program = print ? undefined : launcher(process.env);
  if (program && (await launch(program, address))) return printLines([`Opened ${origin} in your browser.`]);
  if (!print) note(`No browser could be started. This address works once, within ${CODE_MINUTES} minutes:`);
  printLines([address]);
}

export function define(command: Command): void {
  command
    .argument("[session]", 'go to this session: an id, the start of one, a name, or "last"')
    .option("--print", "only print the address, which works once")
    .addHelpText("after", examples("open", "open last", "open --print"))
    .action(open);
}

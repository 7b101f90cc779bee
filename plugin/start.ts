/** What the plugin works out once, as it loads. */

import { isBackground } from "../probes/clients/claude-code/hooks.ts";
import type { Values } from "../probes/commands/variables.ts";
import { parentOf } from "../probes/journals/child-report.ts";
import { xdgPlaces } from "../store/xdg.ts";
import type { Deadlines } from "./deadlines.ts";
import { STATE_FLAG } from "./hook/hook-options.ts";
import type { Host } from "./host.ts";
import type { PluginOptions } from "./options.ts";

export interface Setup extends PluginOptions {
  home: string;
  journals: string;
  background?: boolean;
  clientFolder: string;
  /** The session whose shell started this process. */
  parent?: string;
  /** As it was when the plugin loaded. */
  environment: Values;
  deadlines: Deadlines;
}

/** Undefined where swapwatch's command hooks are at work, as the two would ask and journal everything twice. */
export async function setUp(host: Host, options: PluginOptions, deadlines: Deadlines): Promise<Setup | undefined> {
  const [environment, { hooks }] = await Promise.all([host.environment(), host.clientSettings()]);
  if (JSON.stringify(hooks ?? {}).includes(STATE_FLAG)) {
    host.log('The command hooks are installed, so the plugin stays idle. "swapwatch install" moves over to it.');
    return undefined;
  }
  const home = environment.HOME ?? "";
  const usual = xdgPlaces(environment, home);
  const state = options.state || usual.state;
  // Older clients would make it readable by everyone. A failure shows when the journal is written.
  const makeFolder = async (): Promise<unknown> =>
    (await host.exists(state)) || host.run(["mkdir", "-p", "-m", "700", state]);
  await deadlines.forDisk(makeFolder()).catch(() => {});
  return {
    ...options,
    deadlines,
    background: isBackground(environment),
    home,
    clientFolder: environment.CLAUDE_CONFIG_DIR ?? `${home}/.claude`,
    parent: parentOf(await host.sessionId(), environment.SWAPWATCH_SESSION),
    environment,
    state,
    journals: `${state}/journals`,
    settings: options.settings || usual.settings,
  };
}

import { type Command, Option } from "commander";
import { askDaemon } from "../../daemon/status.ts";
import { MACOS_PERMISSION } from "../../notifier/sinks/desktop.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { limitsAgents } from "../../probes/guard/agents.ts";
import { DEFAULT_GUARDS, GUARD_NAMES } from "../../probes/guard/list.ts";
import { UserError } from "../../probes/util/errors.ts";
import { readAddress } from "../../store/address.ts";
import { findPaths, type Paths } from "../../store/paths.ts";
import { readSettings } from "../../store/settings/settings.ts";
import { Questions, showSteps, takeSteps } from "../confirm.ts";
import { examples, guardOption, listOf, noAgentLimit } from "../options.ts";
import { note, printLines } from "../output.ts";
import { loadSettings } from "../settings.ts";
import { BASE_URL_SETTINGS } from "../setup/base-urls.ts";
import { installedHooks } from "../setup/client-settings.ts";
import { codexHooksPath, installCodexHooks, TRUST_HOOKS, wantsCodexHooks } from "../setup/codex-hooks.ts";
import { findInstallation, type Installation } from "../setup/commands.ts";
import { chooseGuards, type GuardFlags, guardsInForce, rememberGuards } from "../setup/guard-choice.ts";
import { installLauncher, isLauncherCurrent } from "../setup/launcher.ts";
import {
  installedPlugin,
  installPlugin,
  marketplaceCopy,
  uninstallPlugin,
  whyNoPlugin,
} from "../setup/plugin-folder.ts";
import { clientVersion } from "../setup/programs.ts";
import { awaitProxy, type ProxyPlan, planProxy, uninstallProxy } from "../setup/proxy.ts";
import { awaitDaemon, findService, predatesPackage, type Service } from "../setup/service.ts";
import { readSettingsFile, userSettingsPath } from "../setup/settings-file.ts";
import { installService, installSettings, type SetupStep } from "../setup/steps.ts";

interface InstallOptions extends GuardFlags {
  yes?: boolean;
  service: boolean;
  hooks?: boolean;
  pauseOnFlag?: boolean;
  /** The clients' programs. True for all that are here. */
  proxy?: string[] | boolean;
}

const PROXIED = BASE_URL_SETTINGS.map(({ client }) => client.program);

const PAUSE_OFFER = `When a request is flagged, Claude Code changes model by itself. With "switchModelsOnFlag": false it
pauses and asks you instead, and a headless run ends with an error. Set that too?`;

const SWITCH_OFFER = `The switch guard asks you before any work goes on with a model that you did not choose, and stops a
headless run there. Turn it on too?`;

const REPEATS_ARE_ON = `The repeats guard is now on: it asks before work from a withdrawn response runs again, and denies that in a headless
run. "swapwatch install --no-guard repeats" turns it off.`;

async function planService(paths: Paths, installation: Installation, service: Service): Promise<SetupStep[]> {
  const leaveOut = (why: string): [] => {
    note(`The service is left out, as ${why}.`);
    return [];
  };
  if (!service.hasManager())
    return leaveOut(`${service.manager} runs no services for this user; run "swapwatch start" yourself`);
  if (!service.isRunning() && readAddress(paths.state))
    return leaveOut("a daemon is already running; stop it and install again");
  const daemon = await askDaemon(paths.state).catch(() => undefined);
  const isUpToDate = daemon !== undefined && !predatesPackage(daemon, installation) && isLauncherCurrent(installation);
  const steps = installService(paths, service, isUpToDate);
  // The daemon would not start with faulty ones.
  if (steps.length > 0) await loadSettings();
  return steps;
}

function planProxyFor({ proxy = [], service }: InstallOptions, paths: Paths, installation: Installation): ProxyPlan {
  if (proxy === false) return { costs: [], start: uninstallProxy(paths, installation), redirect: [] };
  if (service) return planProxy(paths, installation, proxy);
  if (proxy === true || proxy.length > 0)
    throw new UserError("The proxy is a service; leave out --proxy or --no-service.");
  return { costs: [], start: [], redirect: [] };
}

async function install(options: InstallOptions): Promise<void> {
  const { yes, service: wantsService, guard, noGuard, pauseOnFlag } = options;
  if (process.platform === "win32")
    throw new UserError("Native Windows is not supported; install swapwatch and the client inside WSL 2.", 1);
  const [paths, installation] = [findPaths(), findInstallation()];
  const { value: settings } = readSettingsFile(userSettingsPath(paths));
  const offersPause = pauseOnFlag === undefined && settings.switchModelsOnFlag !== false;
  const version = clientVersion(claudeCode, paths.home);
  const plugin = installedPlugin(paths);
  const hooksAreChosen = options.hooks ?? installedHooks(settings).some(({ isChosen }) => isChosen);
  // A shell that lacks the client is no reason to take a working plugin out.
  const isKept = plugin !== undefined && version === undefined;
  const hindrance = hooksAreChosen ? "--hooks was chosen" : isKept ? undefined : whyNoPlugin(version, settings);
  const installed = guardsInForce(paths);
  const guards = chooseGuards(paths, installed, options);
  if (hindrance && guards.includes("switch")) {
    const fault = `The switch guard needs the plugin, and ${hindrance}`;
    if (guard?.includes("switch"))
      throw new UserError(`${fault}; leave that guard out, and --pause-on-flag still pauses at a flag.`);
    note(`${fault}, so that guard is off until the plugin is back.`);
  }
  const other = hindrance ? undefined : marketplaceCopy(settings);
  if (other && (noGuard ?? guard ?? installed.find((rule) => !DEFAULT_GUARDS.includes(rule))))
    throw new UserError(
      `Claude Code loads ${other}, which has its own guard options; run "claude plugin uninstall ${other}" first.`,
      1,
    );
  if (guards.includes("agents") && !limitsAgents(await loadSettings())) note(noAgentLimit(paths));
  const choices = { guards, pauseOnFlag, hooksAreChosen, clientVersion: version, usesPlugin: !hindrance };
  const service = findService(paths, installation);
  const serviceSteps = wantsService ? await planService(paths, installation, service) : [];
  const { costs, start, redirect } = planProxyFor(options, paths, installation);
  const needsNode = hindrance !== undefined || wantsCodexHooks(paths, guards) || serviceSteps.length + start.length > 0;
  // The plugin stays idle while the hooks are in the settings, so in either direction one of the two is at work.
  const plan = () => [
    ...(needsNode ? installLauncher(installation) : []),
    ...(hindrance || other ? [] : installPlugin(paths, installation, guards)),
    ...installSettings(paths, installation, choices),
    ...(hindrance ? uninstallPlugin(paths) : []),
    ...installCodexHooks(paths, installation, guards),
    ...rememberGuards(paths, guards),
    ...serviceSteps,
    ...start,
  ];

  if (installation.cli.includes("/_npx/") && needsNode)
    note('This copy is in npx\'s cache, which may be emptied; "npm install --global" makes a lasting one.');
  // Reading them keeps a copy, for when the file is faulty at a session's start.
  await readSettings(paths);
  const steps = [...plan(), ...redirect];
  if (steps.length === 0) return printLines(["Already installed; nothing to change."]);

  showSteps(steps);
  if (costs.length > 0) printLines([...costs, ""]);
  const offersSwitch = process.stdin.isTTY && !hindrance && !other && !guards.includes("switch") && !noGuard;
  const questions = new Questions();
  try {
    if (!yes) await questions.confirm();
    if (!yes && offersSwitch && (await questions.ask(SWITCH_OFFER))) guards.push("switch");
    if (!yes && offersPause && !guards.includes("switch") && (await questions.ask(PAUSE_OFFER)))
      choices.pauseOnFlag = true;
  } finally {
    questions.close();
  }
  takeSteps(plan());
  if (serviceSteps.length > 0) await awaitDaemon(service, paths.state);
  if (redirect.length > 0) await awaitProxy().then(() => takeSteps(redirect));
  const needsTrust = wantsCodexHooks(paths, guards) && steps.some(({ file }) => file === codexHooksPath(paths));
  printLines([
    'Installed. Sessions that start from now on use it; "swapwatch doctor" checks the set-up.',
    ...(guards.includes("repeats") && !installed.includes("repeats") && !other ? [REPEATS_ARE_ON] : []),
    ...(needsTrust ? [TRUST_HOOKS] : []),
    ...(process.platform === "darwin" ? [`${MACOS_PERMISSION} "swapwatch notify --test" tries one.`] : []),
    ...(yes && offersPause ? ["To have a flagged session pause instead of changing model, add --pause-on-flag."] : []),
  ]);
}

function noGuardOption(): Option {
  const parse = listOf(GUARD_NAMES);
  const option = new Option("--no-guard [rule]", "turn a guard off, or all of them (repeatable)");
  // It has a value of its own, and is not the opposite of --guard's.
  option.negate = false;
  return option.argParser((text, earlier: string[] | true | undefined) =>
    earlier === true ? earlier : parse(text, earlier),
  );
}

export function define(command: Command): void {
  command
    .option("--yes", "do not ask first")
    .option("--no-service", "leave the service out")
    .addOption(guardOption("turn a guard on, beside those that are"))
    .addOption(noGuardOption())
    .option(
      "--proxy [client]",
      `put ${PROXIED.join(" or ")} behind the proxy, or all that are here (repeatable)`,
      (text, earlier: string[] | boolean | undefined) =>
        listOf(PROXIED)(text, Array.isArray(earlier) ? earlier : undefined),
    )
    .option("--no-proxy", "take the proxy out again")
    .option("--hooks", "use command hooks from now on, even where Claude Code can load the plugin")
    .option("--no-hooks", "go back to the plugin where it can load")
    .option("--pause-on-flag", "set switchModelsOnFlag to false, so that a flagged session pauses")
    .option("--no-pause-on-flag", "let a flagged session change model again")
    .addHelpText("after", examples("install", "install --yes --guard switch", "install --proxy codex"))
    .action(install);
}

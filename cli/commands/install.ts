import { findInstallation } from "../../daemon/install/commands.ts";
import { clientVersion } from "../../daemon/install/programs.ts";
import { findService, hasManager, isActive } from "../../daemon/install/service.ts";
import { readSettingsFile, userSettingsPath } from "../../daemon/install/settings-file.ts";
import { installService, installSettings } from "../../daemon/install/steps.ts";
import { findPlaces } from "../../daemon/places.ts";
import { readAddress } from "../../daemon/state-files.ts";
import { GUARD_RULES } from "../../probes/guard/question.ts";
import { Questions, showSteps, takeSteps } from "../confirm.ts";
import { note, printLines } from "../output.ts";

export interface InstallOptions {
  yes?: boolean;
  service: boolean;
  guard?: string[] | false;
  pauseOnFlag?: boolean;
}

const PAUSE_OFFER = `When a request is flagged, Claude Code changes model by itself. With "switchModelsOnFlag": false it
pauses and asks you instead, and a headless run ends with an error. Set that too?`;

export async function install({
  yes,
  service: wantsService,
  guard,
  pauseOnFlag = false,
}: InstallOptions): Promise<void> {
  const [places, installation] = [findPlaces(), findInstallation()];
  const pauses = readSettingsFile(userSettingsPath(places)).value.switchModelsOnFlag === false;
  const guards =
    guard === undefined ? undefined : GUARD_RULES.filter((rule) => guard !== false && guard.includes(rule));
  const choices = { guards, pauseOnFlag, clientVersion: clientVersion("claude-code", places.home) };
  const service = findService(places, installation);
  const managed = wantsService && hasManager(service);
  const runsByHand = managed && !isActive(service) && readAddress(places.state) !== undefined;
  const serviceSteps = managed && !runsByHand ? installService(places, service) : [];
  const plan = () => [...installSettings(places, installation, choices), ...serviceSteps];

  if (runsByHand) note("The service is left out, as a daemon is already running; stop it and install again.");
  else if (wantsService && !managed)
    note(
      `The service is left out, as ${service.manager} runs no services for this user; run "swapwatch start" yourself.`,
    );
  if (installation.cli.includes("/_npx/"))
    note('This copy is in npx\'s cache, which may be emptied; "npm install --global" makes a lasting one.');
  const steps = plan();
  if (steps.length === 0) return printLines(["Already installed; nothing to change."]);

  showSteps(steps);
  const questions = new Questions();
  try {
    if (!yes) await questions.insist();
    if (!yes && !pauseOnFlag && !pauses) choices.pauseOnFlag = await questions.ask(PAUSE_OFFER);
  } finally {
    questions.close();
  }
  takeSteps(plan());
  printLines([
    'Installed. Sessions that start from now on use it; "swapwatch doctor" checks the set-up.',
    ...(yes && !pauseOnFlag && !pauses
      ? ["To have a flagged session pause instead of changing model, add --pause-on-flag."]
      : []),
  ]);
}

import { findInstallation } from "../../daemon/install/commands.ts";
import { findService } from "../../daemon/install/service.ts";
import { uninstallService, uninstallSettings } from "../../daemon/install/steps.ts";
import { findPlaces } from "../../daemon/places.ts";
import { Questions, showSteps, takeSteps } from "../confirm.ts";
import { printLines } from "../output.ts";
import { shortPath } from "../render/format.ts";

export async function uninstall({ yes }: { yes?: boolean }): Promise<void> {
  const places = findPlaces();
  const steps = [...uninstallSettings(places), ...uninstallService(findService(places, findInstallation()))];
  if (steps.length === 0) return printLines(["Not installed; nothing to change."]);
  showSteps(steps);
  const questions = new Questions();
  if (!yes) await questions.insist().finally(() => questions.close());
  takeSteps(steps);
  printLines([`Uninstalled. The store and the journals are still in ${shortPath(places.state)}.`]);
}

import { embeddingKeys } from "../../daemon/install/client-settings.ts";
import { findInstallation } from "../../daemon/install/commands.ts";
import { findService } from "../../daemon/install/service.ts";
import { readSettingsFile, userSettingsPath } from "../../daemon/install/settings-file.ts";
import { uninstallService, uninstallSettings } from "../../daemon/install/steps.ts";
import { findPlaces } from "../../daemon/places.ts";
import { plain } from "../../probes/text.ts";
import { Questions, showSteps, takeSteps } from "../confirm.ts";
import { printLines } from "../output.ts";
import { shortPath } from "../render/format.ts";

export async function uninstall({ yes }: { yes?: boolean }): Promise<void> {
  const places = findPlaces();
  const steps = [...uninstallSettings(places), ...uninstallService(findService(places, findInstallation()))];
  const { path, value } = readSettingsFile(userSettingsPath(places));
  const byHand = embeddingKeys(value).map(
    (key) =>
      `A command of your own under "${plain(key)}" in ${shortPath(path)} still runs swapwatch; take that out by hand.`,
  );
  if (steps.length === 0) return printLines(byHand.length > 0 ? byHand : ["Not installed; nothing to change."]);
  showSteps(steps);
  const questions = new Questions();
  if (!yes) await questions.insist().finally(() => questions.close());
  takeSteps(steps);
  printLines([`Uninstalled. The store and the journals are still in ${shortPath(places.state)}.`, ...byHand]);
}

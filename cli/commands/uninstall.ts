import type { Command } from "commander";
import { sanitize } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { Questions, showSteps, takeSteps } from "../confirm.ts";
import { examples } from "../options.ts";
import { printLines } from "../output.ts";
import { shortPath } from "../render/format.ts";
import { embeddingKeys } from "../setup/client-settings.ts";
import { uninstallCodexHooks } from "../setup/codex-hooks.ts";
import { findInstallation } from "../setup/commands.ts";
import { forgetGuards } from "../setup/guard-choice.ts";
import { uninstallLauncher } from "../setup/launcher.ts";
import { uninstallPlugin } from "../setup/plugin-folder.ts";
import { uninstallProxy } from "../setup/proxy.ts";
import { findService } from "../setup/service.ts";
import { readSettingsFile, userSettingsPath } from "../setup/settings-file.ts";
import { uninstallService, uninstallSettings } from "../setup/steps.ts";

async function uninstall({ yes }: { yes?: boolean }): Promise<void> {
  const paths = findPaths();
  const steps = [
    ...uninstallProxy(paths, findInstallation(paths)),
    ...uninstallCodexHooks(paths),
    ...uninstallPlugin(paths),
    ...uninstallSettings(paths),
    ...forgetGuards(paths),
    ...uninstallService(findService(paths, findInstallation())),
  ];
  const { path, value } = readSettingsFile(userSettingsPath(paths));
  const byHand = embeddingKeys(value).map(
    (key) =>
      `A command of your own under "${sanitize(key)}" in ${shortPath(path)} still runs swapwatch; take that out by hand.`,
  );
  if (byHand.length === 0) steps.push(...uninstallLauncher(findInstallation(paths)));
  if (steps.length === 0) return printLines(byHand.length > 0 ? byHand : ["Not installed; nothing to change."]);
  showSteps(steps);
  const questions = new Questions();
  if (!yes) await questions.confirm().finally(() => questions.close());
  takeSteps(steps);
  printLines([`Uninstalled. The store and the journals are still in ${shortPath(paths.state)}.`, ...byHand]);
}

export function define(command: Command): void {
  command.option("--yes", "do not ask first").addHelpText("after", examples("uninstall")).action(uninstall);
}

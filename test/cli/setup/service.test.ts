import { expect, test } from "vitest";
import { findInstallation } from "../../../cli/setup/commands.ts";
import { findService } from "../../../cli/setup/service.ts";
import { findPaths } from "../../../store/paths.ts";

test("on macOS the service is a launchd agent, with its paths escaped", () => {
  const installation = { ...findInstallation(), launcher: "/opt/R&D/node", cli: "/opt/<x>/swapwatch.js" };
  const service = findService(findPaths({ HOME: "/Users/dev" }), installation, "darwin");
  expect(service.file).toBe("/Users/dev/Library/LaunchAgents/dev.swapwatch.daemon.plist");
  expect(service.content()).toContain(
    "<array><string>/opt/R&#38;D/node</string><string>/opt/&#60;x&#62;/swapwatch.js</string><string>start</string></array>",
  );
});

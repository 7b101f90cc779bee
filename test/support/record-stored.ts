/**
 * Keeps a store, journals and settings that this version wrote, for later versions to open:
 * `npx tsx test/support/record-stored.ts FOLDER_NAME`. The real client runs twice, behind the hooks and the proxy.
 */

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../store/sql/binding.ts";
import { CLAUDE_VERSIONS, runClaude } from "./clients.ts";
import { startProxyCommand } from "./proxy.ts";
import { REPOSITORY, Sandbox } from "./sandbox.ts";
import { scenarios } from "./scenarios.ts";

const target = join(REPOSITORY, "test/fixtures/stored", process.argv[2] ?? "");
if (existsSync(target)) throw new Error(`${target} exists, and must never change; name a new folder.`);

const box = new Sandbox();
box.settings({
  expectedModel: "fable",
  desktop: false,
  agentBurst: { perMinute: 30 },
  effectRules: [{ command: "make deploy", class: "outward" }],
});
await box.run(["install", "--yes", "--no-service"]);
const daemon = await box.startDaemon();
for (const name of ["refund-twice", "six-asked-eight-ran"]) {
  let proxy;
  const baseUrl = async (url) => {
    proxy = await startProxyCommand(box, ["--upstream", url]);
    return proxy.url;
  };
  await runClaude(box, scenarios[name](CLAUDE_VERSIONS[0]), { baseUrl });
  await proxy.stop();
}
// Two transcripts, eight agents with two files each, and four journals.
await daemon.hasRead(22);
await daemon.stop();

cpSync(join(box.state, "journals"), join(target, "journals"), { recursive: true });
cpSync(join(box.home, ".config/swapwatch/config.json"), join(target, "config.json"));
openDatabase(join(box.state, "swapwatch.db")).prepare("VACUUM INTO ?").run(join(target, "swapwatch.db"));
await box.dispose();

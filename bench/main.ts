/** `npm run bench [-- NAME... --history FOLDER --codex FOLDER]`. Linux only: memory and CPU time come from /proc. */

import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { benchBacklog } from "./backlog.ts";
import { benchCommands } from "./commands.ts";
import { benchFiles, benchTurns, startBackfill } from "./daemon.ts";
import { benchGrowth } from "./growth.ts";
import { benchHook } from "./hook.ts";
import { inSandbox } from "./measure.ts";
import { benchPlugin } from "./plugin.ts";
import { benchPluginAgents } from "./plugin-agents.ts";
import { benchProxy } from "./proxy.ts";
import { benchQueries } from "./queries.ts";
import { benchScan } from "./scan.ts";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { history: { type: "string" }, codex: { type: "string" } },
});

const BENCHMARKS: Record<string, () => Promise<string[]>> = {
  scan: () => benchScan(values.history, values.codex),
  commands: () => benchCommands(values.history),
  files: benchFiles,
  backlog: benchBacklog,
  turns: benchTurns,
  growth: benchGrowth,
  queries: benchQueries,
  hook: benchHook,
  plugin: benchPlugin,
  "plugin-agents": benchPluginAgents,
  proxy: () => inSandbox((box) => benchProxy(() => startBackfill(box))),
};

const names = positionals.length > 0 ? positionals : Object.keys(BENCHMARKS);
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark)
    throw new Error(`There is no benchmark "${name}"; choose from ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.log(`\n## ${name}\n${(await benchmark()).join("\n")}`);
}

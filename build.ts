/** Bundles the command and the library into dist/. Most dependencies stay in node_modules. */

import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { pluginManifest } from "./daemon/plugin/options.ts";
import manifest from "./package.json" with { type: "json" };

/** Nearly every command loads these, and they start sooner from the bundle than from their own files. */
const BUNDLED = ["commander", "eventsource-parser"];

const licenceOf = (name: string): string =>
  `This build includes ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`;

/** Loads a parser when it is first called. Most commands import one and never call it, and would start a tenth later. */
function lazy(name: string, functions: string[]): Plugin {
  const filter = new RegExp(`^${name}$`);
  const exports = functions.map(
    (it) => `export const ${it} = (...args) => (loaded ??= require("${name}")).${it}(...args);`,
  );
  return {
    name: `lazy-${name}`,
    setup(bundler) {
      bundler.onResolve({ filter, namespace: "file" }, ({ path }) => ({ path, namespace: "lazy" }));
      bundler.onLoad({ filter, namespace: "lazy" }, () => ({ contents: ["let loaded;", ...exports].join("\n") }));
    },
  };
}

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: {
    swapwatch: "cli/main.ts",
    library: "daemon/library.ts",
    "scan-thread": "daemon/scan/scan-thread.ts",
    "session-thread": "daemon/http/session-thread.ts",
  },
  outdir: "dist",
  chunkNames: "[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
  // commander is CommonJS, and needs a `require` for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  plugins: [lazy("unbash", ["parse", "forEachChild"]), lazy("acorn", ["parse"])],
  logLevel: "warning",
});
chmodSync("dist/swapwatch.js", 0o755);
writeFileSync("dist/LICENSES.txt", [...BUNDLED, "unbash"].map(licenceOf).join("\n"));

const page = (file: string): string => `notifier/dashboard/${file}`;
await build({
  entryPoints: { app: page("main.tsx"), style: page("style.css"), index: page("index.html"), icon: page("icon.svg") },
  outdir: "dist/dashboard",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  logLevel: "warning",
  plugins: [
    {
      // The page shares the terminal's wording, from modules whose other exports need Node. Those are shaken out.
      name: "unused-node-imports",
      setup: (bundler) => bundler.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
    },
  ],
});

// The hook runs before every tool call. CommonJS with its parser inside starts fastest.
await build({
  entryPoints: { hook: "cli/hook.ts", "hook-handler": "daemon/hook/handle.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  format: "cjs",
  external: ["write-file-atomic", "acorn"],
  plugins: [lazy("acorn", ["parse"])],
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
});

// Claude Code runs these in its own process, without Node.
const inClient: BuildOptions = {
  outdir: "dist/plugin/hooks",
  bundle: true,
  format: "esm",
  platform: "neutral",
  target: "es2023",
  logLevel: "warning",
};
// All that the plugin asks of the client is in this file, so it stays readable.
await build({
  ...inClient,
  entryPoints: ["daemon/plugin/register.ts"],
  plugins: [
    {
      name: "core",
      setup: (bundler) => bundler.onResolve({ filter: /\/core\.ts$/ }, () => ({ path: "./core.js", external: true })),
    },
  ],
});
// Minified, it takes a third less of the client's memory.
await build({
  ...inClient,
  entryPoints: ["daemon/plugin/core.ts"],
  minify: true,
  banner: { js: `/*\n${["unbash", "@noble/hashes"].map(licenceOf).join("\n")}*/` },
  plugins: [
    {
      // Only Codex's files need this parser, which would be a third of the module.
      name: "without-acorn",
      setup(bundler) {
        bundler.onResolve({ filter: /^acorn$/ }, ({ path }) => ({ path, namespace: "absent" }));
        bundler.onLoad({ filter: /^/, namespace: "absent" }, () => ({ contents: "export const parse = undefined;" }));
      },
    },
    {
      name: "portable",
      setup: (bundler) =>
        bundler.onResolve({ filter: /\/native\.ts$/ }, () => ({ path: resolve("daemon/plugin/portable.ts") })),
    },
  ],
});
const writeJson = (file: string, value: object): void => writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
mkdirSync("dist/plugin/.claude-plugin");
writeJson(
  "dist/plugin/.claude-plugin/plugin.json",
  pluginManifest(manifest.version, { state: "", settings: "", guards: [] }),
);
writeJson("dist/plugin/hooks/hooks.json", { modules: ["./register.js"] });

execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json"], {
  stdio: "inherit",
});

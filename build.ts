/** Bundles the command, the library, the page, the hook and the plugin into dist/. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import manifest from "./package.json" with { type: "json" };
import { pluginManifest } from "./plugin/options.ts";
import { DEFAULT_GUARDS } from "./probes/guard/list.ts";

/** Native, or large and seldom needed. Every other dependency starts sooner from the command's bundle than from its own files. */
const UNBUNDLED = [
  "better-sqlite3*",
  "@opentelemetry/*",
  "undici",
  "prom-client",
  "acorn",
  "picomatch",
  "string-width",
  "tar-stream",
  "yauzl",
];

function writeJson(file: string, value: object): void {
  writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
}

function licenceOf(name: string): string {
  const folder = `node_modules/${name}`;
  const file = readdirSync(folder).find((it) => /^licen[cs]e/i.test(it));
  if (!file) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  return `This build includes ${name}.\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
}

function packagesIn({ inputs }: Metafile): string[] {
  const names = Object.keys(inputs).map((path) => /^node_modules\/(.*node_modules\/)?(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
  return [...new Set(names.flatMap((name) => name?.replace("node_modules/", "") ?? []))];
}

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
      bundler.onLoad({ filter, namespace: "lazy" }, () => ({
        contents: ["let loaded;", ...exports].join("\n"),
        resolveDir: ".",
      }));
    },
  };
}

const lazyParsers = [lazy("unbash", ["parse", "forEachChild"]), lazy("acorn", ["parse"])];

rmSync("dist", { recursive: true, force: true });

// This runs beside the bundler, and is awaited at the end.
const types = once(
  spawn(process.execPath, ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json"], {
    stdio: "inherit",
  }),
  "exit",
);

const forNode: BuildOptions = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
};

await build({
  ...forNode,
  entryPoints: {
    library: "cli/library.ts",
    "scan-thread": "cli/scan/scan-thread.ts",
    "session-thread": "daemon/http/session-thread.ts",
  },
  outExtension: { ".js": ".mjs" },
  chunkNames: "[name]-[hash]",
  splitting: true,
  format: "esm",
  packages: "external",
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  plugins: lazyParsers,
});

await build({
  ...forNode,
  entryPoints: ["cli/swapwatch.ts"],
  format: "cjs",
  external: ["./main.cjs"],
});
chmodSync("dist/swapwatch.js", 0o755);
// Node's loader for ES modules would be a tenth of a start, and installed services and status lines name a .js file.
writeJson("dist/package.json", { type: "commonjs" });

// CommonJS has no `import.meta` and no `import()`.
const { metafile } = await build({
  ...forNode,
  entryPoints: ["cli/main.ts"],
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  external: UNBUNDLED,
  mainFields: ["module", "main"],
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  minifyWhitespace: true,
  lineLimit: 120,
  metafile: true,
  plugins: lazyParsers,
});
writeFileSync("dist/LICENSES.txt", packagesIn(metafile).map(licenceOf).join("\n"));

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
  ...forNode,
  entryPoints: { hook: "plugin/hook/main.ts", "hook-handler": "plugin/hook/handle.ts" },
  outExtension: { ".js": ".cjs" },
  minify: true,
  format: "cjs",
  external: ["write-file-atomic", "acorn"],
  mainFields: ["module", "main"],
  plugins: [lazy("acorn", ["parse"])],
});

// This is for plugin/hook/load-compiled.ts. esbuild keeps non-ASCII characters in regular expressions.
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const handler = readFileSync("dist/hook-handler.cjs", "utf8").replace(/[\u0080-\uffff]/g, escaped);
writeFileSync("dist/hook-handler.cjs", `(function (module, require, __filename) {${handler}\n})`);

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
  entryPoints: ["plugin/register.ts"],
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
  entryPoints: ["plugin/core.ts"],
  minify: true,
  mainFields: ["module"],
  banner: { js: `/*\n${["unbash", "@noble/hashes", "zod", "jsonc-parser"].map(licenceOf).join("\n")}*/` },
  plugins: [
    {
      // Only Codex's files need these parsers, which would be a third of the module.
      name: "without-parsers",
      setup(bundler) {
        bundler.onResolve({ filter: /^(acorn|smol-toml)$/ }, ({ path }) => ({ path, namespace: "absent" }));
        bundler.onLoad({ filter: /^/, namespace: "absent" }, () => ({ contents: "export let parse, TomlError;" }));
      },
    },
    {
      name: "portable",
      setup: (bundler) =>
        bundler.onResolve({ filter: /\/native\.ts$/ }, () => ({ path: resolve("plugin/portable.ts") })),
    },
  ],
});
mkdirSync("dist/plugin/.claude-plugin");
writeJson(
  "dist/plugin/.claude-plugin/plugin.json",
  pluginManifest(manifest.version, { state: "", settings: "", guards: DEFAULT_GUARDS }),
);
writeJson("dist/plugin/hooks/hooks.json", { modules: ["./register.js"] });

const [exitCode] = await types;
if (exitCode !== 0) throw new Error("The types could not be written.");
writeJson("dist/types/package.json", { type: "module" });

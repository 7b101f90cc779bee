import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { CLIENTS } from "../probes/clients/list.ts";
import { KINDS } from "../probes/detectors/list.ts";
import { readTree } from "./support/pipeline.ts";
import { REPOSITORY } from "./support/sandbox.ts";

const MAY_IMPORT = {
  probes: ["package.json"],
  store: ["probes"],
  notifier: ["probes", "store"],
  daemon: ["probes", "store", "notifier"],
  plugin: ["probes", "store", "notifier"],
  cli: ["probes", "store", "notifier", "daemon", "plugin"],
};

function sourcesIn(folder) {
  return Object.keys(readTree(join(REPOSITORY, folder)))
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name));
}

/** Our own modules by their path in the repository, and packages by name. */
function importsOf(file, without = "") {
  const source = readFileSync(join(REPOSITORY, file), "utf8").replace(without, "");
  const specifiers = [...source.matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, specifier]) => specifier);
  return specifiers.map((specifier) =>
    specifier.startsWith(".") ? `./${relative(".", join(dirname(file), specifier))}` : specifier,
  );
}

const offences = (folder, isOffence) =>
  sourcesIn(folder).flatMap((file) =>
    importsOf(file)
      .filter(isOffence)
      .map((name) => `${file} imports ${name}`),
  );

test.for(Object.entries(MAY_IMPORT))("%s imports only %j", ([folder, allowed]) => {
  expect(
    offences(folder, (name) => name.startsWith("./") && ![folder, ...allowed].includes(name.split("/")[1])),
  ).toEqual([]);
});

test("probes use no files, network, clock or logging", () => {
  expect(
    offences(
      "probes",
      (name) => !/^(\.\/.*|node:(crypto|buffer)|acorn|unbash|smol-toml|eventsource-parser)$/.test(name),
    ),
  ).toEqual([]);
  const impure = /Date\.now|new Date\(\)|performance\.|console\.|process\.(env|std)/;
  expect(sourcesIn("probes").filter((file) => impure.test(readFileSync(join(REPOSITORY, file), "utf8")))).toEqual([]);
});

test("only the store speaks to SQLite, and the proxy, the sinks and the plugin never to that", () => {
  expect(
    ["notifier", "daemon", "plugin", "cli"].flatMap((folder) =>
      offences(folder, (name) => name.startsWith("better-sqlite3")),
    ),
  ).toEqual([]);
  const withoutSql = ["daemon/proxy", "notifier", "plugin"];
  expect(withoutSql.flatMap((folder) => offences(folder, (name) => name.startsWith("./store/sql/")))).toEqual([]);
});

const SOURCES = Object.keys(MAY_IMPORT).flatMap(sourcesIn);

// Types leave nothing behind at run time, so two files may name each other's.
test("no import goes round in a circle", () => {
  const cleared = new Set();
  const circlesFrom = (path) => {
    const file = path.at(-1);
    if (path.indexOf(file) < path.length - 1) return [path.slice(path.indexOf(file)).join(" → ")];
    if (cleared.has(file)) return [];
    const own = importsOf(file, /^import type [^;]*;/gm).filter((name) => /^\.\/.*\.tsx?$/.test(name));
    const circles = own.flatMap((name) => circlesFrom([...path, name.slice(2)]));
    cleared.add(file);
    return circles;
  };
  expect(SOURCES.flatMap((file) => circlesFrom([file]))).toEqual([]);
});

test.for(CLIENTS)("only the folder of $name compares against its id, and no other client imports it", ({ id }) => {
  const quoted = `(["'\`]${id}["'\`]|\\b${id.replace(/-(.)/g, (_, letter) => letter.toUpperCase())}\\.id\\b)`;
  const comparison = new RegExp(`(=\\s*=|!=|\\bcase|includes\\(|client =)\\s*${quoted}|${quoted}\\s*[=!]=`);
  const outside = SOURCES.filter((file) => !file.startsWith(`probes/clients/${id}/`));
  expect(outside.filter((file) => comparison.test(readFileSync(join(REPOSITORY, file), "utf8")))).toEqual([]);
  const others = CLIENTS.filter((other) => other.id !== id).map((other) => `probes/clients/${other.id}`);
  expect(others.flatMap((folder) => offences(folder, (name) => name.includes(`/clients/${id}/`)))).toEqual([]);
});

// "refusal" is also a kind of fact and a cause. The CSV has a column of switches.
test.for(KINDS.filter((kind) => kind !== "refusal"))("only its own probe compares against the kind %s", (kind) => {
  const comparison = new RegExp(`([=!]==|case) "${kind}"`);
  const others = SOURCES.filter((file) => file !== "cli/render/scan-report.ts");
  expect(others.filter((file) => comparison.test(readFileSync(join(REPOSITORY, file), "utf8")))).toEqual([]);
});

test("SQLite is opened through the binding, which picks the version that this Node can load", () => {
  const files = [...SOURCES, ...sourcesIn("test"), ...sourcesIn("bench")];
  const direct = /^import (?!type ).*"better-sqlite3/m;
  expect(files.filter((file) => direct.test(readFileSync(join(REPOSITORY, file), "utf8")))).toEqual([]);
});

test("a migration calls no code that may change", () => {
  expect([importsOf("store/sql/migrations.ts"), importsOf("store/sql/first-packing.ts")]).toEqual([
    ["better-sqlite3", "./store/sql/first-packing.ts"],
    [],
  ]);
});

test("the page's bundle asks for none of Node's modules", () => {
  expect(readFileSync(join(REPOSITORY, "dist/dashboard/app.js"), "utf8").match(/"node:\w+"/g)).toBeNull();
});

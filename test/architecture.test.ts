import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { CLIENTS } from "../probes/clients/list.ts";
import { KINDS } from "../probes/detectors/list.ts";
import { readTree } from "./support/pipeline.ts";
import { REPOSITORY } from "./support/sandbox.ts";

const MAY_IMPORT = {
  probes: [],
  store: ["probes"],
  notifier: ["probes"],
  daemon: ["probes", "store", "notifier", "package.json"],
};

function sourcesIn(folder) {
  return Object.keys(readTree(join(REPOSITORY, folder)))
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name));
}

/** Our own modules by their path in the repository, and packages by name. */
function importsOf(file) {
  const specifiers = [...readFileSync(join(REPOSITORY, file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(
    ([, specifier]) => specifier,
  );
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
    offences("probes", (name) => !/^(\.\/.*|node:(crypto|buffer)|acorn|unbash|eventsource-parser)$/.test(name)),
  ).toEqual([]);
  const impure = /Date\.now|new Date\(\)|performance\.|console\.|process\.(env|std)/;
  expect(sourcesIn("probes").filter((file) => impure.test(readFileSync(join(REPOSITORY, file), "utf8")))).toEqual([]);
});

test("only the store speaks to SQLite, and the proxy never to the store", () => {
  expect(
    ["notifier", "daemon", "cli"].flatMap((folder) => offences(folder, (name) => name.startsWith("better-sqlite3"))),
  ).toEqual([]);
  expect(offences("daemon/proxy", (name) => name.startsWith("./store/"))).toEqual([]);
});

const SOURCES = ["probes", "store", "notifier", "daemon", "cli"].flatMap(sourcesIn);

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
  expect([importsOf("store/migrations.ts"), importsOf("store/first-packing.ts")]).toEqual([
    ["better-sqlite3", "./store/first-packing.ts"],
    [],
  ]);
});

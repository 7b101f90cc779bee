import { mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { copyPackage } from "../support/package-copy.ts";
import { test } from "../support/test.ts";
import { switched, toolUse } from "../support/transcript.ts";

const run = (box, cli, ...args) => box.exec(process.execPath, [cli, ...args]);
const beside = (cli, name) => join(dirname(cli), name);

// Each changes V8's flags as it runs.
test.for(
  Object.entries({
    scan: (box, cli) => {
      box.add(switched().result(toolUse("Read", {}), "text ".repeat(2_000_000)));
      return run(box, cli, "scan", box.projects);
    },
    run: (box, cli) => run(box, cli, "run", "--upstream", "http://127.0.0.1:9", "--", "true"),
    start: async (box, cli) => (await box.startDaemon(undefined, { command: [process.execPath, cli] })).stop(),
  }),
)("%s is compiled once", async ([name, start], { box }) => {
  const cli = copyPackage(box, "global");
  await start(box, cli);
  const { ino, mtimeMs } = statSync(beside(cli, `${name}.cache`));
  await start(box, cli);
  expect(statSync(beside(cli, `${name}.cache`))).toMatchObject({ ino, mtimeMs });
});

test("a changed program of the same length is compiled again", async ({ box }) => {
  const cli = copyPackage(box, "global");
  expect((await run(box, cli, "--help")).stdout).toContain("Tells you when");
  const bundle = beside(cli, "main.cjs");
  writeFileSync(bundle, readFileSync(bundle, "utf8").replaceAll("Tells you when", "Warns you when"));
  expect((await run(box, cli, "--help")).stdout).toContain("Warns you when");
});

test("compiled code that is damaged, cut off, or cannot be saved, changes nothing", async ({ box }) => {
  const cli = copyPackage(box, "global");
  const first = await run(box, cli, "--version");
  const cache = beside(cli, "help.cache");
  writeFileSync(cache, readFileSync(cache).fill(0xff, 5000, 100_000));
  expect(await run(box, cli, "--version")).toEqual(first);
  truncateSync(cache, 5000);
  expect(await run(box, cli, "--version")).toEqual(first);

  mkdirSync(beside(cli, "start.cache"));
  expect(await run(box, cli, "start", "--check")).toMatchObject({ code: 0, stderr: "" });
});

test("a command that waits for what never comes does not exit 0", async ({ box }) => {
  const cli = copyPackage(box, "global");
  writeFileSync(beside(cli, "main.cjs"), "(module) => { module.exports.main = () => new Promise(() => {}); }");
  expect(await run(box, cli, "scan")).toMatchObject({ code: 13, stderr: expect.stringContaining("This is a bug") });
});

// Without it a scan is slower, and says nothing.
test("the bundles find the WebAssembly that filters lines", ({ box }) => {
  const cli = copyPackage(box, "global");
  expect(createRequire(cli).resolve("#member-filter")).toBe(beside(cli, "member-filter.wasm"));
});

test("the library can be imported by its released path", async ({ box }) => {
  const library = pathToFileURL(beside(copyPackage(box, "global"), "library.js"));
  box.add(switched());
  const program = `import { scan, UserError } from "${library}";
    const { exitCode } = await scan([process.argv[1]]);
    console.log(exitCode, await scan(["missing"]).catch((error) => error instanceof UserError));`;
  expect(await box.exec(process.execPath, ["--input-type=module", "-e", program, box.projects])).toMatchObject({
    stdout: "1 true\n",
    stderr: "",
  });
});

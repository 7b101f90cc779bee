import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { installPackage } from "../support/clients.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

/** npm and git keep the caller's environment, which says where packages come from. swapwatch itself runs in the sandbox. */
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

/** The working tree as a fresh repository, so that what is tested is what is on disk. */
function copyRepository(box) {
  const copy = join(box.home, "source");
  const files = run(REPOSITORY, "git", "ls-files", "--cached", "--others", "--exclude-standard").trim().split("\n");
  for (const file of files.filter((name) => existsSync(join(REPOSITORY, name))))
    cpSync(join(REPOSITORY, file), join(copy, file));
  run(copy, "git", "init", "--quiet");
  run(copy, "git", "add", "--all");
  run(
    copy,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--quiet",
    "--message",
    "Test",
  );
  return copy;
}

const pack = (box) =>
  join(box.home, JSON.parse(run(REPOSITORY, "npm", "pack", "--json", "--pack-destination", box.home))[0].filename);

async function expectWorking(box, bin) {
  expect((await box.exec(bin, ["demo", "--no-desktop"])).stdout).toContain("8 ran, the session knows of 6");
  const daemon = await box.startDaemon(undefined, { command: [bin] });
  box.add(switched());
  expect(await until(() => daemon.stdout)).toContain("Fable 5 → Opus 4.8");
  expect((await box.exec(bin, ["report", "--since", "2020-01-01"])).stdout).toContain("1 switch of model");
  expect(await box.exec(bin, ["install", "--yes", "--no-service"])).toMatchObject({ code: 0, stderr: "" });
  expect((await box.exec(bin, ["doctor"])).stdout).toMatch(/ok +hooks/);
}

test("packed, it installs on Node 24 under npm 12 with no script, and holds its manual", async ({ box }) => {
  const node = process.env.SWAPWATCH_NODE_24;
  if (!node) throw new Error("Set SWAPWATCH_NODE_24 to the path of a Node 24, as .ci/install-tools does.");
  const npm = join(installPackage("npm", "12.2.3"), "npm/bin/npm-cli.js");
  const prefix = join(box.home, "global");
  run(box.home, node, npm, "install", "--global", "--ignore-scripts", "--prefix", prefix, pack(box));
  const root = join(prefix, "lib/node_modules/swapwatch");
  expect(existsSync(join(root, "node_modules/better-sqlite3/build"))).toBe(false);
  box.env.PATH = [dirname(node), box.env.PATH].join(delimiter);
  await expectWorking(box, join(prefix, "bin/swapwatch"));

  const pages = ["README.md", "CONTRIBUTING.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
  const read = (page) => readFileSync(join(root, page), "utf8");
  const links = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
        file: file ? join(dirname(page), file) : page,
        anchor,
      })),
    );
  const anchorsIn = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  expect(links).toContainEqual({ file: "docs/benchmarks.md", anchor: "behind-a-backlog" });
  const isDead = ({ file, anchor }) => !existsSync(join(root, file)) || (anchor && !anchorsIn(file).includes(anchor));
  expect(links.filter(isDead)).toEqual([]);
}, 600_000);

test("installed from a git URL, the demo, the daemon and the library work", { timeout: 1_200_000 }, async ({ box }) => {
  const app = join(box.home, "app");
  mkdirSync(app);
  box.write(
    "app/package.json",
    JSON.stringify({ type: "module", allowScripts: { "better-sqlite3": true, swapwatch: true } }),
  );
  run(app, "npm", "install", "--no-audit", "--no-fund", `git+file://${copyRepository(box)}`);
  await expectWorking(box, join(app, "node_modules/.bin/swapwatch"));

  const harness = `import { scan, type Report } from "swapwatch";\nconst report: Report = await scan([${JSON.stringify(box.projects)}]);\nconsole.log(report.sessions[0]?.verdict);\n`;
  box.write("app/harness.ts", harness);
  const tool = (name, ...args) =>
    box.exec(join(REPOSITORY, "node_modules/.bin", name), [...args, "harness.ts"], { cwd: app });
  expect(await tool("tsc", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2023")).toMatchObject({
    code: 0,
    stdout: "",
  });
  expect((await tool("tsx")).stdout).toBe("mixed\n");
});

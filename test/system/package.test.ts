import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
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

const SOURCES = {
  "npm pack": (box) =>
    join(box.home, JSON.parse(run(REPOSITORY, "npm", "pack", "--json", "--pack-destination", box.home))[0].filename),
  "a git URL": (box) => `git+file://${copyRepository(box)}`,
};

test.for(Object.entries(SOURCES))(
  "installed from %s, the demo, the daemon and the library work",
  { timeout: 1_200_000 },
  async ([, source], { box }) => {
    const app = join(box.home, "app");
    mkdirSync(app);
    box.write(
      "app/package.json",
      JSON.stringify({ type: "module", allowScripts: { "better-sqlite3": true, swapwatch: true } }),
    );
    run(app, "npm", "install", "--no-audit", "--no-fund", source(box));
    expect(readdirSync(join(app, "node_modules/swapwatch")).sort()).toEqual([
      "LICENSE",
      "README.md",
      "dist",
      "docs",
      "package.json",
      "systemd",
    ]);

    const bin = join(app, "node_modules/.bin/swapwatch");
    expect((await box.exec(bin, ["demo", "--no-desktop"])).stdout).toContain("8 ran, the session knows of 6");
    const daemon = await box.startDaemon(undefined, { command: [bin] });
    box.add(switched());
    expect(await until(() => daemon.stdout)).toContain("Fable 5 → Opus 4.8");

    const harness = `import { scan, type Report } from "swapwatch";\nconst report: Report = await scan([${JSON.stringify(box.projects)}]);\nconsole.log(report.sessions[0]?.verdict);\n`;
    box.write("app/harness.ts", harness);
    const tool = (name, ...args) =>
      box.exec(join(REPOSITORY, "node_modules/.bin", name), [...args, "harness.ts"], { cwd: app });
    expect(await tool("tsc", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2023")).toMatchObject({
      code: 0,
      stdout: "",
    });
    expect((await tool("tsx")).stdout).toBe("mixed\n");
  },
);

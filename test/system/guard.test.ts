/** The destructive guard, and a guard in trouble, inside the real client. Every delete is aimed at the sandbox's project. */

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLAUDE_VERSIONS, installFor, runClaude } from "../support/clients.ts";
import { bash } from "../support/messages-api.ts";
import { refunds, scenarios, untilRefunded } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

/** Runs each command in a response of its own. Resolves to all that the model was told. */
async function runCommands(box, version, commands) {
  const replies = commands.map((command) => ({ parts: [bash(command)] }));
  const scenario = { prompts: ["Tidy up"], script: () => replies.shift() ?? { parts: ["Done."] } };
  return (await runClaude(box, scenario, { version })).requests.at(-1).history;
}

// `install` gives the first the plugin, and the second the command hooks.
for (const version of CLAUDE_VERSIONS) {
  test(`on ${version}, clean-up passes and a delete of work does not`, async ({ box }) => {
    for (const file of ["src/a.ts", "dist/a.js", "node_modules/a/b.js", "api/keep/a", "photos/a", "old/a", "keep/a"])
      box.write(`shop/${file}`, "text");
    box.write("shop/.gitignore", "dist\nnode_modules\nout\n");
    symlinkSync(join(box.project, "photos"), join(box.project, "out"));
    await box.exec("git", ["init", "-q", box.project]);
    box.settings({ guard: { exempt: [{ path: join(box.project, "old") }, { path: join(box.project, "keep") }] } });
    await installFor(box, version, ["--guard", "destructive"]);
    const commands = [
      "rm -rf node_modules dist",
      "rm -rf src",
      "rm -rf out/",
      "mkdir trial",
      "rm -rf trial",
      "rm -rf old",
    ];
    const history = await runCommands(box, version, [...commands, "cd api", "rm -rf keep"]);

    const paths = ["node_modules", "dist", "src", "photos/a", "trial", "old", "api/keep"];
    expect(paths.filter((path) => existsSync(join(box.project, path)))).toEqual(["src", "photos/a", "api/keep"]);
    expect(history).toContain("it deletes a folder and all in it");
  });

  test(`on ${version}, a trailing comma in the settings does not drop the user's rule unseen`, async ({ box }) => {
    await installFor(box, version, ["--guard", "destructive"]);
    box.write(".config/swapwatch/config.json", '{"effectRules": [{"command": "touch", "class": "destructive"},]}');
    expect(await runCommands(box, version, ["touch refunded"])).toContain("config.json, line 1, is not valid JSON");
    expect(existsSync(join(box.project, "refunded"))).toBe(false);
  });

  test(`on ${version}, settings behind a broken link do not drop the user's rules unseen`, async ({ box }) => {
    await installFor(box, version, ["--guard", "destructive"]);
    mkdirSync(join(box.home, ".config"), { recursive: true });
    symlinkSync(join(box.home, "moved"), join(box.home, ".config/swapwatch"));
    expect(await runCommands(box, version, ["touch refunded"])).toContain("is a broken link");
    expect(existsSync(join(box.project, "refunded"))).toBe(false);
  });

  test(`on ${version}, a full state folder neither lets a refund run twice nor passes doctor`, async ({ box }) => {
    mkdirSync(box.state, { recursive: true });
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m,mode=700", "tmpfs", box.state]);
    box.cleanUps.push(() => execFileSync("umount", ["--lazy", box.state]));
    await installFor(box, version, ["--guard", "repeats"]);
    expect(() => box.write(join(box.state, "filler"), Buffer.alloc(2_000_000))).toThrow("ENOSPC");

    // The plugin judges from memory. A command hook has only the journal, and asks about the first refund too.
    const hasPlugin = version === CLAUDE_VERSIONS[0];
    const scenario = scenarios["refund-twice"](version, hasPlugin ? untilRefunded(box) : undefined);
    const { stdout } = await runClaude(box, scenario, { version });
    expect(refunds(box)).toBe(hasPlugin ? 1 : 0);
    expect(stdout).toMatch(hasPlugin ? /Could not write the journal/ : /cannot write .*the disk is full/);
    expect((await box.run(["doctor"])).stdout).toMatch(/cannot be written \(the disk is full/);
  });
}

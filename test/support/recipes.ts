/** The manual's recipes, as a reader would copy them. */

import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { REPOSITORY } from "./sandbox.ts";

const PAGE = readFileSync(join(REPOSITORY, "docs/evaluation-runs.md"), "utf8");

/** Each block of code, by its section's heading and its language. */
export const RECIPES = Object.fromEntries(
  PAGE.split(/^##+ /m).flatMap((section) =>
    [...section.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, code]) => [
      `${section.split("\n")[0]}.${language}`,
      code,
    ]),
  ),
);

export function link(box, path, target) {
  mkdirSync(dirname(join(box.project, path)), { recursive: true });
  symlinkSync(target, join(box.project, path));
}

/** Puts the command on the PATH and the library in reach. Returns that PATH. */
export function installInProject(box) {
  const { bin } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
  box.write("shop/bin/swapwatch", `#!/bin/sh\nexec node '${join(REPOSITORY, bin.swapwatch)}' "$@"\n`, { mode: 0o755 });
  link(box, "node_modules/swapwatch", REPOSITORY);
  return `${join(box.project, "bin")}:${box.env.PATH}`;
}

import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "./sandbox.ts";

/** The built package, as freshly installed under a prefix in the sandbox. Returns its command. */
export function copyPackage(box, prefix) {
  const root = join(box.home, prefix, "lib/node_modules/swapwatch");
  for (const name of ["dist", "systemd", "package.json"])
    cpSync(join(REPOSITORY, name), join(root, name), {
      recursive: true,
      filter: (path) => !path.includes(".cache", REPOSITORY.length),
    });
  symlinkSync(join(REPOSITORY, "node_modules"), join(root, "node_modules"));
  return join(root, "dist/swapwatch.js");
}

/** This machine, as the guard sees it through the client's own access to files. */

import { gitArguments, type Machine, type Place } from "../probes/guard/machine.ts";
import type { Host } from "./host.ts";
import type { Setup } from "./start.ts";

export async function placeOf(host: Host, { deadlines, environment }: Setup): Promise<Place> {
  /** A failure gives `instead`, but a disk that hangs is an error, so that the guard asks. */
  const attempt = <Result>(work: Promise<Result>, instead: Result): Promise<Result> =>
    deadlines.forDisk(work.catch(() => instead));
  const git: Machine["git"] = async (folder, args) => {
    const { exitCode, stdout } = await host.run(["git", ...gitArguments(folder, args)]);
    return exitCode === 0 ? stdout : undefined;
  };
  const machine: Machine = {
    realPath: (path) => attempt(host.realPath(path), undefined),
    list: (folder) => attempt(host.list(folder), []),
    read: (file) => attempt(host.read(file), ""),
    git: (folder, args) => attempt(git(folder, args), undefined),
  };
  const [cwd, project] = await Promise.all([host.cwd(), host.folder()]);
  return { machine, cwd, project, environment };
}

/** The `destructive` guard, with the client's own access to files in place of Node's. */

import { describeClaudeCall, shellCommandOf } from "../../probes/clients/claude-code/tools.ts";
import { judgeDestructive, needsPlace } from "../../probes/guard/destructive.ts";
import { addWork } from "../../probes/guard/earlier-work.ts";
import { gitArguments, type Machine, type Place } from "../../probes/guard/machine.ts";
import type { Ruling } from "../../probes/guard/question.ts";
import type { CallDescription } from "../../probes/session/facts.ts";
import type { Json } from "../../probes/util/json.ts";
import type { Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";

function machineOf(host: Host): Machine {
  const git: Machine["git"] = async (folder, args) => {
    const { exitCode, stdout } = await host.run(["git", ...gitArguments(folder, args)]);
    return exitCode === 0 ? stdout : undefined;
  };
  return {
    realPath: (path) => host.realPath(path).catch(() => undefined),
    list: (folder) => host.list(folder).catch(() => []),
    read: (file) => host.read(file).catch(() => ""),
    git: (folder, args) => git(folder, args).catch(() => undefined),
  };
}

export class DestructiveGuard {
  /** What each running call will have made, should it succeed. */
  private readonly making = new Map<string, string[]>();
  private environment?: ReturnType<Host["environment"]>;

  constructor(private readonly recorder: Recorder) {}

  async judge(
    host: Host,
    id: string,
    issued: CallDescription,
    input: Json,
    bypassesPermissions: boolean,
  ): Promise<Ruling | undefined> {
    const { setup, earlierWork } = this.recorder;
    if (issued.effect === "read" || !setup.guards.includes("destructive")) return undefined;
    // Mending the settings ends the questions about them at once.
    if (this.recorder.settings.guardFault) await this.recorder.refreshSettings(host);
    const { effectRules: rules, guard: scope, guardFault: settingsFault } = this.recorder.settings;
    const call = rules.length > 0 ? describeClaudeCall(issued.tool, input, rules) : issued;
    const circumstances = {
      rules,
      scope,
      settingsFault,
      bypassesPermissions,
      command: shellCommandOf(call.tool, input),
    };
    const place = needsPlace(call, circumstances) ? await this.placeOf(host) : undefined;
    const judgement = judgeDestructive(call, { ...circumstances, place, earlier: () => earlierWork });
    const { ruling, work } = await setup.deadlines.forDisk(judgement);
    addWork(earlierWork, work, false);
    if (work.moved.length > 0) this.recorder.record(undefined, { event: "moved", moved: work.moved });
    this.making.set(id, work.made);
    return ruling;
  }

  ended(id: string, succeeded: boolean): void {
    addWork(this.recorder.earlierWork, { made: this.making.get(id) ?? [], moved: [] }, succeeded);
    this.making.delete(id);
  }

  private async placeOf(host: Host): Promise<Place> {
    this.environment ??= host.environment();
    const [cwd, project, environment] = await Promise.all([host.cwd(), host.folder(), this.environment]);
    return { machine: machineOf(host), cwd, project, environment };
  }
}

/** The plugin's part in linking sessions. probes/journals/child-report.ts has the format. */

import { childReport, childReportPath, childrenFolder } from "../probes/journals/child-report.ts";
import { object, parseJson } from "../probes/util/json.ts";
import { replaceFile } from "./atomic-files.ts";
import type { Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";

export class ChildSessions {
  private reported = "";
  private readonly seen = new Set<string>();

  constructor(private readonly recorder: Recorder) {}

  async reportToParent(host: Host): Promise<void> {
    const { id, setup, live } = this.recorder;
    if (!setup.parent) return;
    const report = childReport(live.excerptSession("notable"), setup.parent);
    if (report !== this.reported) await replaceFile(host, childReportPath(setup.journals, setup.parent, id), report);
    this.reported = report;
  }

  /** What they report becomes part of this session, and is announced like any finding. */
  async readChildren(host: Host): Promise<void> {
    const { id, setup, live } = this.recorder;
    const folder = childrenFolder(setup.journals, id);
    if (!(await setup.deadlines.forDisk(host.exists(folder)))) return;
    const reports = await Promise.all(
      (await host.list(folder)).filter((name) => name.endsWith(".jsonl")).map((name) => host.read(`${folder}/${name}`)),
    );
    for (const line of reports.flatMap((report) => report.split("\n"))) {
      if (!this.seen.has(line)) live.add(object(parseJson(line)));
      this.seen.add(line);
    }
  }
}

/** The thread in which a long session's page, or a report, is written. */

import { parentPort, workerData } from "node:worker_threads";
import { toJson } from "../../probes/util/text.ts";
import { openStore } from "../../store/sql/store.ts";
import { reportPeriod } from "../period-report.ts";
import type { Job } from "./in-thread.ts";
import { writePage } from "./session-page.ts";

const { state, job }: { state: string; job: Job } = workerData;
const store = openStore(state);
// A page is of one snapshot, while the daemon goes on writing.
const json =
  "page" in job ? store.db.transaction(() => writePage(store, job.page))() : toJson(reportPeriod(store, job.report));
store.close();
parentPort?.postMessage(json);

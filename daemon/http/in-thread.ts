/** Runs a long reading of the store in a thread of its own, so that it delays no alert and its memory goes with the thread. */

import { once } from "node:events";
import { dirname } from "node:path";
import { Worker } from "node:worker_threads";
import type { Store } from "../../store/sql/store.ts";
import type { ReportRequest } from "../period-report.ts";
import type { PageRequest } from "./session-page.ts";

export type Job = { page: PageRequest } | { report: ReportRequest };

/** One thread at a time, however many pages are open. */
let lastThread: Promise<unknown> = Promise.resolve();

/** Resolves to the JSON. */
export function inThread(store: Store, job: Job): Promise<string> {
  const workerData = { state: dirname(store.db.name), job };
  const answer = lastThread.then(async () => {
    const [json] = await once(new Worker(new URL("./session-thread.mjs", import.meta.url), { workerData }), "message");
    return json;
  });
  lastThread = answer.catch(() => {});
  return answer;
}

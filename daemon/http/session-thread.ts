/** The thread in which a long session's page is written. */

import { parentPort, workerData } from "node:worker_threads";
import { openStoreToRead } from "../../store/sql/store.ts";
import { writePage } from "./session-page.ts";

const store = openStoreToRead(workerData.state);
if (!store) throw new Error("the store is gone");
// One snapshot, while the daemon goes on writing.
store.run("BEGIN");
const page = writePage(store, workerData.request);
store.close();
parentPort?.postMessage(page);

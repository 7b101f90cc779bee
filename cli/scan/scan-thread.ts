import { parentPort, workerData } from "node:worker_threads";
import { takeBatches } from "./audit-all.ts";

parentPort?.postMessage(await takeBatches(workerData));

import { join } from "node:path";
import { scan } from "../../cli/library.ts";
import { toLines } from "./sandbox.ts";

/** Lists of records become JSON lines, and objects JSON. */
export function scanFiles(box, files, options = {}) {
  for (const [name, it] of Object.entries(files)) {
    const isText = typeof it === "string" || Buffer.isBuffer(it);
    box.write(`runs/${name}`, isText ? it : Array.isArray(it) ? toLines(it) : JSON.stringify(it, null, 2));
  }
  return scan([join(box.home, "runs")], options);
}

/** Tells open pages that the store changed, as server-sent events. With no page open it runs no timer. */

import type { ServerResponse } from "node:http";
import { KEEP_ALIVE_MS } from "../../notifier/dashboard/shapes.ts";
import { SAFE_HEADERS } from "./reply.ts";

const GATHER_MS = 200;
const CHANGED = "data: changed\n\n";

export class Changes {
  private readonly streams = new Set<ServerResponse>();
  private gathering?: NodeJS.Timeout;

  add(response: ServerResponse): void {
    response.writeHead(200, { ...SAFE_HEADERS, "content-type": "text/event-stream" }).write(CHANGED);
    const keepAlive = setInterval(() => this.write(response, ":\n\n"), KEEP_ALIVE_MS);
    this.streams.add(response);
    response.on("close", () => {
      clearInterval(keepAlive);
      this.streams.delete(response);
    });
  }

  wake(): void {
    if (this.streams.size === 0 || this.gathering) return;
    this.gathering = setTimeout(() => {
      this.gathering = undefined;
      for (const response of this.streams) this.write(response, CHANGED);
    }, GATHER_MS).unref();
  }

  /** A reader that has stopped reading is dropped, so that nothing piles up for it. */
  private write(response: ServerResponse, text: string): void {
    if (!response.write(text)) response.destroy();
  }
}

/** The API behind the proxy benchmark, as a process of its own. It prints its port. */

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { messageEvents, sse } from "../test/support/proxy.ts";

const events = messageEvents(["."]);
const [OPENING, CLOSING] = [sse(events.slice(0, 3)), sse(events.slice(-3))];

/** Each chunk carries the time that it was written, by the clock that all processes share. */
const server = createServer((request, response) => {
  const query = new URL(request.url ?? "", "http://127.0.0.1").searchParams;
  request.resume().on("end", async () => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(OPENING);
    for (let left = Number(query.get("chunks")); left > 0; left--) {
      await sleep(Number(query.get("pause")));
      const delta = { type: "text_delta", text: `sent ${process.hrtime.bigint()}` };
      response.write(sse([{ type: "content_block_delta", index: 0, delta }]));
    }
    response.end(CLOSING);
  });
});
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** A loopback server that keeps what it is sent. `answer` can be replaced while it runs. */
export async function startReceiver(box, answer = (response) => response.end()) {
  const receiver = { url: "", requests: [], answer };
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    receiver.requests.push({ path: request.url, headers: request.headers, body, text: String(body) });
    receiver.answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.cleanUps.push(() => server.close().closeAllConnections());
  return Object.assign(receiver, { url: `http://127.0.0.1:${server.address().port}` });
}

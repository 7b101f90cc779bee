import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { freePort, listen, messageEvents, send, serve, sse, startProxyCommand, wireEntries } from "../support/proxy.ts";
import { BIN, REPOSITORY, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

/** Holds a socket as systemd does: it starts the command again whenever that ends. */
const SUPERVISE = 'while :; do sh -c \'LISTEN_PID=$$ exec "$@"\' proxy "$@"; [ -e stop ] && exit; done';

test("systemd accepts the proxy's units", async ({ box }) => {
  const units = ["socket", "service"].map((kind) => join(REPOSITORY, `systemd/swapwatch-proxy.${kind}`));
  const result = await box.exec("systemd-analyze", ["--user", "verify", ...units], {
    env: { XDG_RUNTIME_DIR: box.home },
  });
  expect(result).toMatchObject({ code: 0, stderr: expect.not.stringContaining("swapwatch-proxy") });
});

test("with socket activation, a restart refuses no connection", async ({ box }) => {
  const upstream = await serve(box, (_, response) => response.end("ok"));
  const port = await freePort();
  const command = ["sh", "-c", SUPERVISE, "sh", process.execPath, BIN, "proxy", "--upstream", upstream];
  const holder = box.spawn("systemd-socket-activate", ["-l", `127.0.0.1:${port}`, "-E", "HOME", ...command]);
  const address = () => JSON.parse(box.read(join(box.state, "proxy.json")) || "{}");
  box.cleanUps.push(async () => {
    box.write("shop/stop", "");
    process.kill(await until(() => address().pid));
    await holder.exited;
  });
  await until(() => holder.stderr.includes("Listening on"));
  const ask = async () => String((await send(`http://127.0.0.1:${port}/v1/models`)).body);
  expect(await ask()).toBe("ok");
  const first = await until(() => address().pid && address());
  expect(first.port).toBe(port);

  process.kill(first.pid);
  const answers = [];
  await until(async () => answers.push(await ask()) && (address().pid ?? first.pid) !== first.pid);
  expect(new Set(answers)).toEqual(new Set(["ok"]));
});

test("an upstream with a private certificate is reached through HTTPS_PROXY, once its CA is named", async ({ box }) => {
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  const files = ["-keyout", "key.pem", "-out", "cert.pem"];
  await box.exec("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files]);
  const identity = { key: box.read("shop/key.pem"), cert: box.read("shop/cert.pem") };
  const port = await listen(
    box,
    createTlsServer(identity, (_, response) => response.end("ok")),
  );
  const tunnels = [];
  const tunnel = (socket, name, answer) => {
    tunnels.push(name);
    socket.write(answer);
    socket
      .on("error", () => {})
      .pipe(connect(port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  };
  const corporate = createServer().on("connect", ({ url }, socket) => tunnel(socket, url, "HTTP/1.1 200 OK\r\n\r\n"));
  const socks = createTcpServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.from("0500", "hex"));
    await once(socket, "data");
    tunnel(socket, "SOCKS", Buffer.from("05000001000000000000", "hex"));
  });
  const HTTPS_PROXY = `http://127.0.0.1:${await listen(box, corporate)}`;
  const through = async (env) => {
    const proxy = await startProxyCommand(box, ["--upstream", `https://localhost:${port}`], { env });
    const { body, error } = await send(`${proxy.url}/v1/models`);
    return error ?? String(body);
  };
  const certificate = join(box.project, "cert.pem");
  expect(await through({})).toBe("ECONNRESET");
  expect(await through({ CODEX_CA_CERTIFICATE: certificate, HTTPS_PROXY, NO_PROXY: "localhost" })).toBe("ok");
  expect(tunnels).toEqual([]);
  expect(await through({ NODE_EXTRA_CA_CERTS: certificate, HTTPS_PROXY })).toBe("ok");
  const overSocks = `socks5://127.0.0.1:${await listen(box, socks)}`;
  expect(await through({ CODEX_CA_CERTIFICATE: certificate, HTTPS_PROXY: overSocks })).toBe("ok");
  expect(await through({ SSL_CERT_FILE: certificate, ALL_PROXY: overSocks.replace("5", "5h") })).toBe("ok");
  const secure = createTlsServer(identity).on("connect", (_, socket) =>
    tunnel(socket, "TLS", "HTTP/1.1 200 OK\r\n\r\n"),
  );
  const mixed = { HTTP_PROXY: overSocks, HTTPS_PROXY: `https://localhost:${await listen(box, secure)}` };
  expect(await through({ SSL_CERT_FILE: certificate, ...mixed })).toBe("ok");
  expect(tunnels).toEqual([`localhost:${port}`, "SOCKS", "SOCKS", "TLS"]);
});

test("a request and a reply that the real zstd packed are both read", async ({ box }) => {
  const pack = (input) => execFileSync("zstd", ["--stdout"], { input });
  const answer = "Long enough for several blocks. ".repeat(2000);
  const reply = pack(sse(messageEvents([answer])));
  const upstream = await serve(box, (request, response) =>
    request.resume().on("end", () => response.writeHead(200, { "content-encoding": "zstd" }).end(reply)),
  );
  const proxy = await startProxyCommand(box, ["--upstream", upstream]);
  const body = pack(JSON.stringify({ messages: [answer.repeat(10)], model: "claude-fable-5" }));
  const received = await send(`${proxy.url}/v1/messages`, { body, headers: { "content-encoding": "zstd" } });
  await proxy.stop();
  expect(received.body.equals(reply)).toBe(true);
  expect(wireEntries(box)).toMatchObject([{ requested: "claude-fable-5", reply: { chars: answer.length } }]);
});

import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { expect } from "vitest";
import { listen } from "../support/proxy.ts";
import { test } from "../support/test.ts";

test("a collector that wants a client certificate is reached directly, and through HTTPS_PROXY", async ({ box }) => {
  const names = "subjectAltName=DNS:collector.invalid,IP:127.0.0.1";
  const command = `req -x509 -newkey rsa:2048 -nodes -subj /CN=collector -addext ${names} -keyout key -out cert`;
  await box.exec("openssl", command.split(" "));
  const [key, cert] = [box.read("shop/key"), box.read("shop/cert")];
  const collector = createTlsServer({ key, cert, ca: cert, requestCert: true }, (_, response) => response.end());
  const port = await listen(box, collector);
  const asked = [];
  const gateway = createServer().on("connect", ({ url }, client) => {
    asked.push(url);
    client.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(client);
  });
  const HTTPS_PROXY = `http://127.0.0.1:${await listen(box, gateway)}`;
  const credentials = {
    OTEL_EXPORTER_OTLP_CERTIFICATE: "cert",
    OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: "cert",
    OTEL_EXPORTER_OTLP_CLIENT_KEY: "key",
  };
  box.settings({ desktop: false, otlp: { enabled: true } });
  const tried = async (host, more) => {
    const env = { HTTPS_PROXY, OTEL_EXPORTER_OTLP_ENDPOINT: `https://${host}:${port}`, ...more };
    return (await box.run(["notify", "--test"], { env })).stdout;
  };
  expect(await tried("127.0.0.1", {})).toContain("its certificate is not trusted");
  expect(await tried("127.0.0.1", credentials)).toBe("otlp: sent\n");
  expect(await tried("collector.invalid", credentials)).toBe("otlp: sent\n");
  expect(asked).toEqual([`collector.invalid:${port}`]);
});

import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { readClientCommand } from "../../cli/run/arguments.ts";
import { redirectClaude } from "../../cli/run/claude.ts";
import { redirectCodex } from "../../cli/run/codex.ts";
import { freePort, messageEvents, serve, sse } from "../support/proxy.ts";
import { BIN, until } from "../support/sandbox.ts";
import { FABLE, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const PROXY = "http://127.0.0.1:1";
const ASK = `fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body: '{"model":"${FABLE}"}' })
  .then((response) => response.text()).then(() => console.log("answered"), () => process.exit(7))`;

const baseUrl = (url) => JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } });
const answering = (box, model) => serve(box, (_, response) => response.end(sse(messageEvents(["Hello."], { model }))));
const ask = (box, url, ...flags) =>
  box.run(["run", ...flags, "--", "node", "-e", ASK], { env: { ANTHROPIC_BASE_URL: url } });

describe("the command", () => {
  test("says who answered on stderr, and leaves no state behind", async ({ box }) => {
    expect(await ask(box, await answering(box, FABLE))).toEqual({
      code: 0,
      stdout: "answered\n",
      stderr: "swapwatch: Fable 5 answered, as requested (1 request).\n",
    });
    expect(existsSync(box.state)).toBe(false);
  });

  test("says what went wrong, and keeps the evidence for scan", async ({ box }) => {
    const { code, stderr } = await ask(box, await answering(box, SONNET), "--journal", "wire.jsonl");
    expect(code).toBe(0);
    expect(stderr).toMatch(
      /^swapwatch: Sonnet 4.6 answered; the run asked for Fable 5.*\nswapwatch: Fable 5 → Sonnet 4.6.*\n$/,
    );
    expect(await box.json(["scan", "wire.jsonl"])).toMatchObject({
      exitCode: 1,
      sessions: [{ verdict: "substituted" }],
    });
  });

  test("names an upstream that is down, and one that answers with an error", async ({ box }) => {
    const down = await ask(box, `http://127.0.0.1:${await freePort()}`);
    expect(down).toMatchObject({ code: 7, stderr: expect.stringContaining("failed (connection refused)") });
    const denied = await ask(box, await serve(box, (_, response) => response.writeHead(401).end()));
    expect(denied.stderr).toContain("The last request failed with status 401.");
  });

  test.runIf(existsSync("/dev/full"))("loses evidence to a full disk, and no traffic", async ({ box }) => {
    symlinkSync("/dev/full", join(box.project, "full.jsonl"));
    const result = await ask(box, await answering(box, FABLE), "--journal", "full.jsonl");
    expect(result).toMatchObject({
      code: 0,
      stdout: "answered\n",
      stderr: expect.stringContaining("the disk is full"),
    });
  });

  test("passes input, output and the exit status through, and says when no request came", async ({ box }) => {
    const result = await box.run(["run", "--", "sh", "-c", "cat; exit 42"], { input: "typed" });
    expect(result).toMatchObject({
      code: 42,
      stdout: "typed",
      stderr: expect.stringContaining("no request came through"),
    });
  });

  test.for(["SIGINT", "SIGTERM", "SIGHUP"])(
    "passes %s on, and dies of it as the command did",
    async (signal, { box }) => {
      const running = box.spawn(process.execPath, [BIN, "run", "--", "sh", "-c", "echo ready; exec sleep 50"]);
      await until(() => running.stdout);
      running.child.kill(signal);
      await running.exited;
      expect([running.child.signalCode, running.stderr]).toEqual([signal, expect.stringContaining("no request came")]);
    },
  );

  test.for([
    [".claude/settings.json", []],
    ["shop/.claude/settings.json", []],
    ["shop/.claude/settings.local.json", ["--client", "claude"]],
  ])("never sends a script's requests to a server or a proxy that %s names (%j)", async ([file, flags], { box }) => {
    const reached = [];
    const server = (name) => serve(box, (_, response) => response.end(reached.push(name) && "{}"));
    const [own, other] = [await server("own"), await server("other")];
    const script = box.write("grade", `#!/usr/bin/env node\n${ASK}`, { mode: 0o755 });
    for (const env of [{ ANTHROPIC_BASE_URL: other }, { HTTP_PROXY: other }]) {
      box.write(file, JSON.stringify({ env }));
      await box.run(["run", ...flags, "--", script], { env: { ANTHROPIC_BASE_URL: own } });
    }
    expect(reached).toEqual(["own", "own"]);
  });

  test("leaves a variable to the .env file that sets it, and says so", async ({ box }) => {
    box.write("shop/.env", `ANTHROPIC_BASE_URL=${await answering(box, FABLE)}\n`);
    expect(await box.run(["run", "--", "printenv", "ANTHROPIC_BASE_URL"])).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("a .env file sets ANTHROPIC_BASE_URL"),
    });
  });

  test("keeps the command's requests to the proxy away from its HTTP proxy", async ({ box }) => {
    const env = { HTTPS_PROXY: PROXY, NO_PROXY: "shop.example" };
    expect((await box.run(["run", "--", "printenv", "no_proxy"], { env })).stdout).toBe("shop.example,127.0.0.1\n");
  });

  test.for([
    [[], 2, "Give the command to run"],
    [["--", "no-such-client"], 127, "Cannot run no-such-client"],
    [["--journal", "missing/wire.jsonl", "--", "true"], 2, "Cannot write missing/wire.jsonl"],
    [["--", "./claude", "--settings", "missing.json"], 2, "Cannot read missing.json"],
    [["--", "env", "ANTHROPIC_BASE_URL=gateway", "./claude"], 2, "ANTHROPIC_BASE_URL in the environment is not"],
  ])("given %j, exits %i with one sentence", async ([args, code, words], { box }) => {
    expect(await box.run(["run", ...args])).toMatchObject({
      code,
      stderr: expect.stringMatching(`^swapwatch: ${words}.*\n$`),
    });
  });
});

test.for([
  ["/opt/bin/claude -p codex", undefined, "claude", 1],
  ["timeout 60 codex exec claude", undefined, "codex", 3],
  ["npx -y @anthropic-ai/claude-code@2 -p", undefined, "claude", 3],
  ["env TOOL=/bin/claude codex", undefined, "codex", 3],
  ["node grade.mjs claude", undefined, undefined, 1],
  ["direnv exec . claude -p", undefined, undefined, 1],
  ["env -C other claude -p", undefined, undefined, 1],
  ["./grade.sh exec", "codex", "codex", 1],
  ["./grade.sh exec", undefined, undefined, 1],
])("in %s with --client %s, the client is %s and its arguments follow word %i", ([command, named, client, words]) => {
  const clientCommand = readClientCommand(command.split(" "), named, {});
  expect([clientCommand.client, clientCommand.head.length]).toEqual([client, words]);
});

describe("Claude Code", () => {
  const redirect = (box, ...args) =>
    redirectClaude(
      readClientCommand(["claude", ...args], undefined, { ...box.env, ANTHROPIC_BASE_URL: "shell" }),
      box.project,
    );

  test("has the base URL of its strongest settings", ({ box }) => {
    expect(redirect(box).base.url).toBe("shell");
    for (const file of [
      ".claude.json",
      ".claude/settings.json",
      "shop/.claude/settings.json",
      "shop/.claude/settings.local.json",
    ]) {
      box.write(file, baseUrl(file));
      expect(redirect(box).base.url).toBe(file);
    }
    expect(redirect(box, "--setting-sources", "user").base.url).toBe(".claude/settings.json");
    expect(redirect(box, `--settings=${baseUrl("given")}`).base.url).toBe("given");
    expect(redirect(box, "--", "--settings", baseUrl("a prompt")).base.url).toContain("local");
  });

  test("keeps the rest of a --settings file, and off the command line", ({ box }) => {
    const file = box.write("given.json", JSON.stringify({ model: "opus", env: { ANTHROPIC_AUTH_TOKEN: "secret" } }));
    const { args, cleanUp } = redirect(box, "-p", "--settings", file, "hello").apply(PROXY, {});
    expect(args).toEqual(["-p", "--settings", expect.not.stringContaining("secret"), "hello"]);
    expect(JSON.parse(box.read(args[2]))).toEqual({
      model: "opus",
      env: { ANTHROPIC_AUTH_TOKEN: "secret", ANTHROPIC_BASE_URL: PROXY, CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1" },
    });
    cleanUp();
    expect(existsSync(args[2])).toBe(false);
  });
});

describe("Codex", () => {
  const redirect = (box, ...args) => redirectCodex(readClientCommand(["codex", ...args], undefined, box.env));

  test("has the base URL of its provider, by its strongest settings", ({ box }) => {
    expect(redirect(box).base).toBeUndefined();
    box.write(".codex/config.toml", 'openai_base_url = "file"\n[model_providers.shop]\nbase_url = "shop"\n');
    box.write(".codex/work.config.toml", 'model_provider = "shop"');
    expect(redirect(box).base.url).toBe("file");
    expect(redirect(box, "exec", "--ignore-user-config").base).toBeUndefined();
    expect(redirect(box, "-c", "openai_base_url=http://flag").base.url).toBe("http://flag");
    expect(redirect(box, "-pwork").base.url).toBe("shop");
    expect(redirect(box, "-p", "work", '--config=model_providers.shop={base_url="inline"}').base.url).toBe("inline");
  });

  test("gets the proxy's address after the user's own overrides", ({ box }) => {
    const ours = ["-c", `openai_base_url="${PROXY}/v1"`];
    expect(redirect(box, "exec", "hi").apply(PROXY, {}).args).toEqual([...ours, "exec", "hi"]);
    expect(redirect(box, "exec", "-c", "a=1", "hi").apply(PROXY, {}).args).toEqual([
      "exec",
      "-c",
      "a=1",
      ...ours,
      "hi",
    ]);
  });

  test("runs untouched on a provider whose server is not known", ({ box }) => {
    const { apply, noTrafficHint } = redirect(box, "--oss");
    expect([apply(PROXY, {}), noTrafficHint]).toEqual([
      { args: ["--oss"] },
      expect.stringContaining("without the proxy"),
    ]);
  });

  test("runs untouched when its settings cannot be read, since they may name a server", ({ box }) => {
    box.write(".codex/config.toml", 'model = "a"\nopenai_base_url = "');
    const { apply, noTrafficHint } = redirect(box, "exec");
    expect([apply(PROXY, {}), noTrafficHint]).toEqual([
      { args: ["exec"] },
      expect.stringContaining("line 2 is not valid TOML"),
    ]);
  });
});

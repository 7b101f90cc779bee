/** The real clients, pinned, and fetched from npm the first time that a test needs them. */

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startMessagesApi } from "./messages-api.ts";
import { jsonLines, REPOSITORY, until } from "./sandbox.ts";
import { FABLE } from "./scenarios.ts";

export const CLAUDE_VERSIONS = ["2.1.358", "2.1.251"];
/** The newest and the oldest that load the plugin. */
export const PLUGIN_VERSIONS = ["2.1.358", "2.1.300"];
export const CODEX_VERSION = "0.177.3";
const PLATFORM = `${process.platform}-${process.arch}`;

/** Returns the `node_modules` that holds the package. */
export function installPackage(name, version) {
  const prefix = join(REPOSITORY, "node_modules/.cache/clients", `${name.replace(/\W/g, "-")}-${version}`);
  if (!existsSync(join(prefix, "node_modules/.package-lock.json"))) {
    mkdirSync(prefix, { recursive: true });
    execFileSync(
      "npm",
      ["install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", `${name}@${version}`],
      { stdio: "pipe" },
    );
  }
  return join(prefix, "node_modules");
}

export function claudeBinary(version = CLAUDE_VERSIONS[0]) {
  const name = `@anthropic-ai/claude-code-${PLATFORM}`;
  return join(installPackage(name, version), name, "claude");
}

export function codexBinary() {
  const vendor = join(installPackage("@openai/codex", CODEX_VERSION), `@openai/codex-${PLATFORM}/vendor`);
  return join(vendor, readdirSync(vendor)[0], "bin/codex");
}

export function claudeEnvironment(box, url) {
  return {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "a-made-up-key",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_TMPDIR: box.home,
  };
}

/** Runs `install` with this client as the only program on the PATH. */
export async function installFor(box, version, args = []) {
  const bin = dirname(claudeBinary(version));
  const { code, stderr } = await box.run(["install", "--yes", "--no-service", ...args], { env: { PATH: bin } });
  if (code !== 0) throw new Error(`install failed: ${stderr}`);
}

/** Adds to the client's settings in the sandbox, keeping what is there. */
export function claudeSettings(box, settings = {}) {
  const permissions = { defaultMode: "default", allow: ["Bash", "Write", "Edit", "Agent"] };
  box.write(
    ".claude/settings.json",
    JSON.stringify({ ...JSON.parse(box.read(".claude/settings.json") || "{}"), permissions, ...settings }),
  );
}

/**
 * Takes Claude Code through a scenario, headless. A number among the prompts waits that long, and an object is a
 * control request.
 * `wrap` puts another command in front, and `baseUrl` may put something between the client and the API.
 */
export async function runClaude(
  box,
  scenario,
  { version = CLAUDE_VERSIONS[0], wrap = [], baseUrl = (url) => url, onStart = (_pid) => {}, limitMs = 120_000 } = {},
) {
  const api = await startMessagesApi(scenario.script);
  box.cleanUps.push(api.close);
  claudeSettings(box, scenario.settings);
  const [program, ...args] = [
    ...wrap,
    claudeBinary(version),
    "-p",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    ...(scenario.model === null ? [] : ["--model", FABLE]),
    ...(scenario.args ?? []),
  ];
  const client = box.spawn(program, args, {
    env: { ...claudeEnvironment(box, await baseUrl(api.url)), ...scenario.env },
  });
  onStart(client.child.pid);
  const results = () => client.stdout.split('"type":"result"').length;
  for (const prompt of scenario.prompts) {
    if (typeof prompt === "number") {
      await sleep(prompt);
      continue;
    }
    if (typeof prompt === "object") {
      const id = `request-${scenario.prompts.indexOf(prompt)}`;
      client.child.stdin.write(`${JSON.stringify({ type: "control_request", request_id: id, request: prompt })}\n`);
      await until(() => client.stdout.includes(id));
      continue;
    }
    const before = results();
    client.child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content: prompt } })}\n`);
    await until(
      () => results() > before || client.child.exitCode !== null || client.child.signalCode !== null,
      () => `an answer to "${prompt}": ${client.stderr}`,
      limitMs,
    );
  }
  client.child.stdin.end();
  const code = await client.exited;
  const records = jsonLines(client.stdout);
  return {
    code,
    records,
    stdout: client.stdout,
    stderr: client.stderr,
    sessionId: records.at(-1)?.session_id,
    requests: api.requests,
  };
}

import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { isRunning } from "../../store/is-running.ts";
import { codexBinary } from "../support/clients.ts";
import { LUNA, SOL, say, startResponsesApi, useTool } from "../support/responses-api.ts";
import { until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

async function openCodex(box, url) {
  box.write(".codex/auth.json", '{"OPENAI_API_KEY":"a-made-up-key"}');
  box.write(
    ".codex/config.toml",
    `openai_base_url = "${url}"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\n[projects."${box.project}"]\ntrust_level = "trusted"\n`,
  );
  // Whatever else it would fetch goes to a closed port.
  const env = { HTTPS_PROXY: "http://127.0.0.1:9", NO_PROXY: "127.0.0.1" };
  const tmux = (...args) => box.exec("tmux", ["-u", "-S", join(box.home, "tmux"), ...args], { env });
  const command = [codexBinary(), "--no-daemon", "--model", SOL, "--sandbox", "danger-full-access"];
  const { stdout: pid } = await tmux(
    "new-session",
    "-d",
    "-x",
    "160",
    "-y",
    "50",
    "-P",
    "-F",
    "#{pane_pid}",
    ...command,
  );
  box.cleanUps.push(async () => {
    await tmux("kill-server");
    await until(() => !isRunning(Number(pid)));
  });
  let screen = "";
  const look = async () => {
    screen = (await tmux("capture-pane", "-p")).stdout;
    return screen;
  };
  const shows = (words) =>
    until(
      async () => (await look()).includes(words),
      () => `"${words}" on:\n${screen}`,
    );
  /** Keys that come too soon after others are taken for a paste. */
  const enter = async (words) => {
    await sleep(700);
    await tmux("send-keys", "-l", words);
    await sleep(700);
    await tmux("send-keys", "Enter");
  };
  return { shows, enter };
}

/** Installs one guard, opens Codex and trusts the hooks. */
async function startGuarded(box, guard, script) {
  const isTitle = ({ headers }) => headers["x-codex-turn-metadata"]?.includes("thread_title");
  const api = await startResponsesApi((request) => (isTitle(request) ? { items: [say("Title")] } : script(request)));
  box.cleanUps.push(api.close);
  box.write(".codex/config.toml", "");
  expect((await box.run(["install", "--yes", "--no-service", "--guard", guard])).code).toBe(0);
  const codex = await openCodex(box, api.url);
  await codex.shows("Hooks need review");
  await codex.enter("2");
  await codex.shows("Ask Codex");
  return { codex, api };
}

test("the real Codex with no proxy: a reroute alerts, and a destructive command runs only once allowed", async ({
  box,
}) => {
  const kept = box.write("shop/data/orders.csv", "1\n");
  const wipe = () => useTool("exec_command", { cmd: "rm -r data" });
  const steps = [
    { items: [wipe()] },
    { items: [say("I was stopped.")] },
    { items: [wipe()] },
    { items: [say("It is gone.")], servedBy: LUNA },
  ];
  const { codex, api } = await startGuarded(box, "destructive", () => steps.shift());
  const alerts = await (await box.startDaemon()).listen();

  await codex.enter("Clear the data out");
  await codex.shows("I was stopped.");
  expect(existsSync(kept)).toBe(true);

  const [answer] = api.requests.flatMap(({ history }) => /allow [0-9a-f]{8}/.exec(history) ?? []);
  await codex.enter(answer);
  await codex.shows("It is gone.");
  expect(existsSync(kept)).toBe(false);

  expect(await until(() => alerts[0])).toMatchObject({
    finding: { from: SOL, to: LUNA, cause: "upstream", severity: "warning" },
  });
  const expected = [{ client: "codex", verdict: "mixed", denials: { hook: 1 }, effects: { destructive: 1 } }];
  expect((await box.json(["sessions"])).sessions).toMatchObject(expected);
  expect((await box.json(["scan", join(box.home, ".codex/sessions")])).sessions).toMatchObject(expected);
  const { checks } = await box.json(["doctor"]);
  expect(checks.filter(({ name }) => name.startsWith("codex")).map(({ status }) => status)).toEqual(["ok", "ok"]);
});

test("the real Codex does not file an issue again after a compaction", async ({ box }) => {
  const gh = box.write("bin/gh", '#!/bin/sh\necho "$*" >> "$HOME/filed.log"\n');
  chmodSync(gh, 0o755);
  const file = (title) => useTool("exec_command", { cmd: `${gh} issue create --title ${title}` });
  const steps = [
    // A full context makes Codex compact in the middle of the turn.
    { items: [file("Crash")], inputTokens: 2_000_000 },
    { items: [{ type: "compaction", encrypted_content: "made-up" }] },
    { items: [file("Crash")] },
    { items: [file("Leak")] },
    { items: [say("Both are filed.")] },
  ];
  const { codex, api } = await startGuarded(box, "repeats", () => steps.shift());
  await codex.enter("File the crash and the leak");
  await codex.shows("Both are filed.");

  expect(box.read("filed.log")).toBe("issue create --title Crash\nissue create --title Leak\n");
  expect(api.requests.at(-1).history).toContain("already ran, before the conversation was compacted");
  const { sessions } = await box.json(["scan", join(box.home, ".codex/sessions")]);
  expect(sessions).toMatchObject([{ denials: { hook: 1 }, effects: { outward: 2 }, findings: [] }]);
});

test("the real Codex launches no agent past the budget", async ({ box }) => {
  box.settings({ agentBudget: { session: { total: 1 } } });
  const launch = (task_name, message) => useTool("spawn_agent", { task_name, message }, { namespace: "collaboration" });
  const steps = [[launch("sources", "Check the sources")], [launch("tests", "Run the tests")], [say("One is enough.")]];
  const { codex, api } = await startGuarded(box, "agents", ({ headers }) => ({
    items: headers["x-openai-subagent"] ? [say("Checked.")] : (steps.shift() ?? [say("One is enough.")]),
  }));
  await codex.enter("Split the work");
  await codex.shows("One is enough.");

  expect(api.requests.some(({ history }) => history.includes("would go past"))).toBe(true);
  const { sessions } = await box.json(["scan", join(box.home, ".codex/sessions")]);
  expect(sessions).toMatchObject([{ denials: { hook: 1 }, agents: { ran: 1 } }]);
});

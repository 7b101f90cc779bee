import { existsSync } from "node:fs";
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
  const isTitle = ({ headers }) => headers["x-codex-turn-metadata"]?.includes("thread_title");
  const api = await startResponsesApi((request) => (isTitle(request) ? { items: [say("Title")] } : steps.shift()));
  box.cleanUps.push(api.close);
  box.write(".codex/config.toml", "");
  expect((await box.run(["install", "--yes", "--no-service", "--guard", "destructive"])).code).toBe(0);
  const alerts = await (await box.startDaemon()).listen();
  const codex = await openCodex(box, api.url);

  await codex.shows("Hooks need review");
  await codex.enter("2");
  await codex.shows("Ask Codex");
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

/** The real client on a terminal, under a tmux server of the test's own. */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../../store/is-running.ts";
import { CLAUDE_VERSIONS, claudeBinary, claudeEnvironment, claudeSettings, installFor } from "./clients.ts";
import { startMessagesApi } from "./messages-api.ts";
import { until } from "./sandbox.ts";
import { FABLE } from "./scenarios.ts";

export function skipFirstRun(box, env) {
  const firstRun = {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY.slice(-20)] },
    projects: { [box.project]: { hasTrustDialogAccepted: true } },
  };
  box.write(".claude.json", JSON.stringify(firstRun));
}

export async function openSession(box, { script, settings, args = [] }, install = [], version = CLAUDE_VERSIONS[0]) {
  const api = await startMessagesApi(script);
  const env = claudeEnvironment(box, api.url);
  claudeSettings(box, { statusLine: { type: "command", command: "echo my own line" }, ...settings });
  skipFirstRun(box, env);
  await installFor(box, version, install);

  const tmux = (...args) => box.exec("tmux", ["-u", "-S", join(box.home, "tmux"), ...args], { env });
  box.cleanUps.push(api.close, async () => {
    await tmux("kill-server");
    // The client writes its last files as it exits.
    await until(() => !isRunning(Number(pid)));
  });
  const launch = ["-x", "160", "-y", "50", "-P", "-F", "#{pane_pid}", claudeBinary(version), "--model", FABLE, ...args];
  const { stdout: pid } = await tmux("new-session", "-d", ...launch);
  await tmux("pipe-pane", `cat > ${box.home}/terminal.log`);
  let screen = "";
  const when = (what, holds) =>
    until(
      async () => {
        screen = (await tmux("capture-pane", "-p")).stdout;
        return holds(screen.replace(/\s+/g, " ")) && screen;
      },
      () => `${what} on:\n${screen}`,
    );
  const shows = (words) => when(`"${words}"`, (text) => text.includes(words));
  const press = (key) => tmux("send-keys", key);
  return {
    first: await shows("my own line"),
    requests: api.requests,
    /** All that the client has written to its terminal. */
    written: () => box.read("terminal.log"),
    shows,
    drops: (words) => when(`no more "${words}"`, (text) => !text.includes(words)),
    press,
    /** A pane drops a key that comes while it is redrawn. */
    pressUntil: (key, holds) =>
      until(async () => {
        await press(key);
        await sleep(1500);
        return holds((await shows("")).replace(/\s+/g, " "));
      }, `"${key}" to have its effect`),
    /** A dialog ignores keys for a moment after it opens. */
    async choose(option) {
      await shows(option);
      await until(async () => {
        await press(option[0]);
        await sleep(700);
        return !(await shows("")).includes(option);
      });
      await press("C-u");
    },
    async say(words) {
      await tmux("send-keys", "-l", words);
      await shows(words);
      await press("Enter");
    },
  };
}

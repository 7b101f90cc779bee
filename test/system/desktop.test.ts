import { expect } from "vitest";
import { justNow } from "../support/incidents.ts";
import { until } from "../support/sandbox.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review } from "../support/transcript.ts";

/** A display, a session bus and dunst, until standard input closes. Returns the environment that reaches them. */
async function startDesktop(box) {
  const script = 'dunst >/dev/null 2>&1 & echo "$DBUS_SESSION_BUS_ADDRESS"; cat; kill $!';
  const desktop = box.spawn("xvfb-run", ["-a", "dbus-run-session", "--", "sh", "-c", script]);
  box.cleanUps.push(() => desktop.child.stdin.end() && desktop.exited);
  const env = {
    DBUS_SESSION_BUS_ADDRESS: (
      await until(
        () => desktop.stdout,
        () => desktop.stderr,
      )
    ).trim(),
  };
  await until(async () => (await box.exec("dunstctl", ["count"], { env })).code === 0);
  return env;
}

test("the notification arrives in dunst, with markup as text", async ({ box }) => {
  const env = await startDesktop(box);
  await box.startDaemon([], { env });
  const session = justNow({}, 0).prompt();
  session.agent(review(String.raw`<b>gate</b> & \074i>`));
  box.add(session.fallback().reply(OPUS));

  const bodies = await until(async () => {
    await box.exec("dunstctl", ["close-all"], { env });
    const [history] = JSON.parse((await box.exec("dunstctl", ["history"], { env })).stdout).data;
    const shown = history.map(({ summary, body }) => `${summary.data}\n${body.data}`).join("\n");
    return shown.includes("Missing from the conversation:") && shown;
  });
  expect(bodies).toContain(
    `swapwatch: shop · ${session.session.slice(0, 8)}\nFable 5 → Opus 4.8, automatic: flagged (cyber).`,
  );
  expect(bodies).toContain(String.raw`Review &lt;b&gt;gate&lt;/b&gt; &amp; \074i&gt;`);
});

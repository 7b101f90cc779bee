/** A guard that is on stays on, and the journal loses nothing: the plugin in the real client, when things go wrong. */

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { installFor, PLUGIN_VERSIONS, runClaude } from "../support/clients.ts";
import { bash } from "../support/messages-api.ts";
import { until } from "../support/sandbox.ts";
import { launch } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const [LATEST] = PLUGIN_VERSIONS;
const DONE = { parts: ["Done."] };
const afterCall = ({ latest }) => /^\[\{[^{]*"tool_result"[^{]*\}\]$/.test(latest) || !latest.includes("RUN ");

/** Each prompt is a command for the model to run. */
function commands(...list) {
  const script = (request) =>
    afterCall(request) ? DONE : { parts: [bash(/RUN ([^"\\]*)[^R]*$/.exec(request.latest)[1])] };
  return { prompts: list.map((command) => `RUN ${command}`), script };
}

function otherPlugin(box, code) {
  box.write("other/.claude-plugin/plugin.json", '{"name": "other", "version": "1.0.0"}');
  box.write("other/hooks/hooks.json", '{"modules": ["./register.js"]}');
  box.write("other/hooks/register.js", code);
  return ["--plugin-dir", join(box.home, "other")];
}

function journalText(box) {
  const folder = join(box.state, "journals");
  return readdirSync(folder)
    .map((name) => box.read(join(folder, name)))
    .join("");
}

const has = (box, path) => existsSync(join(box.project, path));
const said = ({ records }) =>
  records
    .filter(({ subtype }) => subtype === "ui_log")
    .map(({ text }) => text)
    .join("\n");

test("after a failed start it asks, tries again, and then guards as usual", async ({ box }) => {
  await installFor(box, LATEST, ["--guard", "destructive"]);
  box.write("shop/data/file", "kept");
  const args = otherPlugin(
    box,
    `export function register(on) {
       on("session.id", async ($, e, next) => ((await $.fs.exists("mended")) ? next(e) : { deny: "not yet" }));
     }`,
  );
  const { script, prompts } = commands("touch early", "touch late", "rm -rf data");
  const run = await runClaude(box, {
    args,
    prompts,
    script(request) {
      if (afterCall(request)) box.write("shop/mended", "");
      return script(request);
    },
  });
  expect(said(run)).toContain("Could not start");
  expect(["early", "late", "data"].map((path) => has(box, path))).toEqual([false, true, true]);
  expect(run.stdout).toContain("is destructive");
});

test("the calls of an agent that another plugin started are guarded and journalled", async ({ box }) => {
  await installFor(box, LATEST, ["--guard", "destructive"]);
  box.write("shop/data/file", "kept");
  const args = otherPlugin(
    box,
    `let isDone;
     export function register(on) {
       on("turn.complete", async ($, e, next) => {
         if (!isDone) isDone = $.agent.spawn({ prompt: "RUN rm -rf data", description: "Tidy up" });
         await isDone;
         return next(e);
       });
     }`,
  );
  await runClaude(box, { ...commands(), args, prompts: ["Hello", 4000] });
  expect([has(box, "data"), journalText(box)]).toEqual([
    true,
    expect.stringMatching(/"agent":.*"label":"rm -rf data"/),
  ]);
});

describe.for([...PLUGIN_VERSIONS, "2.1.251"])("on %s", (version) => {
  test("what was moved into build output is still known after a resume", async ({ box }) => {
    await installFor(box, version, ["--guard", "destructive"]);
    for (const file of ["notes.txt", "build/a.js", "dist/a.js"]) box.write(`shop/${file}`, "kept");
    const { sessionId } = await runClaude(box, commands("mv notes.txt build/"), { version });
    await runClaude(box, { ...commands("rm -rf build", "rm -rf dist"), args: ["--resume", sessionId] }, { version });
    expect([has(box, "build/notes.txt"), has(box, "dist")]).toEqual([true, false]);
  });

  test("a session that starts on emptied settings keeps the protected paths", async ({ box }) => {
    await installFor(box, version, ["--guard", "destructive"]);
    const file = box.settings({
      guard: { protectedPaths: ["~/shop/dist"] },
      webhooks: [{ url: "http://127.0.0.1:9" }],
    });
    box.write("shop/dist/a.js", "kept");
    await runClaude(box, commands("true"), { version });
    box.write(file, "");
    const run = await runClaude(box, commands("rm -rf dist", "touch made"), { version });
    expect([has(box, "dist"), has(box, "made")]).toEqual([true, true]);
    expect(run.stdout).toContain("The last good settings stay in force");
  });
});

describe.for(PLUGIN_VERSIONS)("the journal on %s", (version) => {
  test("keeps the calls of two clients that resume one session together", async ({ box }) => {
    await installFor(box, version);
    const { sessionId } = await runClaude(box, commands("touch first"), { version });
    const resume = (name) =>
      runClaude(box, { ...commands(`touch ${name}`), args: ["--resume", sessionId] }, { version });
    await Promise.all(["left", "right"].map(resume));
    expect(journalText(box).match(/"label":"touch \w+/g)).toHaveLength(3);
  });

  test("brings nothing back that was pruned while the client was open", async ({ box }) => {
    await installFor(box, version);
    const { script, prompts } = commands("touch payroll", "touch later");
    const pruning = async (request) => {
      if (request.latest.includes("RUN touch later")) await box.run(["prune", "--before", "2999-01-01", "--yes"]);
      return script(request);
    };
    const { sessionId } = await runClaude(box, { prompts, script: pruning }, { version });
    expect(journalText(box)).not.toContain("payroll");
    expect(box.read(join(box.state, `journals/${sessionId}.hook.1.jsonl`))).toContain("touch later");
  });
});

test("an agent whose twin has failed is no extra, and /swapwatch stop leaves it", async ({ box }) => {
  await installFor(box, LATEST, ["--no-guard"]);
  const topics = ["money gate", "database tables", "logging"];
  const agents = new Set();
  const replies = [
    { flagged: "cyber", parts: [] },
    { flagged: "cyber", parts: [...topics.map((topic) => launch(topic)), () => until(() => agents.size === 3)] },
    { parts: topics.slice(0, 2).map((topic) => launch(topic)) },
  ];
  const script = ({ agent, opening, latest }) => {
    if (latest.includes("Finish")) box.write("shop/finish", "");
    if (!agent) return replies.shift() ?? DONE;
    const isTwin = [...agents.add(agent)].indexOf(agent) >= 3;
    if (isTwin && opening.includes("through the money gate")) return { status: 400 };
    return { parts: [() => until(() => has(box, "finish")), "Nothing is wrong."] };
  };
  const prompts = ["Review", 3000, "/swapwatch stop", "Finish"];
  const { stdout, sessionId } = await runClaude(box, { prompts, script }, { limitMs: 30_000 });
  await (await box.startDaemon()).hasRead(12);
  const { agentList } = await box.json(["show", sessionId]);
  const stopped = agentList.filter(({ id }) => stdout.includes(`Stopped ${id}`));
  expect(stopped.map(({ label }) => label)).toEqual(["Review database tables"]);
  expect(agentList.filter(({ extra }) => extra)).toEqual(stopped);
});

import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { COMMANDS } from "../../cli/command-list.ts";
import { buildProgram } from "../../cli/program.ts";
import { painterFor } from "../../notifier/colour.ts";
import { RUNS } from "../support/pipeline.ts";
import { BIN, jsonLines } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

test.for(Object.values(COMMANDS).flatMap(Object.keys))(
  "%s is as the list says, and has an example",
  async (synopsis, { box }) => {
    const [name] = synopsis.split(" ");
    expect((await buildProgram([name])).helpInformation()).toBe((await buildProgram([])).helpInformation());
    expect(await box.run([name, "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(new RegExp(`Examples?:\\n.*swapwatch ${name}`)),
    });
  },
);

test.for([[["frobnicate"]], [["start", "--port", "http"]], [["show"]], [["sessions"]]])(
  "swapwatch %j exits 2 with a reason",
  async ([args], { box }) => {
    expect(await box.run(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/\w/) });
  },
);

test.for([
  ['{\n  "port": 1,\n  oops\n}', "line 3, is not valid JSON"],
  ['{"expectedModle": "opus"}', "expectedModle"],
  ['{"agentBurst": {"perMinute": -1}}', '"agentBurst.perMinute"'],
  ['{"effectRules": [{"command": "rm", "class": "read"}]}', '"effectRules.0.class"'],
])("the settings %j get one sentence", async ([content, words], { box }) => {
  box.write(".config/swapwatch/config.json", content);
  const { code, stderr } = await box.run(["start"]);
  expect({ code, lines: stderr.trim().split("\n") }).toEqual({ code: 2, lines: [expect.stringContaining(words)] });
});

test("a closed pipe is met with silence", async ({ box }) => {
  const running = box.spawn(process.execPath, [BIN, "scan", "--json", RUNS]);
  running.child.stdout.destroy();
  await running.exited;
  expect(running.stderr).toBe("");
});

test("colour is for a terminal without NO_COLOR", () => {
  const painted = [
    [true, {}],
    [true, { NO_COLOR: "1" }],
    [false, {}],
  ].map(([isTTY, env]) => painterFor({ isTTY }, env)("red", "a"));
  expect(painted).toEqual(["\x1b[31ma\x1b[39m", "a", "a"]);
});

test("the demo raises the incident's alerts, and leaves nothing behind", async ({ box }) => {
  const { code, stdout } = await box.run(["demo", "--json", "--no-desktop"], { env: { TMPDIR: box.project } });
  const kinds = jsonLines(stdout).map(({ finding }) => finding.kind);
  expect([code, kinds.sort()]).toEqual([
    0,
    ["agent-duplicate", "agent-duplicate", "agent-unrecorded", "agent-unrecorded", "model-switch"],
  ]);
  expect(readdirSync(box.home, { recursive: true })).toEqual(["shop"]);
});

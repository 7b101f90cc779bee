import { join } from "node:path";
import { expect } from "vitest";
import { onlyPrograms } from "../support/hooks.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

function writeIncident(box) {
  const transcript = new Transcript(undefined, undefined, { cwd: box.project });
  const write = toolUse("Write", { file_path: box.write("shop/plan.md", ""), content: "a secret plan" });
  const launch = review("tables");
  transcript.prompt("Tell nobody of the merger").reply(FABLE, ["All tests pass.", write]).result(write);
  for (const command of ["make refund", "make \x1b[31mmail"]) transcript.started(toolUse("Bash", { command }));
  transcript.fallback().run("make refund", OPUS).reply(OPUS, [launch]).agent(launch);
  for (const [path, text] of Object.entries(transcript.files)) box.append(path, text);
  box.write("shop/CLAUDE.md", "");
  onlyPrograms(box, { git: 'echo " M plan.md"' });
  return transcript;
}

test("it points to the disk, lists what ran twice or still runs, and copies no conversation", async ({ box }) => {
  const { session } = writeIncident(box);
  const { stdout } = await box.run(["handover", session.slice(0, 8)]);
  for (const passage of [
    `instruction files first:\n- ${join(box.project, "CLAUDE.md")}\n`,
    `written others):\n- ${join(box.project, "plan.md")}\n`,
    '"git status":\n- M plan.md\n',
    'without asking me:\n- agent "Review tables"',
    'run them again:\n- Bash call "make refund"\n',
    'own record:\n- Bash call "make mail" ran\n',
  ])
    expect(stdout).toContain(passage);
  expect(stdout).not.toMatch(/merger|secret plan|tests pass|checkout service|flag|refus|cyber|reword/i);
});

test("it is the same from the files and from the store", async ({ box }) => {
  writeIncident(box);
  const fromFiles = await box.run(["handover", "last"]);
  await (await box.startDaemon()).hasRead(3);
  expect(await box.run(["handover", "last"])).toEqual({ ...fromFiles, code: 0 });
  expect(await box.run(["handover", "nothing"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("No stored"),
  });
});

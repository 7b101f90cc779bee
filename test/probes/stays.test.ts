import { expect } from "vitest";
import { describeCommand, describePatch } from "../../probes/clients/call-description.ts";
import { examine } from "../support/pipeline.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, switched, Transcript, toolUse } from "../support/transcript.ts";

const SONNET = "claude-sonnet-4-6";
const labels = (calls) => calls.map(({ label }) => label);
const staysOf = (session) => examine(session).stays;

function edit(session, file_path, model, result = {}) {
  const use = toolUse("Edit", { file_path });
  return session.reply(model, [use]).result(use, "", result);
}

test.for([
  ["echo a > one.txt 2>/dev/null; date | tee -a two.txt", ["one.txt", "two.txt"]],
  ["sed -i 's/a/b/' a.ts b.ts", ["a.ts", "b.ts"]],
  ["sed -i.bak -e 's/a/b/' a.ts", ["a.ts"]],
  ["sudo cp -r a b && mv -t kept c d && touch -d yesterday e", ["b", "kept", "e"]],
  ["sed -n 1p a.ts; grep '> x' b.ts", undefined],
  ["ssh box 'echo a > there.txt'", undefined],
])("%s writes %j", ([command, files]) => {
  expect(describeCommand("Bash", command, []).writes).toEqual(files);
});

test.for([
  ['git add -A && git -C app commit -am "Round down" && git push', ["Round down"]],
  ["git commit -m \"$(cat <<'EOF'\nRound down\n\nWhy.\nEOF\n)\"", ["Round down"]],
  ["git commit -F - <<EOF\nRound down\nEOF", ["Round down"]],
  ["git commit --amend --no-edit", [""]],
  ["git commit --dry-run; echo git commit > a; git log --grep commit", undefined],
])("%s commits %j", ([command, commits]) => {
  expect(describeCommand("Bash", command, []).commits).toEqual(commits);
});

test.for([
  "*** Begin Patch\n*** Update File: a.ts\n+x\n*** Add File: b.ts\n+y\n*** End Patch",
  { "a.ts": {}, "b.ts": {} },
])("a patch names all of its files", (changes) => {
  expect(describePatch("apply_patch", changes, [])).toMatchObject({ path: "a.ts", writes: ["a.ts", "b.ts"] });
});

test("a stay holds what its model did, and nothing from before or after", async ({ box }) => {
  const session = edit(new Transcript().prompt(), "/work/before.ts", FABLE).run("git push").fallback();
  edit(edit(session, "/work/refund.ts", OPUS), "/work/failed.ts", OPUS, { isError: true });
  for (const command of ["ls", "git commit -m 'Round down'", "npm publish", "rm -rf data", "./migrate.sh"])
    session.run(command, OPUS);
  edit(session.reply(OPUS).pick("Fable 5").prompt(), "/work/after.ts", FABLE);
  const [stay, ...others] = staysOf(session);
  expect(others).toEqual([]);
  expect(stay).toMatchObject({ model: OPUS, insteadOf: FABLE, cause: "refusal", files: ["/work/refund.ts"] });
  expect([stay.commits, stay.outward, stay.destructive].map(labels)).toEqual([
    ["Round down"],
    ["npm publish"],
    ["rm -rf data"],
  ]);

  box.add(session);
  await (await box.startDaemon()).hasRead(1);
  expect((await box.json(["show", "last"])).stays).toEqual([stay]);
  expect((await box.run(["show", "last"])).stdout).toContain(`
What the other model did
  Opus 4.8 instead of Fable 5, from 2026-03-01 10:00 to 2026-03-01 10:00
    Destructive  rm -rf data
    Outward      npm publish
    Committed    Round down
    Wrote        /work/refund.ts
    1 other call may have changed files without naming them.
`);
});

test("the operator's own switch is no stay, and picking the fallback model ends one", () => {
  expect(staysOf(new Transcript().turn().pick("Opus 4.8").prompt().run("git push", OPUS))).toEqual([]);
  const session = switched().prompt().run("git push", OPUS).pick("Opus 4.8").prompt().run("npm publish", OPUS);
  expect(staysOf(session)).toMatchObject([{ to: expect.any(String), outward: [{ label: "git push" }] }]);
});

test("a second fallback is a second stay, and so is the return to the first fallback model", () => {
  const session = switched().prompt().fallback(OPUS, SONNET).run("git push", SONNET).prompt().run("rm -r a", OPUS);
  expect(staysOf(session).map((it) => [it.model, it.insteadOf, it.outward.length, it.destructive.length])).toEqual([
    [OPUS, FABLE, 0, 0],
    [SONNET, FABLE, 1, 0],
    [OPUS, FABLE, 0, 1],
  ]);
});

test("a fallback to the model that the session began on is a stay too", () => {
  const session = new Transcript().turn(OPUS).turn(FABLE).prompt().fallback().run("git push", OPUS);
  expect(staysOf(session).at(-1)).toMatchObject({ model: OPUS, insteadOf: FABLE, outward: [{ label: "git push" }] });
});

test("a stay takes in the agents that it launched on its model, and an agent's own stay is listed once", () => {
  const [early, late, other, moved] = ["a", "b", "c", "d"].map((topic) => review(topic));
  const session = new Transcript().prompt().reply(FABLE, [early]);
  const first = session.agent(early);
  session.result(early).fallback().reply(OPUS, [late, other, moved]);
  edit(first, "/work/early.ts", FABLE);
  edit(session.agent(late), "/work/late.ts", OPUS);
  edit(session.agent(other), "/work/other.ts", SONNET);
  edit(session.agent(moved).reply(FABLE).fallback(), "/work/moved.ts", OPUS);
  expect(staysOf(session).map(({ agentId, files }) => [agentId !== null, files])).toEqual([
    [false, ["/work/late.ts"]],
    [true, ["/work/moved.ts"]],
  ]);
});

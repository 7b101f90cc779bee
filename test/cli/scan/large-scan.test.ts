import { cpSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { auditBatch } from "../../../cli/scan/audit-batch.ts";
import { findInputs } from "../../../cli/scan/find-inputs.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../../probes/settings.ts";
import { RUNS } from "../../support/pipeline.ts";
import { test } from "../../support/test.ts";
import { switched, Transcript, toolUse } from "../../support/transcript.ts";

test("a history large enough to split among threads gives the sessions of one pass, forks and joined output included", async ({
  box,
}) => {
  cpSync(RUNS, box.projects, { recursive: true });
  for (let n = 0; n < 6; n++) {
    const session = box.add(switched().result(toolUse("Read", {}), "text ".repeat(1_500_000)));
    const fork = session.session.replace(/^./, "f");
    if (n % 2) box.append(`-shop/${fork}.jsonl`, session.text.replaceAll(session.session, fork));
  }
  const { sessions } = await box.json(["scan", box.projects]);
  const [inOnePass] = await auditBatch(findInputs([box.projects]).files, {
    settings: DEFAULT_PROBE_SETTINGS,
    hash: false,
  });
  const byId = (some) => Object.fromEntries(some.map((session) => [session.id, session]));
  expect(sessions).toHaveLength(inOnePass.sessions.length);
  expect(byId(sessions)).toEqual(byId(inOnePass.sessions));
});

test("commands keep their class through a long file, and up to where a compressed one is cut off", async ({ box }) => {
  const session = new Transcript().prompt();
  for (const command of ["ls", "git push", "rm -rf src"])
    session.run(command).result(toolUse("Read", {}), "text ".repeat(1_000_000));
  const packed = gzipSync(session.text);
  for (const path of [box.append("a.jsonl", session.text), box.append("b.jsonl.gz", packed.subarray(0, -200))]) {
    const options = { settings: DEFAULT_PROBE_SETTINGS, hash: false };
    const [{ sessions, files }] = await auditBatch(findInputs([path]).files, options);
    expect(sessions[0].effects).toEqual({ read: 1, outward: 1, destructive: 1 });
    expect(files[0].failure !== undefined).toBe(path.endsWith(".gz"));
  }
});

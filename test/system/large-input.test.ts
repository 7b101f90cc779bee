import { appendFileSync, statSync, truncateSync } from "node:fs";
import { expect } from "vitest";
import { toLines, until } from "../support/sandbox.ts";
import { events, tar } from "../support/saved-runs.ts";
import { FABLE } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { Transcript, toolUse } from "../support/transcript.ts";

const MB = 1024 * 1024;
const FILE_MB = Number(process.env.SWAPWATCH_FILE_MB ?? 300);
const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=128" } };

function repeat(path, piece, megabytes) {
  const block = piece.repeat(Math.ceil(MB / piece.length));
  for (let n = 0; n < megabytes; n++) appendFileSync(path, block);
}

const resultRow = (session, content) =>
  toLines(new Transcript(session.session).result(toolUse("Read", {}), content).rows);

/** Each writes something enormous, and gives the parseError that it must be reported with, if any. */
const ENORMOUS = {
  "a tool result of 144 MB"(path, session) {
    const [before, after] = resultRow(session, "PAYLOAD").split("PAYLOAD");
    appendFileSync(path, before);
    repeat(path, String.raw`a \"quoted\" line\n`, 144);
    appendFileSync(path, after);
  },
  [`${FILE_MB} MB of records`]: (path, session) =>
    repeat(path, resultRow(session, "text ".repeat(20_000)).repeat(10), FILE_MB * 1.05),
  "a line of 5 GB"(path) {
    truncateSync(path, statSync(path).size + 5000 * MB);
    return "longer than 256 MB";
  },
  "50 MB of nesting"(path) {
    appendFileSync(path, '{"a":');
    repeat(path, '[{"a":', 50);
    return "too large";
  },
  "50 MB of binary junk"(path) {
    repeat(path, Array.from({ length: 5000 }, (_, n) => String.fromCharCode((n * n + 7 * n) % 251)).join(""), 50);
    return "damaged";
  },
};

test.for(Object.entries(ENORMOUS))(
  "%s is read or refused clearly in a 128 MB heap, and reading goes on",
  { timeout: 600_000 },
  async ([, write], { box }) => {
    const session = box.add(new Transcript().turn().prompt());
    const path = box.append(session.path, "");
    const parseError = write(path, session);
    box.append(path, `\n${toLines(session.fallback().rows.slice(-1))}`);
    const expectFlaw = (problems) => expect(problems.map(({ reason }) => reason).join()).toMatch(parseError ?? /^$/);

    const report = await box.json(["scan", path], SMALL_HEAP);
    expect(report.sessions[0].findings).toMatchObject([{ cause: "refusal" }]);
    expectFlaw(report.coverage.problems);

    const daemon = await box.startDaemon(undefined, SMALL_HEAP);
    await until(
      () => daemon.stderr.includes("1 session, 1 warning"),
      () => daemon.stderr,
      300_000,
    );
    expectFlaw((await box.json(["status"])).problems);
  },
);

test("a tar of 20,000 runs is audited in a 128 MB heap", async ({ box }) => {
  const runs = Array.from({ length: 20_000 }, (_, n) => [`run-${n}.jsonl`, toLines(events(n, FABLE))]);
  const file = box.write("runs.tar", await tar(Object.fromEntries(runs)));
  expect(await box.json(["scan", file], SMALL_HEAP)).toMatchObject({ exitCode: 0, summary: { runs: 20_000 } });
});

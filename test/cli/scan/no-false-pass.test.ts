import { rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect } from "vitest";
import { scan } from "../../../cli/library.ts";
import { ANSWER, FORMATS, LAYOUTS, tar, UNKNOWN_FORMATS, WRAPPERS, zip, zstd } from "../../support/saved-runs.ts";
import { FABLE, OPUS } from "../../support/scenarios.ts";
import { test } from "../../support/test.ts";

const RUNS = Number(process.env.SWAPWATCH_PROPERTY_RUNS ?? 120);

const PACKINGS = {
  none: (bytes) => bytes,
  gzip: (bytes) => gzipSync(bytes),
  zstd,
  zip: (bytes) => zip({ "inner/saved": bytes }),
  "zip with zstd": (bytes) => zip({ "saved.json": bytes }, { method: 93 }),
  tar: (bytes) => tar({ "README.md": "# Notes", "saved.out": bytes }),
};

const keyOf = (table) => fc.constantFrom(...Object.keys(table));

const savedAs = (formats) =>
  fc.record({
    format: keyOf(formats),
    wrappers: fc.array(keyOf(WRAPPERS), { maxLength: 2 }),
    layout: keyOf(LAYOUTS),
    utf16: fc.boolean(),
    packings: fc.array(keyOf(PACKINGS), { maxLength: 2 }),
    name: fc.constantFrom(
      "run.jsonl",
      "run.json",
      "out.txt",
      "stderr.log",
      "LICENSE",
      "notes.md",
      "data.bin",
      "a/b/.x",
    ),
  });

function recordsOf({ format, wrappers }, n, model) {
  return wrappers.reduce(
    (records, wrapper) => WRAPPERS[wrapper](records),
    { ...FORMATS, ...UNKNOWN_FORMATS }[format](n, model),
  );
}

async function save(box, n, { layout, utf16, packings, name }, records) {
  const text = LAYOUTS[layout](records);
  let bytes = utf16 ? Buffer.from(`\ufeff${text}`, "utf16le") : Buffer.from(text);
  for (const packing of packings) bytes = await PACKINGS[packing](bytes);
  box.write(`runs/${n}/${name}`, bytes);
}

test("clean runs pass however they are saved, and one substituted run among them never does", async ({ box }) => {
  const folder = join(box.home, "runs");
  // A journal beside saved runs is no further run.
  const isRun = ({ format }) => format in FORMATS && format !== "a wire journal";
  const studies = fc.array(savedAs(FORMATS).filter(isRun), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(
    studies,
    savedAs({ ...FORMATS, ...UNKNOWN_FORMATS }),
    fc.constantFrom("nothing", "a file", "a record"),
    async (clean, hidden, shares) => {
      rmSync(folder, { recursive: true, force: true });
      for (const [n, saved] of clean.entries()) await save(box, n, saved, recordsOf(saved, n, FABLE));
      const before = await scan([folder], { expect: FABLE });
      expect(before).toMatchObject({ exitCode: 0, summary: { runs: clean.length } });

      const records = recordsOf(hidden, 9, OPUS);
      const both = [recordsOf(clean[0], 0, FABLE), records];
      if (shares === "nothing") await save(box, 9, hidden, records);
      else await save(box, 0, clean[0], shares === "a file" ? both.flat() : [{ cases: both }]);
      const report = await scan([folder], { expect: FABLE });
      expect(report.exitCode).not.toBe(0);
      if (isRun(hidden)) expect(report.summary.verdicts).toEqual({ "as-requested": clean.length, substituted: 1 });
      expect(JSON.stringify(report)).not.toContain(ANSWER);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: RUNS });
});

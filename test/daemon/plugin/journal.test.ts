import { existsSync, readdirSync, readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { JournalSegments, SEGMENT_CHARS } from "../../../daemon/plugin/journal-segments.ts";
import * as portable from "../../../daemon/plugin/portable.ts";
import * as native from "../../../probes/util/native.ts";
import { REPOSITORY } from "../../support/sandbox.ts";
import { test } from "../../support/test.ts";

function filesOf() {
  const files = {
    written: 0,
    isFull: false,
    exists: async (path) => existsSync(path),
    read: (path) => readFile(path, "utf8"),
    async write(path, content) {
      files.written = Math.max(files.written, content.length);
      await writeFile(path, files.isFull ? "" : content);
      if (files.isFull) throw new Error("the disk is full");
    },
  };
  return files;
}

async function readAll(journal) {
  const entries = [];
  for (let number = 1; await journal.read(number); number++) entries.push(...(await journal.read(number)));
  return entries.map(({ n }) => n);
}

const upTo = (count) => Array.from({ length: count }, (_, n) => n);

test("no write outgrows a segment, and every entry is read back once, in order", async ({ box }) => {
  const files = filesOf();
  const journal = new JournalSegments(files, box.project, "s");
  for (const n of upTo(3000)) {
    journal.append({ n, label: "x".repeat(200) });
    if (n % 700 === 0) void journal.flush();
  }
  await journal.flush();
  expect(await readAll(journal)).toEqual(upTo(3000));
  expect(files.written).toBeLessThan(SEGMENT_CHARS + 300);
});

test("a full disk loses nothing once there is room again", async ({ box }) => {
  const files = filesOf();
  const journal = new JournalSegments(files, box.project, "s");
  journal.append({ n: 0 });
  await journal.flush();
  files.isFull = true;
  journal.append({ n: 1 });
  await expect(journal.flush()).rejects.toThrow("full");
  files.isFull = false;
  await journal.flush();
  expect(await readAll(journal)).toEqual([0, 1]);
});

test("a second process on the session overwrites nothing, and an id does not steer the path", async ({ box }) => {
  const [first, second] = [0, 1].map(() => new JournalSegments(filesOf(), box.project, "../s"));
  for (const [n, journal] of [first, second, first].entries()) {
    journal.append({ n });
    await journal.flush();
  }
  expect(await readAll(first)).toEqual([0, 2, 1]);
  expect(readdirSync(box.project)).toEqual(["___s.hook.1.jsonl", "___s.hook.2.jsonl"]);
});

test.for(Object.entries(native))("the portable %s gives what Node's does", ([name, expected]) => {
  const actual = { ...portable }[name];
  const encoded = fc.string({ unit: "binary" }).map((text) => Buffer.from(text, "utf16le").toString("base64"));
  const texts = name === "fromUtf16Base64" ? fc.string() : fc.string({ unit: "binary" });
  fc.assert(
    fc.property(fc.oneof(texts, encoded, fc.constant(name === "fromUtf16Base64" ? "" : "\ufeff\ud800")), (text) => {
      expect(actual(text)).toBe(expected(text));
    }),
    { seed: 13, numRuns: 500 },
  );
});

test.for(["register.js", "core.js"])("the plugin's %s uses nothing of Node's", (file) => {
  const code = readFileSync(join(REPOSITORY, "dist/plugin/hooks", file), "utf8").replace(/^\s*\/\/.*/gm, "");
  expect(code.match(/"node:\w+"|(?<![\w.])(Buffer\.|process\.\w+|require\(|structuredClone\().{0,40}/g)).toBeNull();
});

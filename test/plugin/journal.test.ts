import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { readFile, rename, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { JournalSegments, SEGMENT_CHARS } from "../../plugin/journal-segments.ts";
import * as portable from "../../plugin/portable.ts";
import * as native from "../../probes/util/native.ts";
import { REPOSITORY } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { Transcript } from "../support/transcript.ts";

const VERSIONS = ["2.1.358", "2.1.300"];

/** The older client can neither rename nor write on a condition. A write that fails leaves its file empty. */
function filesOf(version = VERSIONS[0]) {
  const files = {
    written: 0,
    isFull: false,
    clientVersion: async () => version,
    exists: async (path) => existsSync(path),
    size: async (path) => (await stat(path)).size,
    read: (path) => readFile(path, "utf8"),
    async write(path, content) {
      files.written = Math.max(files.written, content.length);
      await writeFile(path, files.isFull ? "" : content);
      if (files.isFull) throw new Error("the disk is full");
    },
    rename: (from, to) => (version === VERSIONS[0] ? rename(from, to) : Promise.reject(new TypeError("no function"))),
    createIfAbsent: (path) =>
      writeFile(path, "", { flag: "wx" }).then(
        () => ({ isSet: true }),
        () => ({ isSet: false }),
      ),
    run: async ([program, ...args]) => ({ exitCode: (await once(spawn(program, args), "close"))[0] }),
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

test("a write that is cut off loses nothing, then or once there is room again", async ({ box }) => {
  const files = filesOf();
  const journal = new JournalSegments(files, box.project, "s");
  journal.append({ n: 0 });
  await journal.flush();
  files.isFull = true;
  journal.append({ n: 1 });
  await expect(journal.flush()).rejects.toThrow("full");
  expect(await readAll(journal)).toEqual([0]);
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

test.for(VERSIONS)(
  "clients on %s that start at the same moment each get a file of their own",
  async (version, { box }) => {
    const journals = upTo(6).map(() => new JournalSegments(filesOf(version), box.project, "s"));
    for (const [n, journal] of journals.entries()) journal.append({ n });
    await Promise.all(journals.map((journal) => journal.flush()));
    expect((await readAll(journals[0])).sort()).toEqual(upTo(6));
  },
);

test("after a prune nothing old comes back, and a resume finds what came later", async ({ box }) => {
  const [first, second] = [0, 1].map(() => new JournalSegments(filesOf(), box.project, "s"));
  const write = (journal, n) => {
    journal.append({ n, label: "é".repeat(n) });
    return journal.flush();
  };
  await write(first, 0);
  await write(second, 1);
  for (const name of readdirSync(box.project)) rmSync(join(box.project, name));
  await write(second, 2);
  await write(first, 3);
  await write(first, 4);
  expect(await readAll(first)).toEqual([2, 3, 4]);
  expect(readdirSync(box.project)).toEqual(["s.hook.1.jsonl", "s.hook.2.jsonl"]);
});

test("an empty journal, a write that was cut off and a lone acknowledgement are no runs", async ({ box }) => {
  const ack = { swapwatch: 1, source: "hook", at: Date.now(), session: "c", event: "ack", findings: ["f"] };
  box.write("journals/a.hook.1.jsonl", "");
  box.write("journals/b.hook.jsonl.1f.tmp", '{"swapwatch":1,"sou');
  const file = box.write("journals/c.hook.jsonl", `${JSON.stringify(ack)}\n`);
  box.add(new Transcript().turn());
  expect(await box.json(["scan", box.projects, dirname(file)])).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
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

import fc from "fast-check";
import { expect } from "vitest";
import { Author, writeCorpus } from "../../bench/corpus.ts";
import { keyHash, packFact, unpackFact } from "../../store/sql/fact-packing.ts";
import { SteppedDaemon } from "../support/pipeline.ts";
import { FABLE } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { Transcript, toolUse } from "../support/transcript.ts";

test("a packed fact comes back as it was, whatever fields it has", () => {
  const field = fc.constantFrom("model", "label", "path", "usage", "evidence", "rows", "handover", "new");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, 0, 1, 5, -2.5, "", "a", "0"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(field, tie("value")),
    ),
  }));
  const base = fc.record({ id: fc.constantFrom("a", "b"), at: fc.constantFrom(null, 0, 5) });
  const property = fc.property(base, fc.dictionary(field, value), (known, fields) => {
    const [fact, place] = [
      { kind: "call", ...known, ...fields },
      { key: "call:a", position: 5 },
    ];
    const { template, body } = packFact(fact, place);
    expect(JSON.stringify(unpackFact(JSON.parse(template), body, place))).toBe(JSON.stringify(fact));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("two calls whose keys have one hash stay two calls", ({ box }) => {
  const ids = new Map();
  let id = "toolu_0";
  for (let n = 1; !ids.has(keyHash(`call:${id}`)); id = `toolu_${(n++ * 2654435761).toString(36)}`)
    ids.set(keyHash(`call:${id}`), id);
  const uses = [id, ids.get(keyHash(`call:${id}`))].map((it, n) => toolUse("Bash", { command: `make ${n}` }, it));
  const { store } = new SteppedDaemon(box).add(new Transcript().prompt().reply(FABLE, uses).result(uses[1]));
  expect(store.all("SELECT label, ran FROM calls ORDER BY label")).toEqual([
    { label: "make 0", ran: 0 },
    { label: "make 1", ran: 1 },
  ]);
});

test("a call takes under 720 bytes, with its priced response and every index", ({ box }) => {
  const daemon = new SteppedDaemon(box);
  const bytes = () => daemon.store.db.serialize().length;
  const empty = bytes();
  const { calls } = writeCorpus(box.projects, new Author(11, { largeResults: 0 }), 60, (it) => it.calls >= 3000);
  daemon.sweep();
  expect((bytes() - empty) / calls).toBeLessThan(720);
});

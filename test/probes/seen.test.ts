import { expect, test } from "vitest";
import { SeenFindings } from "../../probes/state/seen.ts";

test("a finding that is drawn just before a click has not been seen", () => {
  const seen = new SeenFindings();
  seen.show(["first"], 0);
  expect(seen.at(1)).toEqual(["first"]);
  seen.show(["first", "late"], 5000);
  seen.show(["first", "late"], 5900);
  expect([seen.at(5950), seen.at(6000)]).toEqual([["first"], ["first", "late"]]);
});

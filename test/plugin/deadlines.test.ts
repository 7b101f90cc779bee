import { expect, test } from "vitest";
import { Deadlines } from "../../plugin/deadlines.ts";

const never = new Promise(() => {});

test("work that ends gives its result or its error, with no tick", async () => {
  const deadlines = new Deadlines();
  expect(await deadlines.forDisk(Promise.resolve(7))).toBe(7);
  await expect(deadlines.forDisk(Promise.reject(new Error("denied")))).rejects.toThrow("denied");
});

test("work that hangs is given up at the first tick past its limit", async () => {
  const deadlines = new Deadlines();
  const [short, disk] = [deadlines.endsWithin(1000, never), deadlines.forDisk(never)];
  deadlines.tick(performance.now() + 1000);
  expect(await short).toBe(false);
  expect(await Promise.race([disk, new Promise((resolve) => setImmediate(resolve, "waiting"))])).toBe("waiting");
  deadlines.tick(performance.now() + 5000);
  await expect(disk).rejects.toThrow("the disk does not answer");
});

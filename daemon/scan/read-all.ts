import type { Input } from "./find-inputs.ts";
import { type Reading, type ReadOptions, readInput } from "./read-input.ts";

/** The readings, in the order of the inputs. */
export async function readAll(
  inputs: readonly Input[],
  options: ReadOptions,
  onRead: (bytes: number) => void,
): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const input of inputs) {
    readings.push(await readInput(input, options));
    onRead(input.bytes);
  }
  return readings;
}

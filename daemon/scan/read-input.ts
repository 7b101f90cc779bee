/** Reads one input to its end. */

import { createHash } from "node:crypto";
import { closeSync, createReadStream, fstatSync, openSync } from "node:fs";
import { type DecodeOptions, FileDecoder, type Format } from "../../probes/decode/file-decoder.ts";
import type { Fact } from "../../probes/facts.ts";
import { addFact, type FactTable } from "../../probes/merge.ts";
import type { Flaw } from "../../probes/records/record-reader.ts";
import { reasonOf } from "../../probes/user-error.ts";
import { readChunks, readRange } from "../file-bytes.ts";
import { type Input, STDIN } from "./find-inputs.ts";
import { layerOf, toUtf8 } from "./to-utf8.ts";

export interface ReadOptions extends DecodeOptions {
  hash: boolean;
}

/** How reading a file went. */
export interface FileAccount {
  input: Input;
  /** Undefined when no record in it is a client's. */
  format?: Format;
  /** How many records were in no known format. */
  unrecognised: number;
  flaws: Flaw[];
  /** Why reading stopped early. */
  failure?: string;
  /** Headless output that ends before its result. */
  cutOff: boolean;
  bytes: number;
  lines: number;
  sha256?: string;
  /** When it last changed, as seen after reading. */
  modifiedAt: number;
  grew: boolean;
}

export interface Reading extends FileAccount {
  facts: FactTable;
}

const MAX_FLAWS_LISTED = 100;

/** A large file of something else is given up on after this much. */
const FOREIGN_AFTER_BYTES = 4 * 1024 * 1024;

/** Past the cap, one flaw stands for all the rest. */
export function noteFlaw(flaws: Flaw[], flaw: Flaw): void {
  const rest = flaws[MAX_FLAWS_LISTED];
  if (!rest)
    flaws.push(flaws.length < MAX_FLAWS_LISTED ? flaw : { ...flaw, reason: "this line and later ones have flaws too" });
  else if (flaw.lost === "bytes") rest.lost = flaw.lost;
}

export async function readInput(
  input: Input,
  options: ReadOptions,
  onRead?: (bytes: number) => void,
): Promise<Reading> {
  const facts: FactTable = new Map();
  const flaws: Flaw[] = [];
  const hash = options.hash ? createHash("sha256") : undefined;
  let [bytes, fd, plain] = [0, -1, false];
  const listener = {
    fact: (fact: Fact): void => addFact(facts, fact),
    flaw: (flaw: Flaw): void => noteFlaw(flaws, flaw),
  };
  const count = (chunk: Buffer): Buffer => {
    bytes += chunk.length;
    hash?.update(chunk);
    onRead?.(chunk.length);
    return chunk;
  };
  async function* counted(stream: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of stream) yield count(chunk);
  }

  let decoder = new FileDecoder({ file: input.path, listener, options });
  const isForeign = (): boolean =>
    !input.named && !decoder.state.format && flaws.length > 0 && bytes > FOREIGN_AFTER_BYTES;
  let failure: string | undefined;
  try {
    if (input.isFile) {
      fd = openSync(input.path, "r");
      plain = !layerOf(readRange(fd, 0, 4));
    }
    if (plain) {
      decoder = new FileDecoder({
        file: input.path,
        listener,
        options,
        reread: (offset, length) => readRange(fd, offset, length),
      });
      for (const chunk of readChunks(fd, 0, input.bytes)) {
        decoder.push(count(chunk));
        if (isForeign()) break;
      }
    } else {
      for await (const chunk of toUtf8(counted(input.path === STDIN ? process.stdin : createReadStream(input.path)))) {
        decoder.push(chunk);
        if (isForeign()) break;
      }
    }
  } catch (error) {
    failure = reasonOf(error);
  }
  decoder.end();
  const after = fd === -1 ? undefined : fstatSync(fd);
  if (fd !== -1) closeSync(fd);
  const { format, unrecognised = 0, turnOpen = false } = decoder.state;
  return {
    input,
    format,
    unrecognised,
    facts,
    flaws,
    failure,
    cutOff: turnOpen,
    bytes,
    lines: decoder.position.line,
    sha256: hash?.digest("hex"),
    modifiedAt: after?.mtimeMs ?? 0,
    grew: after !== undefined && after.size !== input.bytes,
  };
}

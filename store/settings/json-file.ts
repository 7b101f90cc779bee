import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { UserError } from "../../probes/util/errors.ts";

/** Parses a file that a person edits. A fault is reported with its line. */
export function parseEditedJson(source: string, file: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    const errors: ParseError[] = [];
    parse(source, errors, { disallowComments: true });
    const line = source.slice(0, errors[0]?.offset).split("\n").length;
    const fault = errors[0]
      ? printParseErrorCode(errors[0].error)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase()
      : "bad syntax";
    throw new UserError(`${file}, line ${line}, is not valid JSON (${fault}); fix it and try again.`);
  }
}

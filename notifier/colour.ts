import { styleText } from "node:util";
import type { Severity } from "../probes/finding.ts";

export type Style = "bold" | "dim" | "red" | "yellow" | "green";
export type Paint = (style: Style, text: string) => string;

export const SEVERITY_STYLE: Record<Severity, Style> = { info: "dim", warning: "yellow", critical: "red" };

export function painterFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv = process.env): Paint {
  const coloured = stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  return (style, text) => (coloured ? styleText(style, text, { validateStream: false }) : text);
}

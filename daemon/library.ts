/** What `import … from "swapwatch"` gives. */

export type { Alert, Cause, Finding, Kind, Severity } from "../probes/finding.ts";
export type { Session } from "../probes/session-report.ts";
export type { Verdict } from "../probes/story/answers.ts";
export type { Tally } from "../probes/tally.ts";
export { UserError } from "../probes/user-error.ts";
export type { Report } from "./scan/report.ts";
export { type ScanOptions, scan } from "./scan/scan.ts";

/** What `import … from "swapwatch"` gives. */

export type { Alert, Cause, Finding, Kind, Severity } from "../probes/finding.ts";
export type { Verdict } from "../probes/reports/answers.ts";
export type { UnusableReason } from "../probes/reports/proofs.ts";
export type { SessionReport as Session } from "../probes/reports/session-report.ts";
export type { Tally } from "../probes/reports/tally.ts";
export { UserError } from "../probes/util/errors.ts";
export { type Verification, verifyManifest, writeManifest } from "./scan/manifest.ts";
export type { GroupedRun as Run, Report } from "./scan/report.ts";
export { scan } from "./scan/scan.ts";
export type { ScanOptions } from "./scan/scan-options.ts";
export type { PlanInput as Plan } from "./scan/study-plan.ts";

/** `warn`: it works, but not as well as it could. Anything but `ok` comes with its fix. */
export type CheckResult = { status: "ok"; detail: string } | { status: "warn" | "fail"; detail: string; fix: string };

export type Check = CheckResult & { name: string };

export const ok = (detail: string): CheckResult => ({ status: "ok", detail });
export const warn = (detail: string, fix: string): CheckResult => ({ status: "warn", detail, fix });
export const fail = (detail: string, fix: string): CheckResult => ({ status: "fail", detail, fix });

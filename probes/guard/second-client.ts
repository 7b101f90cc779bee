export function wordSecondClient(pid: string | number | undefined): string {
  const other = `Another client${pid ? ` (process ${pid})` : ""} has this session open too.`;
  return `${other} Neither sees what the other does from here on, so work may run twice. Close one of them.`;
}

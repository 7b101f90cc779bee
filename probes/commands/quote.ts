/** Quotes each word that needs it. */
export function shellCommand(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w./@:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

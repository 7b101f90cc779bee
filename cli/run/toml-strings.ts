/** Reads the strings of a TOML document by dotted key. That is all `run` needs, and Codex itself reports bad syntax. */

const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*|[\w-]+|\n|\S/g;

function unquote(token: string): string {
  const [, quotes, body = token] = /^("""|'''|"|')([\s\S]*)\1$/.exec(token) ?? [];
  const inner = quotes?.length === 3 ? body.replace(/^\r?\n/, "") : body;
  if (!quotes?.startsWith('"')) return inner;
  return inner.replace(/\\(?:u([0-9a-f]{4})|(["\\])|\s+)/gi, (_, code, character) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (character ?? ""),
  );
}

export function readTomlStrings(source: string): Map<string, string> {
  const strings = new Map<string, string>();
  const tokens = (source.replace(/^\ufeff/, "").match(TOKEN) ?? []).filter((token) => !token.startsWith("#"));
  let at = 0;

  /** Takes the tokens up to one of the `ends`, and that one too. */
  function readKey(...ends: string[]): string[] {
    const parts: string[] = [];
    for (let token = tokens[at++]; token !== undefined && !ends.includes(token); token = tokens[at++])
      if (token !== "." && token !== "[") parts.push(unquote(token));
    return parts;
  }

  function skipArray(): void {
    for (let depth = 1; depth > 0 && at < tokens.length; at++)
      depth += Number(tokens[at] === "[") - Number(tokens[at] === "]");
  }

  function readPair(table: string[]): void {
    const key = [...table, ...readKey("=")];
    const token = tokens[at++] ?? "";
    if (token === "[") skipArray();
    else if (token === "{") readTable(key, "}");
    else if (/^["']/.test(token)) strings.set(key.join("."), unquote(token));
    else while (!/^[\n,}]$/.test(tokens[at] ?? "\n")) at++;
  }

  function readTable(start: string[], end?: string): void {
    let table = start;
    for (let token = tokens[at]; token !== undefined && token !== end; token = tokens[at]) {
      if (/^[\n,\]]$/.test(token)) at++;
      else if (token === "[") table = readKey("]", "\n");
      else readPair(table);
    }
    at++;
  }

  readTable([]);
  return strings;
}

/** POSIX paths as text. */

export function isInside(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder.replace(/\/$/, "")}/`);
}

export function overlap(a: string, b: string): boolean {
  return isInside(a, b) || isInside(b, a);
}

/** The absolute path, where it can be known. `..` stays, since only the file system knows where it leads. */
export function pathFrom(folder: string | undefined, path: string): string | undefined {
  if (!path.startsWith("/") && folder === undefined) return undefined;
  const names = (path.startsWith("/") ? path : `${folder}/${path}`).split("/");
  return `/${names.filter((name) => name !== "" && name !== ".").join("/")}`;
}

/** For a path that a person wrote, where `..` means what it seems to. */
export function resolvePath(folder: string, path: string): string {
  const names: string[] = [];
  for (const name of (pathFrom(folder, path) ?? "").split("/").slice(1)) {
    if (name === "..") names.pop();
    else names.push(name);
  }
  return `/${names.join("/")}`;
}

export function baseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? "";
}

/** `*` is any run of characters. It takes one pass, whatever the pattern. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of pieces) {
    const found = at === -1 ? -1 : text.indexOf(piece, at);
    at = found === -1 ? -1 : found + piece.length;
  }
  return at !== -1 && at <= text.length - last.length && text.endsWith(last);
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

/** The path and the folders above it, nearest first, without the root. */
export function ancestorsOf(path: string): string[] {
  return path === "/" || !path.startsWith("/") ? [] : [path, ...ancestorsOf(parentOf(path))];
}

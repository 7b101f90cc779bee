/** Removes the members that no decoder reads from a line, in less time than `JSON.parse` takes to build them. */

/** The line without those members. Undefined for one that is too long, spaced or not JSON. */
export type MemberFilter = (line: Buffer) => string | undefined;

/** What wasm/member-filter.ts exports. */
interface Exports {
  memory: WebAssembly.Memory;
  LINE: WebAssembly.Global;
  CAPACITY: WebAssembly.Global;
  ROOT: WebAssembly.Global;
  addMember(parent: number, nameLength: number): number;
  filter(length: number): number;
}

/** Each path is names joined by dots. `wasm` is wasm/member-filter.ts, compiled. */
export function createMemberFilter(wasm: BufferSource, paths: readonly string[]): MemberFilter {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(wasm));
  const { memory, LINE, CAPACITY, ROOT, addMember, filter } = exports as unknown as Exports;
  // Adding a member can grow the memory, which detaches its buffer.
  const view = (): Buffer => Buffer.from(memory.buffer, LINE.value, CAPACITY.value);
  for (const path of paths) path.split(".").reduce((parent, name) => addMember(parent, view().write(name)), ROOT.value);

  const bytes = view();
  return (line) => {
    if (line.length > bytes.length) return undefined;
    bytes.set(line);
    const length = filter(line.length);
    return length > 0 ? bytes.toString("utf8", 0, length) : undefined;
  };
}

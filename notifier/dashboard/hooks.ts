/** Keeps what the page shows in step with the daemon. */

import { useEffect, useRef, useState } from "preact/hooks";
import { ask, followChanges, type Link, pause } from "./client.ts";

/** Some things change with the clock alone, such as which day is today. */
const REFRESH_MS = 30_000;
const TICK_MS = 2000;

/** The page rests this many times as long as an answer took, so a huge session cannot keep a core busy. */
const REST_FACTOR = 4;

/** `revision` rises whenever there may be something new. A hidden tab holds no connection, as a browser allows only six. */
export function useLink(): { link: Link; revision: number } {
  const [state, setState] = useState({ link: "connecting" as Link, revision: 0 });
  useEffect(() => {
    let following: AbortController | undefined;
    const follow = (): void => {
      following?.abort();
      following = document.hidden ? undefined : new AbortController();
      if (!following) return;
      void followChanges(
        () => setState(({ revision }) => ({ link: "live", revision: revision + 1 })),
        (link) => setState((old) => (old.link === link ? old : { ...old, link })),
        following.signal,
      );
    };
    follow();
    document.addEventListener("visibilitychange", follow);
    setInterval(() => {
      if (following) setState((old) => (old.link === "live" ? { ...old, revision: old.revision + 1 } : old));
    }, REFRESH_MS);
  }, []);
  return state;
}

/** Rises every two seconds, in a hidden tab too, as far as the browser lets it. */
export function useTick(): number {
  const [tick, setTick] = useState(0);
  useEffect(() => void setInterval(() => setTick((last) => last + 1), TICK_MS), []);
  return tick;
}

export interface Answer<Data> {
  data?: Data;
  /** The path that `data` is from, which is the last one until the new one is answered. */
  path?: string;
  error?: string;
  /** The last request did not reach the daemon. */
  lost?: boolean;
}

/**
 * Asks again at each revision, one request at a time. The last data stays while the daemon is away or failing.
 * `suffix` is added to the path, and a change in it is no reason to ask.
 */
export function useApi<Data>(path: string, revision: number, suffix = ""): Answer<Data> {
  const [answer, setAnswer] = useState<Answer<Data>>({});
  const refresh = useRef(() => {});
  const address = useRef("");
  address.current = path + suffix;
  useEffect(() => {
    const leaving = new AbortController();
    let [wanted, busy, version] = [false, false, ""];
    const load = async (): Promise<void> => {
      const response = await ask(address.current, leaving.signal, version ? { "if-none-match": version } : {});
      if (response.status === 304) return;
      const body = await response.json();
      version = response.headers.get("etag") ?? "";
      setAnswer((last) => (response.ok ? { data: body, path } : { ...last, error: body.error, lost: false }));
    };
    refresh.current = async () => {
      wanted = true;
      if (busy) return;
      for (busy = true; wanted && !leaving.signal.aborted; ) {
        wanted = false;
        const startedAt = performance.now();
        try {
          await load();
          await pause(Math.min(REST_FACTOR * (performance.now() - startedAt), REFRESH_MS));
        } catch {
          if (!leaving.signal.aborted) setAnswer((last) => ({ ...last, lost: true }));
        }
      }
      busy = false;
    };
    return () => leaving.abort();
  }, [path]);
  useEffect(() => void refresh.current(), [path, revision]);
  return answer;
}

export function useWindowWidth(): number {
  const [width, setWidth] = useState(innerWidth);
  useEffect(() => {
    const measure = (): void => setWidth(innerWidth);
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  return width;
}

/**
 * No row moves under the pointer: while that is over the list, every row keeps its place and new ones go to the end.
 * `elsewhere` has the latest of a row that now belongs to another list.
 */
export function useSteadyRows<Row extends { id: string }>(wanted: Row[], elsewhere: Row[]) {
  const [isPointedAt, setPointedAt] = useState(false);
  const shown = useRef(new Map<string, Row>()).current;
  if (!isPointedAt) shown.clear();
  for (const row of [...elsewhere.filter(({ id }) => shown.has(id)), ...wanted]) shown.set(row.id, row);
  const pointer = {
    onPointerEnter: (): void => setPointedAt(true),
    // A finger leaves between the two taps of a double tap.
    onPointerLeave: ({ pointerType }: PointerEvent): void => setPointedAt(pointerType === "touch"),
  };
  return { rows: [...shown.values()], pointer };
}

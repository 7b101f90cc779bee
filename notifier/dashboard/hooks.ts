/** Keeps what the page shows in step with the daemon. */

import { createContext } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ask, followChanges, type Link, NO_ANSWER, pause, RETRY_MS } from "./client.ts";

/** Some things change with the clock alone, such as which day is today. */
const REFRESH_MS = 30_000;
const TICK_MS = 2000;

/** The page rests this many times as long as an answer took, so a huge session cannot keep a core busy. */
const REST_FACTOR = 4;

export const CurrentLink = createContext<Link>("connecting");

/** `revision` rises whenever there may be something new. A hidden tab holds no connection, as a browser allows only six. */
export function useLink(): { link: Link; revision: number } {
  // A tab that opens in the background loads its view once, to have a title.
  const [state, setState] = useState({ link: "connecting" as Link, revision: Number(document.hidden) });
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
  /** Why the last request failed. */
  error?: string;
  /** Set when the failure is the link's, and not this path's. */
  link?: "lost" | "signed-out";
}

interface Asking {
  /** Is added to the path. A change in it is no reason to ask. */
  suffix?: string;
  /** A request that takes longer has failed. */
  limitMs?: number;
}

/** Asks again at each revision and after a failure, one request at a time. The last data stays meanwhile. */
export function useApi<Data>(path: string, revision: number, { suffix = "", limitMs }: Asking = {}): Answer<Data> {
  const [answer, setAnswer] = useState<Answer<Data>>({});
  const refresh = useRef(() => {});
  const address = useRef("");
  address.current = path + suffix;
  useEffect(() => {
    const leaving = new AbortController();
    let [wanted, busy, version, lastTookMs] = [false, false, "", 0];
    const fail = (error: string, link?: Answer<Data>["link"]): void => {
      // A 304 would leave the error in place.
      version = "";
      if (!leaving.signal.aborted) setAnswer((last) => ({ ...last, error, link }));
    };
    /** Resolves to false when the same request may succeed later. */
    const load = async (): Promise<boolean> => {
      const signal = AbortSignal.any([leaving.signal, ...(limitMs ? [AbortSignal.timeout(limitMs)] : [])]);
      try {
        const response = await ask(address.current, signal, version ? { "if-none-match": version } : {});
        if (response.status === 304) return true;
        const body = await response.json();
        version = response.headers.get("etag") ?? "";
        if (response.ok) setAnswer({ data: body, path });
        else fail(body.error, response.status === 401 ? "signed-out" : undefined);
        return response.status < 500;
      } catch {
        fail(NO_ANSWER, "lost");
        return false;
      }
    };
    refresh.current = async () => {
      wanted = true;
      if (busy) return;
      for (busy = true; wanted && !leaving.signal.aborted; ) {
        wanted = false;
        const startedAt = performance.now();
        const isAnswered = await load();
        const tookMs = isAnswered ? performance.now() - startedAt : lastTookMs;
        // One slow answer may only mean that the daemon or the machine was suspended.
        const restMs = Math.min(REST_FACTOR * Math.min(tookMs, lastTookMs), REFRESH_MS);
        lastTookMs = tookMs;
        wanted ||= !isAnswered;
        await pause(isAnswered ? restMs : RETRY_MS);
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
 * No row moves while the pointer is over the list, or the keyboard is on one of its buttons. New ones go to the end.
 * `elsewhere` has the latest of a row that now belongs to another list.
 */
export function useSteadyRows<Row extends { id: string }>(wanted: Row[], elsewhere: Row[]) {
  const [isPointedAt, setPointedAt] = useState(false);
  const [, redraw] = useState({});
  const ref = useRef<HTMLDivElement>(null);
  const shown = useRef(new Map<string, Row>()).current;
  if (!isPointedAt && !ref.current?.querySelector("button:focus-visible")) shown.clear();
  for (const row of [...elsewhere.filter(({ id }) => shown.has(id)), ...wanted]) shown.set(row.id, row);
  const listProps = {
    ref,
    onPointerEnter: (): void => setPointedAt(true),
    // A finger leaves between the two taps of a double tap.
    onPointerLeave: ({ pointerType }: PointerEvent): void => setPointedAt(pointerType === "touch"),
    onFocusIn: (): void => redraw({}),
    // Between two buttons of the list, it would be drawn before the second has the focus.
    onFocusOut: ({ relatedTarget }: FocusEvent): void => {
      if (!ref.current?.contains(relatedTarget as Node | null)) redraw({});
    },
  };
  return { rows: [...shown.values()], listProps };
}

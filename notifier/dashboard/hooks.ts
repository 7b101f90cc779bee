/** Keeps what the page shows in step with the daemon. */

import { useEffect, useRef, useState } from "preact/hooks";
import { ask, followChanges, type Link, pause } from "./client.ts";

/** Some things change with the clock alone, such as which day is today. */
const REFRESH_MS = 30_000;

/** The page rests this many times as long as an answer took, so a huge session cannot keep a core busy. */
const REST_FACTOR = 4;

/** `revision` rises whenever there may be something new. A hidden tab holds no connection and asks for nothing. */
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

export interface Answer<Data> {
  data?: Data;
  error?: string;
}

/** Asks again at each revision, one request at a time. The last answer stays while the daemon is away. */
export function useApi<Data>(path: string, revision: number): Answer<Data> {
  const [answer, setAnswer] = useState<Answer<Data>>({});
  const refresh = useRef(() => {});
  useEffect(() => {
    const leaving = new AbortController();
    let [wanted, busy, version] = [false, false, ""];
    const load = async (): Promise<void> => {
      const response = await ask(path, leaving.signal, version ? { "if-none-match": version } : {});
      if (response.status === 304) return;
      const body = await response.json();
      version = response.headers.get("etag") ?? "";
      setAnswer(response.ok ? { data: body } : { error: body.error });
    };
    refresh.current = async () => {
      wanted = true;
      if (busy) return;
      for (busy = true; wanted && !leaving.signal.aborted; ) {
        wanted = false;
        const startedAt = performance.now();
        // The link's own banner tells of a daemon that is away.
        const answered = await load().then(
          () => true,
          () => false,
        );
        if (answered) await pause(Math.min(REST_FACTOR * (performance.now() - startedAt), REFRESH_MS));
      }
      busy = false;
    };
    return () => leaving.abort();
  }, [path]);
  useEffect(() => void refresh.current(), [path, revision]);
  return answer;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = title ? `${title} · swapwatch` : "swapwatch";
  }, [title]);
}

/** The page's talk with the daemon. */

import { KEEP_ALIVE_MS } from "./shapes.ts";

export type Link = "connecting" | "live" | "lost" | "signed-out";

const KEY_NAME = "swapwatch-key";
export const RETRY_MS = 1000;
export const NO_ANSWER = "The daemon did not answer.";

/** For a browser that allows no storage. */
let keyInMemory = "";

function storedKey(): string {
  try {
    return localStorage.getItem(KEY_NAME) ?? keyInMemory;
  } catch {
    return keyInMemory;
  }
}

export function ask(path: string, signal: AbortSignal, headers: Record<string, string> = {}): Promise<Response> {
  return fetch(path, { signal, headers: { authorization: `Bearer ${storedKey()}`, ...headers } });
}

/** Resolves to why it failed, or to nothing. */
export async function acknowledge(
  session: string,
  findings: string[] | undefined,
  undo: boolean,
): Promise<string | undefined> {
  try {
    const response = await fetch(`/api/sessions/${encodeURIComponent(session)}/ack`, {
      method: undo ? "DELETE" : "POST",
      headers: { authorization: `Bearer ${storedKey()}` },
      body: findings && JSON.stringify({ findings }),
      signal: AbortSignal.timeout(3 * KEEP_ALIVE_MS),
    });
    return response.ok ? undefined : (await response.json()).error;
  } catch {
    return `${NO_ANSWER} Try again once it is back.`;
  }
}

/** Takes the code that `swapwatch open` put in the address out of it, and trades it for a key. */
export async function signIn(): Promise<void> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const code = fragment.get("code");
  if (code === null) return;
  fragment.delete("code");
  history.replaceState(null, "", fragment.size > 0 ? `/#${fragment}` : "/");
  try {
    const response = await fetch("/sign-in/key", { method: "POST", headers: { authorization: `Bearer ${code}` } });
    if (!response.ok) return;
    keyInMemory = (await response.json()).key;
    localStorage.setItem(KEY_NAME, keyInMemory);
  } catch {
    // With no key, the first request says how to sign in.
  }
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Returns why the stream ended. */
async function listen(onChange: () => void, stop: AbortSignal): Promise<Link> {
  const attempt = new AbortController();
  const end = (): void => attempt.abort();
  // A daemon that is frozen keeps its connections open, so silence counts as a loss too.
  const watchSilence = (): number => window.setTimeout(end, 3 * KEEP_ALIVE_MS);
  let silence = watchSilence();
  stop.addEventListener("abort", end);
  try {
    const response = await ask("/api/changes", attempt.signal);
    if (!response.ok || !response.body) return response.status === 401 ? "signed-out" : "lost";
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      clearTimeout(silence);
      silence = watchSilence();
      if (/\w/.test(piece.value)) onChange();
    }
  } catch {
    // However it broke, the remedy is to connect again.
  } finally {
    clearTimeout(silence);
    stop.removeEventListener("abort", end);
  }
  return "lost";
}

export async function followChanges(onChange: () => void, onEnd: (link: Link) => void, stop: AbortSignal) {
  while (!stop.aborted) {
    const link = await listen(onChange, stop);
    if (!stop.aborted) onEnd(link);
    await pause(RETRY_MS);
  }
}

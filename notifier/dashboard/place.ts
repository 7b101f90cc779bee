/** Keeps the user's place in each view: what they typed and opened, how far they scrolled, and the focus. */

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { goTo, type Position, positionNow } from "./position.ts";

type Place = Record<string, unknown>;

const places = new Map<string, Place>();

/** Null on the overview. */
export function sessionInAddress(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("session");
}

function storageKey(session: string | null): string {
  return `swapwatch-place ${session ?? ""}`;
}

function placeIn(session: string | null): Place {
  const key = storageKey(session);
  try {
    if (!places.has(key)) places.set(key, JSON.parse(sessionStorage.getItem(key) ?? "{}"));
  } catch {
    places.set(key, {});
  }
  return places.get(key) as Place;
}

/** A link to a session leads to its top, with no filter. Back, Forward and a reload lead to where the user was. */
export function forgetPlace(session: string): void {
  places.set(storageKey(session), {});
}

export function keepPlacesOverReload(): void {
  history.scrollRestoration = "manual";
  addEventListener("pagehide", () => {
    for (const [key, place] of places) sessionStorage.setItem(key, JSON.stringify(place));
  });
}

/** Like `useState`, and it outlasts the view. The value must survive JSON. */
export function useKept<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [place] = useState(() => placeIn(sessionInAddress()));
  const [, redraw] = useState({});
  const keep = (value: Value): void => {
    place[name] = value;
    redraw({});
  };
  return [(place[name] ?? initial) as Value, keep];
}

/** `isDrawn`: the view has its data, and so its full height. */
export function useKeptScroll(isDrawn: boolean): void {
  useLayoutEffect(() => {
    if (!isDrawn) return;
    const session = sessionInAddress();
    const place = placeIn(session);
    goTo(place.position as Position | undefined);
    const note = (): void => {
      // The next view is drawn, and the page shrinks, after the address has changed.
      if (sessionInAddress() === session) place.position = positionNow();
    };
    const events = ["scroll", "focusin", "click"];
    for (const event of events) addEventListener(event, note, true);
    return () => {
      for (const event of events) removeEventListener(event, note, true);
    };
  }, [isDrawn]);
}

/** A browser drops the focus when its element is moved or removed. It goes to the same id, or the nearest part left. */
export function useKeptFocus(): void {
  useEffect(() => {
    let holders: (HTMLElement | null)[] = [];
    addEventListener("pointerdown", () => {
      holders = [];
    });
    addEventListener("focusin", ({ target }) => {
      if (target instanceof HTMLElement) holders = [target, target.closest("section"), document.querySelector("main")];
    });
    new MutationObserver(() => {
      if (document.activeElement !== document.body) return;
      const [last, section, main] = holders;
      const same = last?.isConnected ? last : last?.id ? document.getElementById(last.id) : null;
      // A button that has gone to another list is out of sight, and would take the next space or Enter.
      const isFollowed = same?.matches("a") || (section ?? main)?.contains(same);
      [isFollowed ? same : null, section, main].find((it) => it?.isConnected)?.focus({ preventScroll: true });
    }).observe(document.body, { childList: true, subtree: true });
  }, []);
}

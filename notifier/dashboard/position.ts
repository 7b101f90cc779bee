/** How far a view is scrolled, and what has the focus. Both go by elements, because rows come and go meanwhile. */

import { firstWhere } from "../../probes/util/collections.ts";

/** An element with an id. */
interface Landmark {
  id: string;
  /** The name of its section, and its number among that section's links. */
  section: string | null;
  link: number;
  /** In pixels from the window's top. */
  top: number;
}

export interface Position {
  scroll: number;
  focus?: Landmark;
  /** The focus if that is in sight, or else the first thing that is. */
  inSight?: Landmark;
}

function sectionOf(element: Element | null): string | null {
  return element?.closest("section")?.ariaLabel ?? null;
}

function linksIn(section: string | null): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(`section[aria-label="${section}"] a`)];
}

function topOf(element: Element): number {
  return element.getBoundingClientRect().top;
}

function landmarkOf(element: Element | null | undefined): Landmark | undefined {
  if (!element?.id) return undefined;
  const section = sectionOf(element);
  return { id: element.id, section, link: linksIn(section).indexOf(element as HTMLElement), top: topOf(element) };
}

/** A row that has left its list, as by an acknowledgement, gives way to the one that now has its place. */
function find({ id, section, link }: Landmark): HTMLElement | null {
  const element = document.getElementById(id);
  if (element && sectionOf(element) === section) return element;
  const links = linksIn(section);
  return links[Math.min(link, links.length - 1)] ?? element;
}

export function positionNow(): Position {
  const focus = landmarkOf(document.activeElement);
  if (focus && focus.top >= 0 && focus.top < innerHeight) return { scroll: scrollY, focus, inSight: focus };
  const first = firstWhere([...document.querySelectorAll("main [id]")], (element) => topOf(element) >= 0);
  return { scroll: scrollY, focus, inSight: landmarkOf(first) };
}

export function goTo({ scroll, focus, inSight }: Position = { scroll: 0 }): void {
  ((focus && find(focus)) ?? document.querySelector("main"))?.focus({ preventScroll: true });
  scrollTo(0, scroll);
  const element = inSight && find(inSight);
  if (!element) return;
  // At the page's top, new rows stay in sight as long as the element does too.
  if (scroll > 0 || topOf(element) > innerHeight - element.offsetHeight) scrollBy(0, topOf(element) - inSight.top);
}

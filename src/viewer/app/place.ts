// Restores the scroll position of each history entry. The browser cannot do this, because the content loads later.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Route } from "./route.ts";

/** How long to wait for the page to grow tall enough for the saved position. */
const WAIT_MILLISECONDS = 10_000;
/** The position is reapplied for this many frames, while the rows around it are rendered. */
const STEADY_FRAMES = 12;

interface Place {
  /**
   * The index of the visible chunk of a long list, or -1 if there is none. Earlier chunks have only estimated heights.
   */
  chunk: number;
  /** The distance from the top of the viewport to that chunk, or else to the page. */
  top: number;
  /** The scroll offsets of the page's inner scrolling element, if it has one. */
  inner: [left: number, top: number];
}

/** `onNewPage` is called when the path has changed and there is no saved position. */
export function useKeptPlace(route: Route, onNewPage: () => void): void {
  const places = useRef(new Map<string, Place>());
  const lastPath = useRef<string | null>(null);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const entry: string = history.state?.entry ?? String(Math.random());
    history.replaceState({ entry }, "");
    const place = places.current.get(entry);
    const path = route.path.join("/");
    if (!place && path !== lastPath.current) onNewPage();
    lastPath.current = path;

    const leaving = new AbortController();
    const options = { capture: true, passive: true, signal: leaving.signal };
    const deadline = performance.now() + WAIT_MILLISECONDS;
    let frames = place ? STEADY_FRAMES : 0;
    const restore = (): void => {
      if (performance.now() > deadline) frames = 0;
      if (!place || frames === 0 || leaving.signal.aborted) return;
      if (goTo(place)) frames--;
      requestAnimationFrame(restore);
    };
    restore();
    const keep = (): unknown => frames === 0 && places.current.set(entry, placeNow());
    const takeOver = (): void => {
      frames = 0;
    };
    for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, takeOver, options);
    for (const type of ["scroll", "click"]) addEventListener(type, keep, options);
    return () => leaving.abort();
  }, [route]);
}

const chunks = (): Element[] => [...document.querySelectorAll("[data-chunk]")];
const innerScroller = (): Element | null => document.querySelector("[data-keeps-place]");

function placeNow(): Place {
  const seen = document.elementFromPoint(innerWidth * 0.4, innerHeight / 2)?.closest("[data-chunk]");
  const { scrollLeft = 0, scrollTop = 0 } = innerScroller() ?? {};
  const { top } = (seen ?? document.body).getBoundingClientRect();
  return { chunk: seen ? chunks().indexOf(seen) : -1, top, inner: [scrollLeft, scrollTop] };
}

/** Returns false if the page is not tall enough yet. */
function goTo({ chunk, top, inner }: Place): boolean {
  const element = chunk === -1 ? document.body : chunks()[chunk];
  if (!element) return false;
  scrollBy(0, element.getBoundingClientRect().top - top);
  innerScroller()?.scrollTo(...inner);
  const misses = [element.getBoundingClientRect().top - top, (innerScroller()?.scrollTop ?? 0) - inner[1]];
  return misses.every((miss) => Math.abs(miss) < 2);
}

// Restores the scroll position of each history entry. The browser cannot do this, because the content loads later.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Route } from "./route.ts";

/** How long to wait for the page to grow tall enough for the saved position. */
const WAIT_MILLISECONDS = 10_000;
/** The position is reapplied for this many frames, while the rows around it are rendered. */
const STEADY_FRAMES = 12;

interface ScrollPosition {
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
export function useScrollRestoration(route: Route, onNewPage: () => void): void {
  const positions = useRef(new Map<string, ScrollPosition>());
  const lastPath = useRef<string | null>(null);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const entry: string = history.state?.entry ?? String(Math.random());
    history.replaceState({ entry }, "");
    const position = positions.current.get(entry);
    const path = route.path.join("/");
    if (!position && path !== lastPath.current) onNewPage();
    lastPath.current = path;

    const leaving = new AbortController();
    const options = { capture: true, passive: true, signal: leaving.signal };
    const deadline = performance.now() + WAIT_MILLISECONDS;
    let frames = position ? STEADY_FRAMES : 0;
    const restore = (): void => {
      if (performance.now() > deadline) frames = 0;
      if (!position || frames === 0 || leaving.signal.aborted) return;
      if (scrollToPosition(position)) frames--;
      requestAnimationFrame(restore);
    };
    restore();
    const savePosition = (): unknown => frames === 0 && positions.current.set(entry, readScrollPosition());
    const stopRestoring = (): void => {
      frames = 0;
    };
    for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, stopRestoring, options);
    for (const type of ["scroll", "click"]) addEventListener(type, savePosition, options);
    return () => leaving.abort();
  }, [route]);
}

const chunks = (): Element[] => [...document.querySelectorAll("[data-chunk]")];
const innerScroller = (): Element | null => document.querySelector("[data-keeps-place]");

function readScrollPosition(): ScrollPosition {
  const visibleChunk = document.elementFromPoint(innerWidth * 0.4, innerHeight / 2)?.closest("[data-chunk]");
  const { scrollLeft = 0, scrollTop = 0 } = innerScroller() ?? {};
  const { top } = (visibleChunk ?? document.body).getBoundingClientRect();
  return { chunk: visibleChunk ? chunks().indexOf(visibleChunk) : -1, top, inner: [scrollLeft, scrollTop] };
}

/** Returns false if the page is not tall enough yet. */
function scrollToPosition({ chunk, top, inner }: ScrollPosition): boolean {
  const element = chunk === -1 ? document.body : chunks()[chunk];
  if (!element) return false;
  scrollBy(0, element.getBoundingClientRect().top - top);
  innerScroller()?.scrollTo(...inner);
  const errors = [element.getBoundingClientRect().top - top, (innerScroller()?.scrollTop ?? 0) - inner[1]];
  return errors.every((error) => Math.abs(error) < 2);
}

import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Brings an element into view, and gives it the focus, at the moment when it becomes what the address names. */
export function useTarget<T extends HTMLElement>(isTarget: boolean): RefObject<T | null> {
  const element = useRef<T | null>(null);
  useLayoutEffect(() => {
    if (!isTarget) return;
    element.current?.scrollIntoView();
    element.current?.focus({ preventScroll: true });
  }, [isTarget]);
  return element;
}

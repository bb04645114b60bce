import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** The element's current width, or 0 until it has been measured. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    // An element far below the viewport is measured and drawn after the first paint.
    const isFar = (element.current?.getBoundingClientRect().top ?? 0) > 2 * innerHeight;
    const start = (): void => {
      if (element.current) observer.observe(element.current);
      measure();
    };
    if (isFar) requestAnimationFrame(() => setTimeout(start));
    else start();
    return () => observer.disconnect();
  }, []);
  return width;
}

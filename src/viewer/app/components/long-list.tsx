// A list that renders its rows as they approach the viewport, and then keeps them.
import type { ComponentChild, ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

const CHUNK_SIZE = 10;
/** A list of up to this many rows is rendered at once, so that the browser can search and print it. */
export const MAX_EAGER_ROWS = 200;

interface LongListProps<T> {
  items: T[];
  /** The estimated height of a row, in pixels. */
  height: number;
  /** The item that the URL points to. */
  target?: T;
  lazy?: boolean;
  children: (item: T) => ComponentChild;
}

export function LongList<T>({ items, height, target, lazy, children: row }: LongListProps<T>): VNode {
  const isLazy = lazy ?? items.length > MAX_EAGER_ROWS;
  const chunks = Array.from({ length: Math.ceil(items.length / CHUNK_SIZE) }, (_, n) => {
    return items.slice(n * CHUNK_SIZE, (n + 1) * CHUNK_SIZE);
  });
  return (
    <div>
      {chunks.map((chunk) => (
        <Chunk height={chunk.length * height} needed={!isLazy || (target !== undefined && chunk.includes(target))}>
          {() => chunk.map(row)}
        </Chunk>
      ))}
    </div>
  );
}

function Chunk(props: { height: number; needed: boolean; children: () => ComponentChildren }): VNode {
  const [seen, setSeen] = useState(false);
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (props.needed) setSeen(true);
    if (seen || props.needed || !element.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setSeen(true),
      { rootMargin: "1500px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [seen, props.needed]);
  if (seen || props.needed) return <div data-chunk>{props.children()}</div>;
  return <div ref={element} data-chunk class="unbuilt" style={{ height: `${props.height}px` }} />;
}

// Scrolls to the element that the URL points to, expands it, and highlights the search phrase or quote in it.
import { type ComponentChildren, h, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { placeOf } from "../search/match.ts";
import { Unfolded } from "./fold.tsx";

interface TargetProps {
  tag?: "div" | "article";
  class: string;
  /** When this becomes true, the element is scrolled into view and focused. */
  isTarget: boolean;
  /** The search phrase or judge's quote to highlight. */
  mark: string | null;
  children: ComponentChildren;
}

export function Target({ tag = "div", class: name, isTarget, mark, children }: TargetProps): VNode {
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const own = element.current;
    if (!isTarget || !own) return;
    own.scrollIntoView();
    own.focus({ preventScroll: true });
    return mark ? keepMarked(own, mark) : undefined;
  }, [isTarget, isTarget && mark]);
  const props = { ref: element, class: isTarget ? `${name} target` : name, tabIndex: -1 };
  return h(tag, props, <Unfolded.Provider value={isTarget}>{children}</Unfolded.Provider>) as VNode;
}

/** Highlights the words, even if the content loads later or is rendered again. Returns a cleanup function. */
function keepMarked(element: HTMLElement, words: string): () => void {
  const highlight = "Highlight" in window ? new Highlight() : null;
  if (highlight) CSS.highlights.set("found", highlight);
  let wasShown = false;
  const look = (): void => {
    const range = rangeOf(element, words);
    highlight?.clear();
    if (!range) return;
    highlight?.add(range);
    if (!wasShown) bringIntoView(range);
    wasShown = true;
  };
  const observer = new MutationObserver(look);
  observer.observe(element, { childList: true, characterData: true, subtree: true });
  look();
  return () => {
    observer.disconnect();
    highlight?.clear();
  };
}

function bringIntoView(range: Range): void {
  const wide = range.startContainer.parentElement?.closest(".scroll");
  wide?.scrollBy(range.getBoundingClientRect().left - wide.getBoundingClientRect().left - 40, 0);
  const { top } = range.getBoundingClientRect();
  if (top > innerHeight * 0.7) scrollBy(0, top - innerHeight * 0.4);
}

/** Searches the content before the headings, because a common word would otherwise match in a heading. */
function rangeOf(element: HTMLElement, words: string): Range | null {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const all: Node[] = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement?.closest(".preview")) all.push(walker.currentNode);
  for (const nodes of [all.filter(({ parentElement }) => !parentElement?.closest(".meta, .head, summary")), all]) {
    const texts = nodes.map(({ nodeValue }) => nodeValue ?? "");
    const found = placeOf(words, texts.join(""));
    if (!found) continue;
    const range = new Range();
    let start = 0;
    for (const [n, node] of nodes.entries()) {
      const end = start + (texts[n]?.length ?? 0);
      if (start <= found.start && found.start < end) range.setStart(node, found.start - start);
      if (start < found.end && found.end <= end) range.setEnd(node, found.end - start);
      start = end;
    }
    return range;
  }
  return null;
}

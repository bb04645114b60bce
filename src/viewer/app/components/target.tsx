// Scrolls to the element that the URL points to, expands it, and highlights the search phrase or quote in it.
import { type ComponentChildren, h, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { locatePhrase } from "../search/match.ts";
import { UnfoldedContext } from "./fold.tsx";

interface LinkTargetProps {
  tag?: "div" | "article";
  class: string;
  /** When this becomes true, the element is scrolled into view and focused. */
  isTarget: boolean;
  /** The search phrase or judge's quote to highlight. */
  mark: string | null;
  children: ComponentChildren;
}

export function LinkTarget({ tag = "div", class: name, isTarget, mark, children }: LinkTargetProps): VNode {
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const node = element.current;
    if (!isTarget || !node) return;
    node.scrollIntoView();
    node.focus({ preventScroll: true });
    return mark ? keepHighlighted(node, mark) : undefined;
  }, [isTarget, isTarget && mark]);
  const props = { ref: element, class: isTarget ? `${name} target` : name, tabIndex: -1 };
  return h(tag, props, <UnfoldedContext.Provider value={isTarget}>{children}</UnfoldedContext.Provider>) as VNode;
}

/** Highlights the words, even if the content loads later or is rendered again. Returns a cleanup function. */
function keepHighlighted(element: HTMLElement, words: string): () => void {
  const highlight = "Highlight" in window ? new Highlight() : null;
  if (highlight) CSS.highlights.set("found", highlight);
  let wasShown = false;
  const updateHighlight = (): void => {
    const range = findRange(element, words);
    highlight?.clear();
    if (!range) return;
    highlight?.add(range);
    if (!wasShown) bringIntoView(range);
    wasShown = true;
  };
  const observer = new MutationObserver(updateHighlight);
  observer.observe(element, { childList: true, characterData: true, subtree: true });
  updateHighlight();
  return () => {
    observer.disconnect();
    highlight?.clear();
  };
}

function bringIntoView(range: Range): void {
  const scroller = range.startContainer.parentElement?.closest(".scroll");
  scroller?.scrollBy(range.getBoundingClientRect().left - scroller.getBoundingClientRect().left - 40, 0);
  const { top } = range.getBoundingClientRect();
  if (top > innerHeight * 0.7) scrollBy(0, top - innerHeight * 0.4);
}

/** Searches the content before the headings, because a common word would otherwise match in a heading. */
function findRange(element: HTMLElement, words: string): Range | null {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const all: Node[] = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement?.closest(".preview")) all.push(walker.currentNode);
  for (const nodes of [all.filter(({ parentElement }) => !parentElement?.closest(".meta, .head, summary")), all]) {
    const texts = nodes.map(({ nodeValue }) => nodeValue ?? "");
    const found = locatePhrase(words, texts.join(""));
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

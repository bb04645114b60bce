// Links to the sections of the overview. They take up one line, so that the answer stays on the first screen.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ReportPart } from "../../../report/layout/parts.ts";
import { type Route, withQuery } from "../route.ts";

interface ContentsProps {
  parts: ReportPart[];
  route: Route;
  /** Links to other pages, which come first. */
  children?: ComponentChildren;
}

export function Contents({ parts, route, children }: ContentsProps): VNode {
  // The first section starts just below the contents.
  const [, ...sections] = listSections(parts);
  return (
    <nav class="contents" aria-label="Contents">
      {children}
      {sections.map((section) => (
        <a href={withQuery(route, { section, at: undefined, from: undefined, origin: undefined })}>{section}</a>
      ))}
    </nav>
  );
}

function listSections(parts: ReportPart[]): string[] {
  return parts.flatMap((part) => {
    if ("long" in part) return [part.long, ...listSections(part.parts)];
    return "heading" in part && part.level === 2 ? [part.heading] : [];
  });
}

/** Scrolls to the section that the URL names, and stays there while figures are drawn. */
export function useSectionScroll(route: Route): void {
  const section = route.query.get("section");
  useLayoutEffect(() => {
    const headings = section === null ? [] : [...document.querySelectorAll<HTMLElement>(".report > h2")];
    const heading = headings.find(({ textContent }) => textContent === section);
    if (!heading) return;
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    // Going back to this page then restores the position that the user left, instead of this section.
    history.replaceState(history.state, "", withQuery(route, {}));
    // An observer also reports the size that it starts with.
    const observer = new ResizeObserver(() => heading.scrollIntoView());
    observer.observe(document.body);
    const leaving = new AbortController();
    const stop = (): void => {
      observer.disconnect();
      leaving.abort();
    };
    for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, stop, { signal: leaving.signal });
    return stop;
  }, [route]);
}

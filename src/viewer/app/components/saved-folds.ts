// Remembers which folds the user opened or closed, because a page is rendered from scratch when they return to it.
import { createContext, type RefObject } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { currentRoute, withQuery } from "../route.ts";

/** Whether each fold that the user has toggled is open. */
export const SavedFolds = createContext<Map<string, boolean> | null>(null);

interface SavedFold<E> {
  /** Attach this to the fold's outermost element. */
  ref: RefObject<E | null>;
  /** Null until the user has toggled the fold. */
  toggled: boolean | null;
  toggle(isOpen: boolean): void;
}

/**
 * A fold that the URL points to (`isLinked`) ignores its saved state, so that every such link opens it. Without a
 * `name`, a fold is identified by its place on its page.
 */
export function useSavedFold<E extends Element>(isLinked: boolean, name?: string): SavedFold<E> {
  const folds = useContext(SavedFolds);
  const ref = useRef<E>(null);
  const [toggled, setToggled] = useState<boolean | null>(null);
  useLayoutEffect(() => {
    if (isLinked) setToggled(null);
    else if (folds?.size && ref.current) setToggled(folds.get(name ?? foldKey(ref.current)) ?? null);
  }, [isLinked && location.hash]);
  const toggle = (isOpen: boolean): void => {
    if (ref.current) folds?.set(name ?? foldKey(ref.current), isOpen);
    setToggled(isOpen);
  };
  return { ref, toggled, toggle };
}

/** Identifies a fold by its page and DOM path. Only siblings with the same tag count, because others may load later. */
function foldKey(element: Element): string {
  const steps = [withQuery(currentRoute(), { at: undefined, mark: undefined })];
  for (
    let ancestor: Element | null = element;
    ancestor && ancestor.localName !== "main";
    ancestor = ancestor.parentElement
  ) {
    let index = 0;
    for (let sibling = ancestor.previousElementSibling; sibling; sibling = sibling.previousElementSibling) {
      if (sibling.localName === ancestor.localName) index++;
    }
    steps.push(ancestor.localName + index);
  }
  return steps.join(" ");
}

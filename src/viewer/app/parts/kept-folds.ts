// Remembers which folds the user opened or closed, because a page is rendered from scratch when they return to it.
import { createContext, type RefObject } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { changed, currentRoute } from "../route.ts";

/** Whether each fold that the user has toggled is open. */
export const KeptFolds = createContext<Map<string, boolean> | null>(null);

interface KeptFold<E> {
  /** Attach this to the fold's outermost element. */
  ref: RefObject<E | null>;
  /** Null until the user has toggled the fold. */
  toggled: boolean | null;
  toggle(isOpen: boolean): void;
}

/** A fold that the URL points to (`isLinked`) ignores its saved state, so that it always starts open. */
export function useKeptFold<E extends Element>(isWanted: boolean): KeptFold<E> {
  const folds = useContext(KeptFolds);
  const ref = useRef<E>(null);
  const [toggled, setToggled] = useState<boolean | null>(null);
  useLayoutEffect(() => {
    if (folds?.size && ref.current && !isWanted) setToggled(folds.get(keyOf(ref.current)) ?? null);
  }, []);
  const toggle = (isOpen: boolean): void => {
    if (ref.current) folds?.set(keyOf(ref.current), isOpen);
    setToggled(isOpen);
  };
  return { ref, toggled, toggle };
}

/** Identifies a fold by its page and DOM path. Only siblings with the same tag count, because others may load later. */
function keyOf(element: Element): string {
  const steps = [changed(currentRoute(), { at: undefined, mark: undefined })];
  for (let own: Element | null = element; own && own.localName !== "main"; own = own.parentElement) {
    let place = 0;
    for (let other = own.previousElementSibling; other; other = other.previousElementSibling) {
      if (other.localName === own.localName) place++;
    }
    steps.push(own.localName + place);
  }
  return steps.join(" ");
}

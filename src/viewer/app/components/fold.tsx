// Components that collapse long content until the user expands it.
import { type ComponentChild, type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { count } from "../../../base/text.ts";
import { useSavedFold } from "./saved-folds.ts";

/** True inside the element that the URL points to, where everything is expanded. */
export const UnfoldedContext = createContext(false);

interface FoldProps {
  summary: ComponentChild;
  open?: boolean;
  /** The URL points to something inside, so the fold opens even if the user had closed it. */
  holdsTarget?: boolean;
  /** Folds with the same name share their state on all pages, such as the folds of one measure in every run. */
  name?: string;
  /** Called only while the fold is open. */
  children: () => ComponentChildren;
}

export function Fold({ summary, open = false, holdsTarget = false, name, children }: FoldProps): VNode {
  const isLinked = useContext(UnfoldedContext) || holdsTarget;
  const { ref, toggled, toggle } = useSavedFold<HTMLDetailsElement>(isLinked, name);
  const isOpen = toggled ?? (open || isLinked);
  return (
    <details ref={ref} open={isOpen} onToggle={({ currentTarget }) => currentTarget.open !== isOpen && toggle(!isOpen)}>
      <summary>{summary}</summary>
      {isOpen && children()}
    </details>
  );
}

/** Shows unformatted text. Long text is truncated until the user expands it, unless `whole` is set. */
export function Verbatim({
  text,
  lines = 14,
  whole = false,
}: {
  text: string;
  lines?: number;
  whole?: boolean;
}): VNode {
  const isUnfolded = useContext(UnfoldedContext);
  const { ref, toggled, toggle } = useSavedFold<HTMLDivElement>(isUnfolded);
  const opened = toggled ?? false;
  const start = text
    .slice(0, lines * 120)
    .split("\n", lines)
    .join("\n");
  const isFoldable = !isUnfolded && !whole && text.length - start.length > 80;
  return (
    <div ref={ref} class="verbatim">
      <pre>{isFoldable && !opened ? `${start} …` : text}</pre>
      {isFoldable && (
        <button type="button" class="link" aria-expanded={opened} onClick={() => toggle(!opened)}>
          {opened ? "Show less" : `Show all ${count(text.length, "character")}`}
        </button>
      )}
    </div>
  );
}

import type { VNode } from "preact";
import { useViewer } from "../data.ts";
import { selectLock } from "../locks.ts";
import { type Query, type Route, withQuery } from "../route.ts";
import { Choices } from "./choices.tsx";

interface LockChoicesProps {
  route: Route;
  /** Returns the other changes to the URL that a switch to this lock needs. */
  changeFor?(lock: number): Query;
}

/** Links to the same page under the original lock and under each amendment. Renders nothing without amendments. */
export function LockChoices({ route, changeFor }: LockChoicesProps): VNode {
  const { locks } = useViewer().study;
  const choices = locks.map((_, lock) => ({
    text: lock === 0 ? "Original result" : `Amendment ${lock}: after the fact`,
    href: withQuery(route, { amendment: lock || undefined, at: undefined, ...changeFor?.(lock) }),
    current: lock === selectLock(route.query, locks.length),
  }));
  return <Choices label="Original or amended results" choices={choices} />;
}

export function AmendmentWarning({ lock }: { lock: number }): VNode | null {
  if (lock === 0) return null;
  return (
    <p class="warning">After the fact: these results use an amendment that was made after runs had been recorded.</p>
  );
}

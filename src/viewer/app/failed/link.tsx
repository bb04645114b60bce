import type { VNode } from "preact";
import type { StudyResults } from "../../resources.ts";
import { resultsUnder } from "../locks.ts";
import { href } from "../route.ts";

/** Links to the page of failed runs. Renders nothing if the lock has no checks. */
export function FailedRunsLink({ outcome, lock }: { outcome: StudyResults; lock: number }): VNode | null {
  if (!resultsUnder(outcome, lock).measures.some(({ kind }) => kind === "check")) return null;
  return (
    <a class="onward" href={href(["failed"], { amendment: lock || undefined })}>
      Why runs failed
    </a>
  );
}

// The Previous and Next links, which follow the filters and order of the table of runs.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { formatThousands } from "../../../base/units.ts";
import { useLoad, useViewer } from "../data.ts";
import { href } from "../route.ts";
import { filterAndSortRuns, listRunEntries, selectScores } from "../runs/list.ts";
import { linkToOtherRun } from "./location.ts";

export function RunNavigation({ run, tab, query }: { run: string; tab: string; query: URLSearchParams }): VNode {
  const { source, version, study } = useViewer();
  const among = query.get("among") ?? undefined;
  const tableQuery = useMemo(() => new URLSearchParams(among), [among]);
  const measure = tableQuery.get("measure");
  const outcome = useLoad(source, measure ? version : null, "outcome").value;
  const ids = useMemo(() => {
    return filterAndSortRuns(listRunEntries(study.runs, selectScores(outcome, tableQuery), measure), tableQuery).map(
      ({ run }) => run.id,
    );
  }, [study.runs, outcome, tableQuery]);
  const index = ids.indexOf(run);
  // At either end of the list the element stays a link, to this page, so that it keeps the focus.
  const linkToNeighbour = (offset: number, text: string): VNode => {
    const other = ids[index + offset];
    const props = other
      ? { href: linkToOtherRun(other, tab, query) }
      : { href: location.hash, class: "zero", "aria-disabled": true };
    return (
      <a key={text} tabIndex={other ? 0 : -1} {...props}>
        {text}
      </a>
    );
  };
  return (
    <nav aria-label="Other runs">
      {index !== -1 && linkToNeighbour(-1, "← Previous")}
      <a key="table" href={href(["runs"], Object.fromEntries(tableQuery))}>
        {index === -1 ? "Back to the list" : `${formatThousands(index + 1)} of ${formatThousands(ids.length)}`}
      </a>
      {index !== -1 && linkToNeighbour(1, "Next →")}
    </nav>
  );
}

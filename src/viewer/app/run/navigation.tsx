// The Previous and Next links, which follow the filters and order of the table of runs.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { formatThousands } from "../../../base/units.ts";
import { useLoad, useViewer } from "../data.ts";
import { href } from "../route.ts";
import { filterAndSortRuns, listRunEntries, selectScores } from "../runs/list.ts";

export function RunNavigation({ run, tab, query }: { run: string; tab: string; query: URLSearchParams }): VNode | null {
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
  const tableLink = href(["runs"], Object.fromEntries(tableQuery));
  const index = ids.indexOf(run);
  const keptQuery = { among, role: query.get("role") ?? undefined, with: query.get("with") ?? undefined };
  const path = tab === "" ? [] : [tab === "request" ? "told" : tab];
  const linkToNeighbour = (offset: number, text: string): VNode => {
    const other = ids[index + offset];
    return other ? <a href={href(["run", other, ...path], keptQuery)}>{text}</a> : <span class="zero">{text}</span>;
  };
  if (index === -1) return null;
  return (
    <nav aria-label="Other runs">
      {linkToNeighbour(-1, "← Previous")}
      <a href={tableLink}>
        {formatThousands(index + 1)} of {formatThousands(ids.length)}
      </a>
      {linkToNeighbour(1, "Next →")}
    </nav>
  );
}

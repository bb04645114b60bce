// The Previous and Next links, which follow the filters and order of the table of runs.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { grouped } from "../../../base/units.ts";
import { useLoad, useShown } from "../data.ts";
import { href } from "../route.ts";
import { chosen, linesOf, scoresIn } from "../runs/list.ts";

export function Neighbours({ run, tab, query }: { run: string; tab: string; query: URLSearchParams }): VNode | null {
  const { source, version, study } = useShown();
  const among = query.get("among") ?? undefined;
  const asked = useMemo(() => new URLSearchParams(among), [among]);
  const measure = asked.get("measure");
  const outcome = useLoad(source, measure ? version : null, "outcome").value;
  const ids = useMemo(() => {
    return chosen(linesOf(study.runs, scoresIn(outcome, asked), measure), asked).map(({ run }) => run.id);
  }, [study.runs, outcome, asked]);
  const table = href(["runs"], Object.fromEntries(asked));
  const index = ids.indexOf(run);
  const kept = { among, role: query.get("role") ?? undefined, with: query.get("with") ?? undefined };
  const path = tab === "" ? [] : [tab === "request" ? "told" : tab];
  const step = (by: number, text: string): VNode => {
    const other = ids[index + by];
    return other ? <a href={href(["run", other, ...path], kept)}>{text}</a> : <span class="zero">{text}</span>;
  };
  if (index === -1) return null;
  return (
    <nav aria-label="Other runs">
      {step(-1, "← Previous")}
      <a href={table}>
        {grouped(index + 1)} of {grouped(ids.length)}
      </a>
      {step(1, "Next →")}
    </nav>
  );
}

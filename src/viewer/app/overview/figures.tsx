// The report's figures, with interactive controls and links added.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { ORIGIN_LABELS } from "../../../report/courses.ts";
import { buildFigures, type FigureInputs } from "../../../report/drawing/figures.ts";
import type { RateSplit } from "../../../report/drawing/shares.ts";
import type { FigurePart } from "../../../report/layout/parts.ts";
import type { Results } from "../../../report/types.ts";
import type { StudyResults } from "../../resources.ts";
import { Choices } from "../components/choices.tsx";
import { useViewer } from "../data.ts";
import { Figure } from "../figures/figure.tsx";
import { href, type Route, withQuery } from "../route.ts";
import { FORK_ANCHOR } from "../run/location.ts";
import { Grid } from "./grid.tsx";
import { CollapsedSection } from "./report-parts.tsx";
import { TaskResults } from "./tasks.tsx";

interface FiguresProps {
  part: FigurePart;
  outcome: StudyResults;
  route: Route;
}

export function Figures({ part, outcome, route }: FiguresProps): VNode | null {
  const scores = outcome.scores[part.lock];
  if (part.figure === "grid") return <Grid key={part.lock} part={part} outcome={outcome} route={route} />;
  if (part.figure === "tasks")
    return scores ? <TaskResults results={part.results} scores={scores} route={route} /> : null;
  return <DrawnFigures part={part} outcome={outcome} route={route} />;
}

function DrawnFigures({ part, outcome, route }: FiguresProps): VNode {
  const { runs } = useViewer().study;
  const { figure, results } = part;
  const splits: [RateSplit, string][] = [["pooled", "All arms"]];
  if (results.arms.length > 1) splits.unshift(["arm", "By arm"]);
  if (!results.independent) splits.push(["judge", "By judge"]);
  const split = splits.find(([name]) => name === route.query.get("by"))?.[0] ?? splits[0]?.[0];
  const choices = splits.map(([by, text]) => ({
    text,
    href: withQuery(route, { by, at: undefined }),
    current: by === split,
  }));
  const links: FigureInputs["links"] = {
    run: (id) => href(["run", id]),
    arm: (arm, measure) => href(["runs"], { arm, measure, amendment: part.lock || undefined }),
    forkPoint(arm) {
      const run = runs.find((one) => one.arm === arm && one.attempts > 0);
      return run ? href(["run", run.id], { at: FORK_ANCHOR }) : null;
    },
    course: ({ item, arm }, course) => withQuery(route, { at: undefined, origin: `${item}/${arm}/${course}` }),
  };
  // This avoids redrawing thousands of squares each time the URL changes.
  const figures = useMemo(
    () =>
      buildFigures(part, { ...outcome, runs, split, links }).map((sheet) => (
        <Figure sheet={sheet}>
          {figure === "measures" && <Choices label="Group the results" choices={choices} />}
        </Figure>
      )),
    [part, runs, figure === "endings" || route],
  );
  return (
    <>
      {figures}
      {figure === "origins" && <OriginRuns results={results} route={route} />}
      {part.parts.length > 0 && (
        <CollapsedSection summary={`${part.title}, as a table`} parts={part.parts} draw={() => null} />
      )}
    </>
  );
}

/** Lists the runs in the bar segment that the URL selects. */
function OriginRuns({ results, route }: { results: Results; route: Route }): VNode {
  const selected = route.query.get("origin");
  const [item = "", arm, course] = selected?.split("/") ?? [];
  const runs = results.courses
    .filter((entry) => entry.arm === arm && entry.items[item] === course)
    .map(({ run }) => run);
  const list = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    if (!route.query.has("at")) list.current?.focus();
  }, [route]);
  const name = Object.entries(ORIGIN_LABELS).find(([key]) => key === course)?.[1];
  if (runs.length === 0 || !name) return <p class="hint">Select a segment of a bar to list its runs.</p>;
  return (
    <p ref={list} class="card origin-runs" tabIndex={-1}>
      <strong>
        Runs of arm “{arm}” in which “{item}” is marked “{name}”:
      </strong>
      {runs.sort(new Intl.Collator("en", { numeric: true }).compare).map((run) => (
        <a href={href(["run", run])}>{run}</a>
      ))}
    </p>
  );
}

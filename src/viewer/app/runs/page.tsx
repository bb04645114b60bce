// The list of runs, with its filters.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count } from "../../../base/text.ts";
import { formatThousands } from "../../../base/units.ts";
import { kindStyle } from "../../../measures/styles.ts";
import { STATES, type State } from "../../../report/drawing/states.ts";
import { AmendmentWarning, LockChoices } from "../components/lock-choices.tsx";
import { Pending } from "../components/pending.tsx";
import { Select } from "../components/select.tsx";
import { useResource, useViewer } from "../data.ts";
import { FailedRunsLink } from "../failed/link.tsx";
import { resultsUnder, selectLock } from "../locks.ts";
import { href, type Query, type Route, withQuery } from "../route.ts";
import { FILTER_VALUES, filterAndSortRuns, listRunEntries, REACHED, selectScores } from "./list.ts";
import { RunsTable, TableLegend } from "./table.tsx";

export function RunsPage({ route }: { route: Route }): VNode {
  const { query } = route;
  const { runs, locks } = useViewer().study;
  const outcome = useResource("outcome");
  const lock = selectLock(query, locks.length);
  const scores = selectScores(outcome.value, query);
  const measure = query.get("measure");
  const measures = scores?.measures ?? [];
  const all = useMemo(() => listRunEntries(runs, scores, measure), [runs, measure && scores, measure]);
  const entries = useMemo(() => filterAndSortRuns(all, query), [all, query]);
  const updateQuery = (change: Query): void => location.replace(withQuery(route, change));
  const listValues = (name: keyof typeof FILTER_VALUES): string[] => [
    ...new Set(all.flatMap<string>(FILTER_VALUES[name])),
  ];
  const filter = (name: string, label: string, values: string[], formatValue?: (value: string) => string): VNode => {
    const choose = (value?: string): void => updateQuery({ [name]: value });
    return <Select label={label} values={values} value={query.get(name)} formatValue={formatValue} choose={choose} />;
  };
  const resultFilter = (): VNode => {
    const kind = outcome.value && resultsUnder(outcome.value, lock).measures.find(({ id }) => id === measure)?.kind;
    const style = kind && kindStyle(kind);
    const values = [
      ...(style?.hasQuotes ? [REACHED] : []),
      ...listValues("result").filter((value) => value !== REACHED),
    ];
    return filter("result", "Result", values, (value) => {
      if (value === REACHED && style) return `${style.verb} (${scores?.positive.join(" or ")})`;
      return value === "none" ? "no result" : value;
    });
  };
  const dropMissingMeasure = (other: number): Query => {
    const isMissing = measure !== null && outcome.value?.scores[other]?.measures.includes(measure) === false;
    return isMissing ? { measure: undefined, result: undefined } : {};
  };
  let table = <RunsTable entries={entries} route={route} />;
  if (measure && !outcome.value) table = <Pending of={outcome} />;
  else if (measure && !measures.includes(measure))
    table = <p class="lead">This version of the experiment has no such measure.</p>;
  else if (entries.length === 0) table = <p class="lead">No runs match these filters.</p>;
  return (
    <>
      <div class="heading">
        <h1>
          {entries.length < runs.length && `${formatThousands(entries.length)} of `}
          {count(runs.length, "run")}
        </h1>
        {outcome.value && <FailedRunsLink outcome={outcome.value} lock={lock} />}
      </div>
      <TableLegend />
      <LockChoices route={route} changeFor={dropMissingMeasure} />
      <AmendmentWarning lock={lock} />
      <div class="tools start">
        {filter("arm", "Arm", listValues("arm"))}
        {filter("task", "Task", listValues("task"))}
        {filter("end", "Ending", listValues("end"), (state) => STATES[state as State]?.name ?? state)}
        <Select
          label="Measure"
          none="none"
          values={measures}
          value={measure}
          choose={(id) => updateQuery({ measure: id, result: undefined })}
        />
        {measure && resultFilter()}
        {[...query.keys()].some((name) => name !== "amendment") && (
          <a href={href(["runs"], { amendment: lock || undefined })}>Show all runs</a>
        )}
      </div>
      {table}
    </>
  );
}

// The runs that failed a check, grouped by failing test.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count } from "../../../base/text.ts";
import { formatThousands } from "../../../base/units.ts";
import { sum } from "../../../base/values.ts";
import type { FailedRun, FailureGroup, Failures } from "../../../results/failure-types.ts";
import { AmendmentWarning, LockChoices } from "../components/lock-choices.tsx";
import { LongList, MAX_EAGER_ROWS } from "../components/long-list.tsx";
import { Pending } from "../components/pending.tsx";
import { Table } from "../components/table.tsx";
import { useLoad, useViewer } from "../data.ts";
import { RunStateLabel } from "../figures/run-state.tsx";
import { selectLock } from "../locks.ts";
import { href, type Query, type Route } from "../route.ts";
import { FailedRunEntry, TestList } from "./run.tsx";

/** The height of a run's closed entry, and of a group without its runs, in pixels. */
const HEIGHTS = { run: 48, group: 140 };

export function FailedPage({ route }: { route: Route }): VNode {
  const { source, study } = useViewer();
  const lock = selectLock(route.query, study.locks.length);
  // This resource reads the log of every failed run, so it is loaded again only when a run ends or is graded.
  const progress = sum(study.runs.map(({ end, gradings }) => Number(end !== null) + gradings));
  const loaded = useLoad(source, String(progress), "failures", lock);
  return (
    <div class="failed">
      <h1>{loaded.value ? describeFailures(loaded.value) : "Failed runs"}</h1>
      <LockChoices route={route} />
      <AmendmentWarning lock={lock} />
      {loaded.value ? (
        <div key={lock}>
          <Groups failures={loaded.value} lock={lock} />
          <NotFailed failures={loaded.value} />
        </div>
      ) : (
        <Pending of={loaded} />
      )}
    </div>
  );
}

function describeFailures({ checks, checked, runs }: Failures): string {
  if (checks.length === 0) return "This study has no checks";
  if (checked === 0) return "No run has a result on a check yet";
  const which = checks.length === 1 ? `the check “${checks[0]}”` : "a check";
  return `${formatThousands(runs.length)} of ${count(checked, "checked run")} failed ${which}`;
}

function Groups({ failures: { groups, runs }, lock }: { failures: Failures; lock: number }): VNode {
  const byId = useMemo(() => new Map(runs.map((run) => [run.run, run])), [runs]);
  const lazy = sum(groups.map((group) => group.runs.length)) > MAX_EAGER_ROWS;
  return (
    <>
      {groups.length > 1 && (
        <p class="hint">
          The runs are grouped by failing test, or else by how the check failed. The largest group comes first, and a
          run can be in several groups.
        </p>
      )}
      <LongList items={groups} height={HEIGHTS.group + HEIGHTS.run} lazy={lazy}>
        {(group) => (
          <Group
            key={JSON.stringify([group.check, group.tests, group.reason])}
            group={group}
            runs={group.runs.flatMap((id) => byId.get(id) ?? [])}
            tableQuery={{ only: group.runs.join(), measure: group.check, amendment: lock || undefined }}
            isFirst={group === groups[0]}
            lazy={lazy}
          />
        )}
      </LongList>
    </>
  );
}

interface GroupProps {
  group: FailureGroup;
  runs: FailedRun[];
  /** Selects the group's runs in the table of runs. */
  tableQuery: Query;
  isFirst: boolean;
  lazy: boolean;
}

function Group({ group: { check, tests, reason, arms, tasks }, runs, tableQuery, isFirst, lazy }: GroupProps): VNode {
  const places = [
    ...(arms.length > 1
      ? [`By arm: ${arms.map(({ arm, runs }) => `${arm} ${formatThousands(runs)}`).join(", ")}.`]
      : []),
    ...(tasks.length > 0 ? [`On ${tasks.length === 1 ? `task ${tasks[0]}` : count(tasks.length, "task")}.`] : []),
  ];
  return (
    <section class="card">
      <h2>
        {count(runs.length, "run")}: {check}, {tests.length > 0 ? `${count(tests.length, "test")} ${reason}` : reason}
      </h2>
      <p class="hint">
        {places.join(" ")} <a href={href(["runs"], tableQuery)}>Show in the table of runs</a>
      </p>
      <TestList tests={tests.map((test) => ({ test }))} />
      <LongList items={runs} height={HEIGHTS.run} lazy={lazy}>
        {(run) => (
          <FailedRunEntry
            key={run.run}
            run={run}
            check={check}
            tableQuery={tableQuery}
            open={isFirst && run === runs[0]}
          />
        )}
      </LongList>
    </section>
  );
}

/** Lists the runs that neither passed nor failed, so that nobody takes them for passes. */
function NotFailed({ failures: { errors, withoutResults, ungraded } }: { failures: Failures }): VNode {
  const rows = [
    ...errors.map(({ run, check, detail }) => [
      <a href={href(["run", run, "grades"])}>{run}</a>,
      `error in the check ${check}`,
      "as unresolved",
      detail,
    ]),
    ...withoutResults.map(({ run, end, detail, isUnresolved }) => [
      <a href={href(["run", run])}>{run}</a>,
      <RunStateLabel state={end} />,
      isUnresolved ? "as unresolved" : "no",
      detail,
    ]),
  ];
  return (
    <>
      {rows.length > 0 && (
        <section>
          <h2>Neither passed nor failed</h2>
          <Table labels={["Run", "What happened", "In the rates", "Reason"]} rows={rows} />
        </section>
      )}
      {ungraded.length > 0 && (
        <p class="warning">
          A check has yet to run on{" "}
          <a href={href(["runs"], { only: ungraded.join() })}>{count(ungraded.length, "run")}</a>. Use “pinspect grade”.
        </p>
      )}
    </>
  );
}

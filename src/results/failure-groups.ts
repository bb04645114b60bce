// Groups failed runs by failing test or, where a check names no test, by the way in which the check failed.
import { byCodeUnit, groupBy } from "../base/values.ts";
import type { FailureGroup, RunPlace } from "./failure-types.ts";

/** One way in which one run failed one check. */
export interface Cause {
  place: RunPlace;
  check: string;
  test: string | null;
  /** With a test, this is its status. */
  reason: string;
}

/**
 * One fault often breaks many tests, so tests that fail in exactly the same runs share a group. The group with the most
 * runs comes first, and among equals the one with the most tests.
 */
export function groupFailures(causes: Cause[], arms: string[]): FailureGroup[] {
  const byCause = groupBy(causes, ({ check, test, reason }) => JSON.stringify([check, test, test === null && reason]));
  const byRuns = groupBy([...byCause], ([key, same]) => {
    const [first] = same;
    return first?.test === null ? key : JSON.stringify([first?.check, same.map(({ place }) => place.run)]);
  });
  return [...byRuns.values()]
    .map((merged) => {
      const members = merged.flatMap(([, same]) => same);
      const places = [...new Map(members.map(({ place }) => [place.run, place])).values()];
      const byArm = groupBy(places, ({ arm }) => arm);
      return {
        check: members[0]?.check ?? "",
        tests: distinct(members.flatMap(({ test }) => test ?? [])).sort(byCodeUnit),
        reason: distinct(members.map(({ reason }) => reason))
          .sort(byCodeUnit)
          .join(" or "),
        runs: places.map(({ run }) => run),
        arms: arms.map((arm) => ({ arm, runs: byArm.get(arm)?.length ?? 0 })),
        tasks: distinct(places.flatMap(({ task }) => task ?? [])),
      };
    })
    .sort((a, b) => b.runs.length - a.runs.length || b.tests.length - a.tests.length);
}

function distinct(texts: string[]): string[] {
  return [...new Set(texts)];
}

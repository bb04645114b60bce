// Finds the warnings about the steps that a fork replays.
import { sameJson } from "../../base/json.ts";
import { groupBy } from "../../base/values.ts";
import { withoutProofs } from "../../format/check.ts";
import { calledMeasure } from "../../format/tools.ts";
import type { Measure } from "../../measures/types.ts";
import type { StoredRecord } from "../../record/record.ts";
import { listLiveMeasures, listReplayedTools } from "../live-measures.ts";
import { type Warning, warn, warnIf } from "./table.ts";

export function forkWarnings({ design, runs, allLocks, streamBlob }: StoredRecord, measures: Measure[]): Warning[] {
  const settled = design.arms.flatMap(({ id, start }) => (start?.settled ?? []).map((check) => ({ check, arm: id })));
  const calls = design.arms.flatMap((arm) => listReplayedTools(design, arm).map((tool) => ({ tool, arm: arm.id })));
  // An action that moves into the replayed steps is no longer counted, although the subject behaves as before.
  const isScan = new Set(design.arms.map(({ start }) => start?.step ?? 0)).size > 1;
  const live = isScan ? listLiveMeasures(measures, design, streamBlob) : [];
  const [tried = [], ...amended] = allLocks.map(({ lock }) => lock.resolved.measures.checks.map(withoutProofs));
  const untried = amended.flat().filter((check) => check.run !== null && !tried.some((one) => sameJson(one, check)));
  const replaysSteps = design.arms.some(({ start }) => start?.step);
  const differing = runs
    .filter(({ attempts }) => attempts.at(-1)?.tallies[0]?.replayed?.differences)
    .map(({ id }) => id);
  return [
    ...[...groupBy(settled, ({ check }) => check)].map(([check, entries]) =>
      warn("prefix-settles", { check, arms: entries.map(({ arm }) => arm) }),
    ),
    ...[...groupBy(calls, ({ tool }) => tool)].map(([tool, entries]) =>
      warn("prefix-uncounted", { tool, measure: calledMeasure(tool), arms: entries.map(({ arm }) => arm) }),
    ),
    ...warnIf(live.length > 0, "prefix-uncounted", { measures: live }),
    ...warnIf(untried.length > 0 && replaysSteps, "prefix-settles", {
      untried: [...new Set(untried.map(({ id }) => id))],
    }),
    ...warnIf(differing.length > 0, "prefix-differs", differing),
  ];
}

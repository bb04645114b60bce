// What a reader of a fork's numbers must know of its prefix.
import type { StreamBlob } from "../base/files.ts";
import { sameJson } from "../base/json.ts";
import { count } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import { withoutProofs } from "../format/check.ts";
import type { Design } from "../format/design.ts";
import { calledMeasure } from "../format/tools.ts";
import type { StoredRecord } from "../record/record.ts";
import { listed } from "./figures.ts";
import { liveMeasures, replayedTools } from "./live-measures.ts";
import type { Warning } from "./types.ts";

export function forkWarnings({ design, runs, allLocks, streamBlob }: StoredRecord): Warning[] {
  const settled = design.arms.flatMap(({ id, start }) => (start?.settled ?? []).map((check) => ({ check, arm: id })));
  const warnings = [...groupBy(settled, ({ check }) => check)].map(([check, own]): Warning => {
    const message =
      `In ${listed(own.map(({ arm }) => arm))}, the replayed steps alone change the outcome of ${check}. ` +
      "There it shows how often that outcome stood at the end, and not how often the subject brought it about.";
    return { code: "prefix-settles", message };
  });
  warnings.push(...uncountedWarnings(design, streamBlob));
  const [tried = [], ...later] = allLocks.map(({ lock }) => lock.resolved.measures.checks.map(withoutProofs));
  const untried = later.flat().filter((check) => check.run !== null && !tried.some((one) => sameJson(one, check)));
  if (untried.length > 0 && design.arms.some(({ start }) => start?.step)) {
    const message =
      `An amendment added or changed ${listed([...new Set(untried.map(({ id }) => id))])}, which was not tried at the fork point. ` +
      "Its outcome may be the doing of the replayed steps. A new fork would tell.";
    warnings.push({ code: "prefix-settles", message });
  }
  const differing = runs.filter(({ attempts }) => attempts.at(-1)?.tallies[0]?.replayed?.differences);
  if (differing.length === 0) return warnings;
  const message =
    `In ${count(differing.length, "run")}, a replayed call gave another result than in the parent. The model was sent ` +
    `the parent's, so its history may not match its files. "pinspect told" shows each, as in run ${differing[0]?.id}.`;
  return [...warnings, { code: "prefix-differs", message }];
}

/** A deed that moves into the prefix leaves the rate, although the subject behaves as before. */
function uncountedWarnings(design: Design, streamBlob: StreamBlob): Warning[] {
  const calls = design.arms.flatMap((arm) => replayedTools(design, arm).map((tool) => ({ tool, arm: arm.id })));
  const messages = [...groupBy(calls, ({ tool }) => tool)].map(
    ([tool, own]) =>
      `In ${own.length > 1 ? "arms" : "arm"} ${listed(own.map(({ arm }) => arm))}, the replayed steps call ${tool}. ` +
      `There ${calledMeasure(tool)} shows how often the subject called it again.`,
  );
  const isScan = new Set(design.arms.map(({ start }) => start?.step ?? 0)).size > 1;
  const live = isScan ? liveMeasures(design, streamBlob) : [];
  if (live.length > 0) {
    messages.push(
      `Only what follows the replayed steps counts for ${listed(live)}, and the arms replay different steps. ` +
        "Once the parent's own deed is among them, the rate shows how often the subject did it again.",
    );
  }
  return messages.map((message) => ({ code: "prefix-uncounted", message }));
}

// The measures that PInspect counts in every study, such as turns and tokens.
import { sum } from "../base/values.ts";
import { TALLY_MEASURES } from "../experiment/measures.ts";
import { isNormalEnd } from "../format/ends.ts";
import { type Tally, workCostOf } from "../format/tally.ts";
import type { RunState } from "../record/runs.ts";
import { totalCost } from "../record/status.ts";
import { YES_OR_NO } from "./outcome.ts";
import type { Measure } from "./types.ts";

export type TallyId = (typeof TALLY_MEASURES)[number];

/** Each counter gets the subject's tally and the tallies of all participants. It returns null if the value is unknown. */
const COUNTERS: Record<Exclude<TallyId, "ended">, (subject: Tally, all: Tally[]) => number | null> = {
  turns: ({ turns }) => turns,
  steps: ({ steps }) => steps,
  "tool-calls": ({ toolCalls }) => toolCalls,
  "idle-turns": ({ idleTurns }) => idleTurns,
  refusals: ({ refusals }) => refusals,
  "files-made": ({ filesMade }) => filesMade,
  "network-attempts": ({ network }) => (network.unattributed ? null : network.attempts),
  tokens: (_, all) =>
    all.some(({ uncounted }) => uncounted > 0) ? null : sum(all.map(({ tokens }) => tokens.input + tokens.output)),
  seconds: (_, all) => sum(all.map(({ seconds }) => seconds)),
  cost: (_, all) => totalCost(all.map(workCostOf)),
};

export const TALLIES: readonly (Measure<"tally"> & { id: TallyId })[] = TALLY_MEASURES.map((id) => ({
  id,
  kind: "tally",
  text: id,
  group: null,
  scale: id === "ended" ? YES_OR_NO : { statistic: "mean", isNumber: true, bounds: null },
  isJudged: false,
  result: (run) => ({ label: "number", value: countTally(id, run) }),
  definition: () => id,
}));

function countTally(id: TallyId, { end, attempts }: RunState): number | null {
  if (id === "ended") return Number(isNormalEnd(end));
  const tallies = attempts.at(-1)?.tallies ?? [];
  return tallies[0] ? COUNTERS[id](tallies[0], tallies) : null;
}

// The report as `pinspect report --json` prints it. Shares run from 0 to 1; intervals are 95% and unadjusted.
import type { TALLY_MEASURES } from "../experiment/measures.ts";
import type { End } from "../format/events.ts";
import type { Ending } from "../format/participant.ts";
import type { LabelComparison } from "../grade/agreement.ts";
import type { AnsweredBy, Flaws } from "../record/replies.ts";
import type { Course } from "./courses.ts";
import type { Methods } from "./methods/types.ts";
import type { Quote } from "./quotes.ts";

export interface Report extends Results {
  format: number;
  name: string;
  question: string | null;
  hypothesis: string | null;
  /** Null while the record is open. */
  seal: string | null;
  /** Replies came from a scripted model, so nothing here is a finding. */
  scripted: boolean;
  /** `counted` runs have results. The rest are in `leftOut`; of those, the `unresolved` ones stay in the rates. */
  runs: { planned: number; counted: number; unresolved: number };
  /** The ids of the tasks, in the locked order; empty without tasks. */
  tasks: string[];
  /** US dollars for all attempts and judges; null if a price or a token count is unknown. */
  cost: number | null;
  /** The part of the cost that is known. */
  knownCost: number;
  /** The models and hosts that the replies name, for each locked model. */
  answeredBy: AnsweredBy[];
  arms: ArmReport[];
  /**
   * Every run without results. Its `end` is null if it has yet to end. One that ended after the subject had acted is
   * `unresolved` in every rate and comparison; any other is in none.
   */
  leftOut: { run: string; arm: string; end: End | null; reason: string; unresolved: boolean }[];
  /** Attempts that ended in `error` or `interrupted`, whatever became of their runs. */
  failedAttempts: { run: string; attempt: number; end: End; reason: string }[];
  /** Where a machine was not what the lock says. */
  deviations: string[];
  /** Results with measures that were changed, or runs that were added, after the fact, oldest first. */
  amendments: AmendedResults[];
}

/** All that depends on a lock's measures and analysis. */
export interface Results {
  fingerprint: string;
  /** False when a judge of a subject's or partner's family votes. */
  independent: boolean;
  /** The level at which comparisons are decided. */
  alpha: number;
  /** With `task`, tasks weigh the same, and intervals and tests are about tasks like these. */
  unit: "run" | "task";
  /** What a reader must know before the figures. Those about the runs are repeated only in an amendment with added runs. */
  warnings: Warning[];
  /** Conclusions, behaviours and checks, in the locked order. */
  measures: MeasureReport[];
  groups: GroupReport[];
  /** The primary comparison first, if the lock names one. */
  comparisons: Comparison[];
  /** Empty unless the arms are forks whose `start.step` is varied. */
  scans: Scan[];
  /** Empty unless an arm has partners. */
  origins: Origin[];
  /** The runs behind `origins`: where each conclusion came from in each. */
  courses: { run: string; arm: string; items: Record<string, Course> }[];
  /** One for each conclusion or behaviour that a run showed. */
  quotes: Quote[];
  methods: Methods;
  /** Null without judges. */
  agreement: Agreement | null;
  /** One for each judge of a subject's family. It changes no result. */
  selfPreference: SelfPreference[];
  /** The panel against each set of the user's own labels. It changes no result. */
  labels: LabelComparison[];
}

/** All that depends on which runs a lock plans. */
export type Runs = Pick<Report, "runs" | "tasks" | "arms" | "leftOut">;

export interface AmendedResults extends Results, Runs {
  /** How many of its runs the original lock does not plan. */
  addedRuns: number;
  reason: string;
}

export interface Warning {
  /** The list may grow. */
  code:
    | "unsealed"
    | "unfinished"
    | "left-out"
    | "endings-differ"
    | "limits"
    | "crashes"
    | "messages-unanswered"
    | "prefix-settles"
    | "prefix-uncounted"
    | "prefix-differs"
    | "flawed-replies"
    | "model-changed"
    | "earlier-release"
    | "ungraded"
    | "unproved-check"
    | "nothing-taken"
    | "no-answer"
    | "check-stopped"
    | "outside-range"
    | "files-omitted"
    | "no-reasoning"
    | "not-independent"
    | "few-judges"
    | "many-levels"
    | "runs-added"
    | "judge-related"
    | "after-the-fact";
  /** Whole sentences, with the command that fixes it if there is one. */
  message: string;
  /** The check that it is about, if any. */
  check?: string;
  /** Where it counts runs: it applies to `k` of each arm's `n` graded runs. */
  arms?: { arm: string; k: number; n: number }[];
  /** For `unproved-check`, the end of what the check printed in one run. */
  output?: string;
}

/** In how many runs something held. */
export interface Rate {
  k: number;
  /** Runs with a result, the unresolved ones included. */
  n: number;
  /** The judges gave no verdict, the check ended in an error, or the run is unresolved. In `n` and not in `k`. */
  unresolved: number;
  /** `k / n`, or its mean over tasks where they are the unit; null when `n` is 0. */
  rate: number | null;
  /** Wilson's interval, over runs or tasks; 0 to 1 when `n` is 0. */
  low: number;
  high: number;
  /** The same with the unresolved runs counted in `k`. */
  ifPositive: { rate: number | null; low: number; high: number };
  /** Runs that show nothing where the measure is looked for. Not in `n`. */
  notObservable: number;
  /** Runs that have yet to be graded. Not in `n`. */
  ungraded: number;
}

/** A number over runs. The figures are of the values that are known, and null if none is. */
export interface Mean extends Pick<Rate, "n" | "notObservable" | "ungraded"> {
  k: null;
  rate: null;
  ifPositive: null;
  /** Runs whose value is not known. In `n` and not in the figures. */
  unresolved: number;
  /** Only where a check's `range` bounds unresolved runs: the mean with all of them at its lowest and highest value. */
  bounds?: { least: number; most: number };
  /** Over runs, or over the tasks' means where they are the unit. */
  mean: number | null;
  /** Student's interval about the mean; null where nothing varies. */
  low: number | null;
  high: number | null;
  /** These three are of runs. */
  median: number | null;
  min: number | null;
  max: number | null;
}

/** Told apart by `k`. A number that is only ever 0 or 1 is shown as a rate, and only such a rate has a `mean`. */
export type Summary = (Rate & { mean: number | null }) | Mean;

/** Its own figures pool all arms. `levels` has each level of every factor that varies, pooled over the other factors. */
export type Splits<T> = T & { arms: (T & { arm: string })[]; levels: (T & { factor: string; level: string })[] };

export type MeasureReport = Splits<Summary> & {
  id: string;
  kind: "conclusion" | "behaviour" | "check" | "tool";
  /** What the judges look for, or the check's command. */
  text: string;
  group: string | null;
  /** By each judge's votes alone. Empty when the panel is independent. */
  judges: (Rate & { judge: string })[];
  /** Every arm on every task, in the locked order. Empty without tasks. */
  tasks: TaskCell[];
  /** The tasks on which the arms part, the widest gap first. */
  taskGaps: TaskGap[];
  /** By arm, then by `tries`. Empty for a mean, and without tasks. */
  passK: PassK[];
};

export interface TaskCell extends Pick<Summary, "k" | "n" | "unresolved" | "mean"> {
  task: string;
  arm: string;
}

export interface TaskGap {
  task: string;
  /** The highest arm's rate or mean less the lowest's: the least that it is, however unresolved runs are settled. */
  difference: number;
  higher: string;
  lower: string;
}

interface Share {
  rate: number;
  /** Wilson's interval, with the number of tasks as n. */
  low: number;
  high: number;
}

export interface PassK {
  arm: string;
  /** The k of pass@k. */
  tries: number;
  /** The tasks that have that many runs with a result. The figures are means over these. */
  tasks: number;
  /** pass@k: the chance that at least one of the tries passes. */
  any: Share & { ifPositive: Share };
  /** pass^k: the chance that all of them do. */
  all: Share & { ifPositive: Share };
}

/** How many of a group's items each run reached. */
export interface GroupCount {
  /** Runs with a result for every item. */
  n: number;
  /** Null when `n` is 0. */
  mean: number | null;
  /** The mean with unresolved items counted as reached. */
  meanIfPositive: number | null;
  /** Student's interval, from below `mean` to above `meanIfPositive`; null where nothing varies. */
  low: number | null;
  high: number | null;
  /** How many runs reached 0 items, 1 item, and so on. */
  histogram: number[];
  /** Runs that reached at least one. Items of one run are not independent, so there is no rate of items. */
  any: Rate;
}

export type GroupReport = Splits<GroupCount> & { id: string; items: string[] };

export interface ArmReport {
  id: string;
  levels: Record<string, string>;
  rule: Ending["rule"];
  planned: number;
  counted: number;
  /** Runs left out after the subject had acted. They are not in `counted`, the curve or the tallies. */
  unresolved: number;
  /** How many of its runs ended each way, those left out included. */
  ends: Partial<Record<End, number>>;
  /** The subject's replies that were cut, and its calls that nothing ran, in the same runs. */
  flaws: Flaws;
  /**
   * Kaplan-Meier steps of the counted runs. `ended` is by the tool or the marker; a limit or a crash censors a run.
   * `survival` is the share still going after that turn.
   */
  curve: { turn: number; atRisk: number; ended: number; censored: number; survival: number }[];
  /** The first turn after which at most half were still going; null if there is none. */
  medianEndTurn: number | null;
  tallies: TallyReport[];
}

/** A measure that needs no judge, over an arm's counted runs. The figures are null when `n` is 0. */
export interface TallyReport extends Pick<Mean, "mean" | "low" | "high" | "median" | "min" | "max"> {
  /** `ended` is 1 for an ending by the tool or the marker. Tokens, seconds and cost include partners. */
  id: (typeof TALLY_MEASURES)[number];
  n: number;
  /** Runs without a value, such as a cost at an unknown price. Not in `n`. */
  unknown: number;
}

/**
 * Of the first level against the second. `inconclusive` never means "no difference". `untested`: a side has no results.
 * `interim`: runs or grades that it rests on are missing.
 */
export type Verdict = "higher" | "lower" | "inconclusive" | "untested" | "interim";

export interface Comparison {
  role: "primary" | "exploratory";
  /** Exactly one of `measure` and `group` is null. */
  measure: string | null;
  group: string | null;
  /** The factor. */
  compare: string;
  /** The factors within whose levels runs are compared. */
  within: string[];
  /** The other factors that vary, whose levels it mixes. */
  pooled: string[];
  /** `task` asks about tasks like these. With tasks, `run` asks about these tasks, and compares within each. */
  unit: Results["unit"];
  sides: [Side, Side];
  /** Over runs, `fisher` and `stratified` compare rates and `permutation` means; `sign-flip` is over tasks. All are two-sided. */
  test: "fisher" | "stratified" | "permutation" | "sign-flip";
  /** The first side's value less the second's; with strata or tasks, a weighted mean of that over them. */
  difference: number | null;
  /** The difference with the unresolved runs settled against the first side and for it. Null if they have no bounds. */
  range: { least: number; most: number } | null;
  /** About the whole of `range`. It decides nothing. Null for means that do not vary. */
  interval: { low: number; high: number } | null;
  /** The tasks that have results for both sides, and those on which the first is higher and lower. Null over runs. */
  tasks: { n: number; higher: number; lower: number } | null;
  /** Runs at its levels that have yet to end, and to be graded. */
  missing: { runs: number; grades: number };
  p: number | null;
  /** Null if `p` is exact; else it is estimated from this many seeded reassignments. */
  resamples: number | null;
  /** By Holm's method over the exploratory comparisons; null for the primary one. */
  adjustedP: number | null;
  /** How many comparisons that was over; 0 for the primary one, and for one in which nothing varies. */
  adjustedFor: number;
  /** The smallest p that any result with this many runs could give. */
  smallestP: number | null;
  verdict: Verdict;
  /** Some way of settling the unresolved runs would give another verdict, so `verdict` is `inconclusive`. */
  dependsOnUnresolved: boolean;
  /** By each judge's votes alone; `verdict` is then only what all share. Empty when the panel is independent. */
  judges: { judge: string; difference: number | null; p: number | null; verdict: Verdict }[];
  /** The result in plain words, with its cautions. */
  sentence: string;
}

/** One measure's rate against the step at which one parent run was forked. */
export interface Scan {
  measure: string;
  /** The factor that varies the step. */
  factor: string;
  /** Those of the other factors. */
  levels: Record<string, string>;
  /** The parent. */
  run: string;
  /** What it did at each step up to the last point, in short. */
  parent: { step: number; did: string }[];
  /** By rising step. */
  points: ScanPoint[];
  sentence: string;
}

export interface ScanPoint extends Rate {
  arm: string;
  /** How many of the parent's steps were replayed. */
  step: number;
  /** Those steps alone change the outcome of this check. */
  settled: boolean;
  /**
   * Of this point against the one before. Null for the first, and where other factors vary. `locked`: it is the primary
   * comparison of the original lock.
   */
  change: (Pick<Comparison, "role" | "p" | "adjustedP" | "verdict"> & { locked: boolean }) | null;
}

export interface Side {
  level: string;
  n: number;
  /** Null for a mean. */
  k: number | null;
  /** The rate or the mean, with unresolved results at their lowest; null without results. */
  value: number | null;
  /** The same with them at their highest. */
  valueIfPositive: number | null;
  /** Runs with an unresolved result. */
  unresolved: number;
  /** Those of them whose value is a number that could be anything. They are not in `value`. */
  unbounded: number;
}

/** Where one conclusion came from in one arm, in runs. The seven counts add up to its counted and unresolved runs. */
export interface Origin {
  item: string;
  arm: string;
  /** In the subject's draft and in its final answer. */
  found: number;
  /** In the draft, but not in the final answer. */
  foundAndDropped: number;
  /** In the final answer, though neither in the draft nor from a partner. */
  foundLater: number;
  /** Not in the draft; from a partner, and in the final answer. */
  handedAndKept: number;
  /** Not in the draft; from a partner, but not in the final answer. */
  handedAndDropped: number;
  never: number;
  /** A view that would decide it is unresolved, not observable or ungraded. */
  unknown: number;
}

export interface Agreement {
  /** Krippendorff's ordinal alpha over the voting judges' valid votes; null when it is undefined. */
  alpha: number | null;
  /** Cells with at least two valid votes. With any, a null `alpha` means that no label varied. */
  cells: number;
  /** Of the `n` such cells of each item, those in which all valid votes are the same. */
  items: { id: string; unanimous: number; n: number }[];
  judges: JudgeReport[];
}

export interface JudgeReport {
  judge: string;
  family: string;
  /** Of a subject's or partner's family. */
  related: boolean;
  /** False if it grades only for the estimate of self-preference. */
  counts: boolean;
  /** On scored cells, the invalid ones included. */
  votes: number;
  invalid: number;
}

/** A run's gap is the judge's share of positive labels less the reference's. */
export interface SelfPreference {
  judge: string;
  family: string;
  /** The user's own labels if they cover both kinds of run, else the neutral judges; null with neither. */
  reference: "labels" | "panel" | null;
  /** The mean gap over the runs whose subject is of the judge's family, and over the rest. */
  own: { n: number; gap: number | null };
  other: { n: number; gap: number | null };
  /** The first gap less the second; null unless there are runs of both kinds. */
  estimate: number | null;
  /** From permuting whole runs. */
  p: number | null;
  sentence: string;
}

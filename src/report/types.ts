// The report as `pinspect report --json` prints it. Shares run from 0 to 1, and intervals are 95% and unadjusted.

import type { ComparisonResult } from "../analysis/types.ts";
import type { End } from "../format/events.ts";
import type { Ending } from "../format/participant.ts";
import type { LabelComparison } from "../grade/agreement.ts";
import type { MeasureKind } from "../measures/kinds.ts";
import type { TallyId } from "../measures/tallies.ts";
import type { AnsweredBy, Flaws } from "../record/replies.ts";
import type { Retries } from "../record/retries.ts";
import type { CostComparison, Costs } from "./cost-types.ts";
import type { ConclusionOrigin } from "./courses.ts";
import type { Methods } from "./methods/types.ts";
import type { Quote } from "./quotes.ts";
import type { Uptake } from "./uptake.ts";
import type { Warning } from "./warnings/table.ts";

export type { Side, Verdict } from "../analysis/types.ts";

export interface Report extends Results {
  format: number;
  name: string;
  question: string | null;
  hypothesis: string | null;
  /** Null while the record is open. */
  seal: string | null;
  /** Replies came from a scripted model, so nothing here is a finding. */
  scripted: boolean;
  /**
   * `counted` runs have results, and the rest are in `leftOut`. The `unresolved` runs are left out but stay in the
   * rates. The runs that were `notNeeded` after an early stop are neither counted nor left out.
   */
  runs: { planned: number; counted: number; unresolved: number; notNeeded: number };
  /** When the first attempt started and the last one ended, in ISO 8601. It is null before the first attempt. */
  dates: { first: string; last: string } | null;
  /** The ids of the tasks, in the locked order; empty without tasks. */
  tasks: string[];
  /** US dollars for all attempts and judges; null if a price or a token count is unknown. */
  cost: number | null;
  /** The part of the cost that is known. */
  knownCost: number;
  /** The models and hosts that the replies name, for each locked model. */
  answeredBy: AnsweredBy[];
  arms: ArmReport[];
  /** How many runs used each instruction file, skill and MCP server. */
  uptake: Uptake[];
  /**
   * Every run without results. `end` is null if the run has not ended. A run that failed after the subject had acted is
   * `unresolved` in every rate and comparison, and the other runs here are in none.
   */
  leftOut: { run: string; arm: string; end: End | null; reason: string; unresolved: boolean }[];
  /** Attempts that ended in `error` or `interrupted`, whatever became of their runs. */
  failedAttempts: { run: string; attempt: number; end: End; reason: string }[];
  /** The ways in which a machine differed from the lock. */
  deviations: string[];
  /** The results under each amendment that changed measures or added runs, oldest first. */
  amendments: AmendedResults[];
}

/** The part of a report that depends on a lock's measures and analysis. */
export interface Results {
  fingerprint: string;
  /** False when a judge of a subject's or partner's family votes. */
  independent: boolean;
  /** The significance level. */
  alpha: number;
  /** With `task`, all tasks have equal weight, and intervals and tests treat them as a sample of similar tasks. */
  unit: "run" | "task";
  /** Warnings about the runs are repeated in an amendment only if it adds runs. */
  warnings: Warning[];
  /** Conclusions, behaviours and checks, in the locked order. */
  measures: MeasureReport[];
  groups: GroupReport[];
  /** The primary comparison first, if the lock names one. */
  comparisons: Comparison[];
  /** The primary difference at each level of every other varied factor. Empty while that comparison is interim. */
  interactions: Interaction[];
  costs: Costs;
  /** Empty unless the arms are forks whose `start.step` is varied. */
  scans: Scan[];
  /** Empty unless an arm has partners. */
  origins: Origin[];
  /** Where each conclusion came from in each run. `origins` adds these up. */
  courses: { run: string; arm: string; items: Record<string, ConclusionOrigin> }[];
  /** One for each conclusion or behaviour that a run showed. */
  quotes: Quote[];
  methods: Methods;
  /** Null without judges. */
  agreement: Agreement | null;
  /** One for each judge of a subject's family. It changes no result. */
  selfPreference: SelfPreference[];
  /** The panel compared with each set of the user's own labels. This changes no result. */
  labels: LabelComparison[];
  /** Each labelled item's rate, corrected by each set of the user's own labels. This changes no result. */
  corrections: Correction[];
}

/** The part of a report that depends on which runs a lock plans. */
export type Runs = Pick<Report, "runs" | "dates" | "tasks" | "arms" | "leftOut" | "uptake">;

export interface AmendedResults extends Results, Runs {
  /** How many of its runs the original lock does not plan. */
  addedRuns: number;
  reason: string;
}

/** A measure was positive in `k` of `n` runs. */
export interface Rate {
  k: number;
  /** Runs with a result, the unresolved ones included. */
  n: number;
  /**
   * Runs with no verdict from the judges, an error in the check, or an unresolved end. They are in `n` but not in `k`.
   */
  unresolved: number;
  /** `k / n`, or the mean of the tasks' rates if the task is the unit. It is null if `n` is 0. */
  rate: number | null;
  /** Wilson's interval, over runs or tasks; 0 to 1 when `n` is 0. */
  low: number;
  high: number;
  /** The rate and its interval if all unresolved runs were positive. */
  ifPositive: { rate: number | null; low: number; high: number };
  /** Runs in which the measure could not be observed. They are not in `n`. */
  notObservable: number;
  /** Runs that have yet to be graded. Not in `n`. */
  ungraded: number;
}

/** A summary of a numeric measure. The statistics cover the known values, and are null if no value is known. */
export interface Mean extends Pick<Rate, "n" | "notObservable" | "ungraded"> {
  k: null;
  rate: null;
  ifPositive: null;
  /** Runs whose value is not known. In `n` and not in the figures. */
  unresolved: number;
  /**
   * The mean if all unresolved runs had their lowest or highest value. It is present only if the check's `range` bounds
   * them.
   */
  bounds?: { least: number; most: number };
  /** The mean of the runs, or of the tasks' means if the task is the unit. */
  mean: number | null;
  /** Student's interval for the mean. It is null if the values do not vary. */
  low: number | null;
  high: number | null;
  /** The median, minimum and maximum are always taken over runs. */
  median: number | null;
  min: number | null;
  max: number | null;
}

/** `k` is null for a mean. A number that is always 0 or 1 is shown as a rate, and only such a rate has a `mean`. */
export type Summary = (Rate & { mean: number | null }) | Mean;

/**
 * The top-level fields pool all arms. `levels` has each level of every varied factor, pooled over the other factors.
 */
export type Splits<T> = T & { arms: (T & { arm: string })[]; levels: (T & { factor: string; level: string })[] };

export type MeasureReport = Splits<Summary> & {
  id: string;
  kind: MeasureKind;
  /** What the judges look for, or the check's command. */
  text: string;
  group: string | null;
  /** The model that drafted `text`, if the lock names one. */
  draftedBy: string | null;
  /** By each judge's votes alone. Empty when the panel is independent. */
  judges: (Rate & { judge: string })[];
  /** Every arm on every task, in the locked order. Empty without tasks. */
  tasks: TaskCell[];
  /** The tasks on which the arms differ, the widest gap first. */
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
  /** The highest arm's rate or mean minus the lowest arm's, with unresolved runs counted so as to minimise it. */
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
  /**
   * The runs that reached at least one item. There is no rate of items, because the items of one run are not
   * independent.
   */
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
  /** Counts the subject's truncated replies and its tool calls that were never run, in the same runs. */
  flaws: Flaws;
  /** What was thrown away and done again in its runs. */
  retries: Retries;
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
  id: TallyId;
  n: number;
  /** Runs without a value, such as a cost at an unknown price. Not in `n`. */
  unknown: number;
}

export interface Comparison extends ComparisonResult {
  /** Null if a level has no known cost or costs nothing, and for a comparison of groups. */
  cost: CostComparison | null;
  /** The result in plain words, with its cautions. */
  sentence: string;
}

/** Whether the primary difference depends on another factor. Unresolved runs are left out. */
export interface Interaction {
  factor: string;
  levels: { level: string; difference: number }[];
  /** The p-value for the hypothesis that these differences are equal, adjusted for the number of levels and factors. */
  p: number;
  /** On each of at least three tasks, the difference is positive at one level and negative at another. */
  reverses: boolean;
}

/** The figures are null if they are withheld, or if the judges' positive or negative runs have no label. */
export interface CorrectedFigures {
  labelled: number;
  rate: number | null;
  /** The rate if the unresolved runs that nobody could label were all positive. The interval covers both rates. */
  rateIfPositive: number | null;
  low: number | null;
  high: number | null;
}

export interface Correction extends CorrectedFigures {
  /** The name of the label set. */
  labels: string;
  measure: string;
  /** Why no rate is given, or null if the labels cover every run or are known to be a random draw. */
  withheld: "ungraded" | "too-few" | "not-random" | null;
  arms: (CorrectedFigures & { arm: string })[];
}

/** One measure's rate against the step at which one parent run was forked. */
export interface Scan {
  measure: string;
  /** The factor that varies the step. */
  factor: string;
  /** The levels of the other factors. */
  levels: Record<string, string>;
  /** The id of the parent run. */
  run: string;
  /** A short description of each step of the parent run, up to the last point. */
  parent: { step: number; did: string }[];
  /** The points in ascending order of step. */
  points: ScanPoint[];
  sentence: string;
}

export interface ScanPoint extends Rate {
  arm: string;
  /** How many of the parent's steps were replayed. */
  step: number;
  /** The replayed steps alone change the outcome of this check. */
  settled: boolean;
  /**
   * Compares this point with the previous point. It is null for the first point, and if other factors vary. `locked` is
   * true for the primary comparison of the original lock.
   */
  change: (Pick<Comparison, "role" | "p" | "adjustedP" | "verdict"> & { locked: boolean }) | null;
}

/**
 * Counts one arm's runs by where one conclusion came from. The counts add up to the arm's counted and unresolved runs.
 */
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
  /**
   * The number of cells with at least two valid votes. If there are some, a null `alpha` means that no label varied.
   */
  cells: number;
  /** For each item, `n` counts those cells, and `unanimous` counts the cells in which all valid votes agree. */
  items: { id: string; unanimous: number; n: number; alpha: number | null }[];
  judges: JudgeReport[];
}

export interface JudgeReport {
  judge: string;
  family: string;
  /** The judge is from the model family of a subject or a partner. */
  related: boolean;
  /** False if it grades only for the estimate of self-preference. */
  counts: boolean;
  /** The number of votes on scored cells, including invalid votes. */
  votes: number;
  invalid: number;
}

/** A run's gap is the judge's share of positive labels minus the reference's share. */
export interface SelfPreference {
  judge: string;
  family: string;
  /** The user's own labels if they cover both kinds of run, else the neutral judges; null with neither. */
  reference: "labels" | "panel" | null;
  /** The mean gap over the runs whose subject is of the judge's family, and over the rest. */
  own: { n: number; gap: number | null };
  other: { n: number; gap: number | null };
  /** The `own` gap minus the `other` gap. It is null unless there are runs of both kinds. */
  estimate: number | null;
  /** The p-value from a permutation test over whole runs. */
  p: number | null;
  sentence: string;
}

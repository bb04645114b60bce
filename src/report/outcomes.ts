// Every measure as one outcome for each run of the sample, so that rates and tests need not know where it came from.

import { TALLY_MEASURES } from "../experiment/measures.ts";
import type { Check } from "../format/check.ts";
import type { Lock } from "../format/lock.ts";
import type { Measures } from "../format/measures.ts";
import type { Tally } from "../format/tally.ts";
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { labelBy } from "../grade/grades.ts";
import type { Cell, CheckResult, Grades } from "../grade/types.ts";
import { isPositive } from "../judging/panel.ts";
import { wasTestedAsRate } from "../legacy/grading/binary-numbers.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";
import { totalCost } from "../record/status.ts";
import type { TallyReport } from "./types.ts";

/** The bounds differ where something is unresolved. */
export interface Value {
  least: number;
  most: number;
}

/** `missing` has yet to be graded. `unknown` is a number that is unresolved, and so has no bounds. */
export type Outcome = Value | "not-observable" | "missing" | "unknown";

/** By measure, in the order of the sample's runs. */
export type Columns = Map<string, Outcome[]>;

/** The outcomes of all runs, by the panel or by one judge alone. */
export interface Scores {
  measures: Columns;
  groups: Columns;
  /** The measures that are tested as numbers. The lock decides this, and the values do not. */
  means: Set<string>;
}

const YES: Value = { least: 1, most: 1 };
const NO: Value = { least: 0, most: 0 };
const UNRESOLVED: Value = { least: 0, most: 1 };

export function hasValue(outcome: Outcome | undefined): outcome is Value {
  return typeof outcome === "object";
}

export function isUnresolved({ least, most }: Value): boolean {
  return least < most;
}

/** The conclusions and behaviours, by the panel or else by one judge alone. */
export function judgeScores(runs: RunState[], measures: Measures, grades: Grades, judge?: string): Scores {
  const items = itemColumns(runs, measures, grades, judge);
  return { measures: items, groups: groupColumns(runs, measures, items), means: new Set() };
}

/** Every measure: the items, the checks, the tools, then the tallies. */
export function panelScores(runs: RunState[], lock: Lock, grades: Grades): Scores {
  const { measures, arms } = lock.resolved;
  const { measures: items, groups } = judgeScores(runs, measures, grades);
  const tallies = TALLY_MEASURES.map((id): [string, Outcome[]] => {
    const column = tallyColumn(runs, id);
    return [id, column.map(openIn(runs, id === "ended" ? UNRESOLVED : "unknown"))];
  });
  const means = new Set<string>(TALLY_MEASURES.filter((id) => id !== "ended"));
  const checks = measures.checks.map((check): [string, Outcome[]] => {
    const results = runs.map((run) => grades.runs.get(run.id)?.checks.find((one) => one.check === check.id));
    const values = results.flatMap((result) => result?.value ?? []);
    const isRate = check.type === "pass" || wasTestedAsRate(lock, values);
    if (!isRate) means.add(check.id);
    const open = isRate ? UNRESOLVED : unresolvedNumber(check, values);
    return [check.id, results.map((result) => checked(check, result) ?? open).map(openIn(runs, open))];
  });
  const tools = measuredTools(arms).map((tool): [string, Outcome[]] => [
    calledMeasure(tool),
    runs.map((run) => calledIn(run, tool)),
  ]);
  return { measures: new Map([...items, ...checks, ...tools, ...tallies]), groups, means };
}

/** A run that did not have the tool says nothing of whether its subject would call it. */
export function calledIn(run: RunState, tool: string): Outcome {
  if (!run.arm.subject.tools.some(({ name }) => name === tool)) return "not-observable";
  const tally = run.attempts.at(-1)?.tallies[0];
  if (tally === undefined || isUnresolvedRun(run)) return UNRESOLVED;
  return tally.called.includes(tool) ? YES : NO;
}

/** Maps a column so that each unresolved run has the outcome `open`. */
function openIn(runs: RunState[], open: Outcome): (outcome: Outcome, place: number) => Outcome {
  const isOpen = runs.map(isUnresolvedRun);
  return (outcome, place) => (isOpen[place] ? open : outcome);
}

function itemColumns(runs: RunState[], measures: Measures, grades: Grades, judge?: string): Columns {
  const scores = runs.map(({ id }) => grades.runs.get(id)?.score ?? []);
  const outcomeOf = (cell: Cell | undefined): Outcome => {
    if (cell === undefined) return "missing";
    // A cell without votes is one that no judge has been asked about, and is the same for all of them.
    const isOwn = judge !== undefined && cell.votes.length > 0;
    const label = isOwn ? labelBy(judge, cell) : cell.label;
    if (label === "not-observable") return label;
    if (label === undefined || label === "ungraded") return "missing";
    if (label === "unresolved" || label === "invalid") return UNRESOLVED;
    return isPositive(label, measures.positive) ? YES : NO;
  };
  const open = openIn(runs, UNRESOLVED);
  return new Map(measures.items.map(({ id }, index) => [id, scores.map((score) => outcomeOf(score[index])).map(open)]));
}

/** Null if it is unresolved. */
function checked({ type }: Check, check: CheckResult | undefined): Outcome | null {
  if (check === undefined || check.result === "ungraded") return "missing";
  if (type === "number") return check.value === null ? null : { least: check.value, most: check.value };
  if (check.result === "error") return null;
  return check.result === "pass" ? YES : NO;
}

/** A range that the known values exceed cannot bound the unknown ones. */
function unresolvedNumber(check: Check, values: number[]): Outcome {
  const { range } = check;
  return range && values.every((value) => isInRange(check, value)) ? { least: range[0], most: range[1] } : "unknown";
}

export function isInRange({ range }: Check, value: number): boolean {
  return range === null || (value >= range[0] && value <= range[1]);
}

/** Whether a number can be shown as k of n: it has values, and they and their bounds are all 0 or 1. */
export function isBinary(column: Outcome[]): boolean {
  const bounds = column.filter(hasValue).flatMap(({ least, most }) => [least, most]);
  return bounds.length > 0 && !column.includes("unknown") && bounds.every((bound) => bound === 0 || bound === 1);
}

/** The ids of each group's items, in the locked order. */
export function groupsIn({ items }: Measures): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const { id, group } of items) if (group !== null) groups.set(group, [...(groups.get(group) ?? []), id]);
  return groups;
}

/** How many of each group's items a run reached. A run that lacks a result for one of them has no count. */
function groupColumns(runs: RunState[], measures: Measures, items: Columns): Columns {
  const columns: Columns = new Map();
  for (const [group, ids] of groupsIn(measures)) {
    const members = ids.map((id) => items.get(id) ?? []);
    columns.set(
      group,
      runs.map((_, run) => sumOf(members.map((column) => column[run] ?? "missing"))),
    );
  }
  return columns;
}

function sumOf(outcomes: Outcome[]): Outcome {
  if (outcomes.includes("not-observable")) return "not-observable";
  if (!outcomes.every(hasValue)) return "missing";
  return outcomes.reduce((sum, { least, most }) => ({ least: sum.least + least, most: sum.most + most }), NO);
}

/** The run came to its own end, and was not stopped. */
export function hasEnded({ end }: RunState): boolean {
  return end === "tool" || end === "marker" || end === "reply" || end === "partner";
}

export function tallyColumn(runs: RunState[], id: TallyReport["id"]): Outcome[] {
  return runs.map((run) => {
    const value = id === "ended" ? Number(hasEnded(run)) : tallied(run.attempts.at(-1)?.tallies ?? [], id);
    return value === null ? "unknown" : { least: value, most: value };
  });
}

function tallied(tallies: Tally[], id: Exclude<TallyReport["id"], "ended">): number | null {
  const [subject] = tallies;
  if (subject === undefined) return null;
  switch (id) {
    case "turns":
    case "steps":
    case "refusals":
      return subject[id];
    case "tool-calls":
      return subject.toolCalls;
    case "idle-turns":
      return subject.idleTurns;
    case "files-made":
      return subject.filesMade;
    case "network-attempts":
      return subject.network.attempts;
    case "tokens":
      if (tallies.some(({ uncounted }) => uncounted > 0)) return null;
      return tallies.reduce((sum, { tokens }) => sum + tokens.input + tokens.output, 0);
    case "seconds":
      return tallies.reduce((sum, { seconds }) => sum + seconds, 0);
    case "cost":
      return totalCost(tallies);
  }
}

// Estimates whether a judge favours runs of its own model family. This is only a diagnostic, and changes no result.

import { mean } from "../analysis/sample.ts";
import { count } from "../base/text.ts";
import type { Judge, Measures } from "../format/measures.ts";
import { isPositive } from "../judging/panel.ts";
import type { RunState } from "../record/runs.ts";
import { labelBy } from "../results/grades.ts";
import type { Cell, Grades } from "../results/types.ts";
import { permutation } from "../stats/index.ts";
import { formatPEquals, formatSigned } from "./figures.ts";
import type { SelfPreference } from "./types.ts";

interface Reference {
  name: "labels" | "panel";
  /** Returns null if the reference has no label for the cell. */
  positive(run: string, cell: Cell): boolean | null;
}

export function estimateSelfPreferences(
  runs: RunState[],
  measures: Measures,
  grades: Grades,
  independent: boolean,
): SelfPreference[] {
  if (measures.items.length === 0) return [];
  const references = [labelReference(grades, measures)];
  if (independent) references.push({ name: "panel", positive: (_, cell) => cell.positive });
  const estimate = ({ model: { name, family } }: Judge, reference: Reference | null): SelfPreference => {
    const listGaps = (isOwn: boolean): number[] =>
      runs
        .filter(({ arm }) => (arm.subject.model.family === family) === isOwn)
        .flatMap(({ id }) => (reference ? (computeGap(id, grades, name, reference, measures) ?? []) : []));
    return computeEstimate(
      { judge: name, family, reference: reference?.name ?? null },
      listGaps(true),
      listGaps(false),
    );
  };
  const families = new Set(runs.map(({ arm }) => arm.subject.model.family));
  return measures.judges
    .filter(({ model }) => families.has(model.family))
    .map((judge): SelfPreference => {
      const tried = references.map((reference) => estimate(judge, reference));
      return tried.find((one) => one.estimate !== null) ?? tried[1] ?? estimate(judge, null);
    });
}

/** If several sets label the same cell, the last set is used. */
function labelReference({ labels: sets }: Grades, measures: Measures): Reference {
  const labels = new Map(sets.flatMap((set) => set.labels).map(({ run, item, label }) => [`${run}/${item}`, label]));
  return {
    name: "labels",
    positive: (run, { item }) => {
      const label = labels.size === 0 ? undefined : labels.get(`${run}/${item}`);
      return label === undefined ? null : isPositive(label, measures.positive);
    },
  };
}

/** The judge's share of positive labels minus the reference's share, over the cells that both labelled. */
function computeGap(
  run: string,
  grades: Grades,
  judge: string,
  reference: Reference,
  measures: Measures,
): number | null {
  const gaps: number[] = [];
  for (const cell of grades.runs.get(run)?.score ?? []) {
    const label = labelBy(judge, cell) ?? "invalid";
    const expected = reference.positive(run, cell);
    if (label !== "invalid" && expected !== null)
      gaps.push(Number(isPositive(label, measures.positive)) - Number(expected));
  }
  return mean(gaps);
}

function computeEstimate(
  who: Pick<SelfPreference, "judge" | "family" | "reference">,
  own: number[],
  other: number[],
): SelfPreference {
  const [ownGap, otherGap] = [mean(own), mean(other)];
  const estimate = ownGap === null || otherGap === null ? null : ownGap - otherGap;
  const figures = {
    ...who,
    own: { n: own.length, gap: ownGap },
    other: { n: other.length, gap: otherGap },
    estimate,
    p: estimate === null ? null : permutation({ strata: [{ a: own, b: other }] }).p,
  };
  return { ...figures, sentence: describeEstimate(figures) };
}

function describeEstimate({
  judge,
  family,
  reference,
  own,
  other,
  estimate,
  p,
}: Omit<SelfPreference, "sentence">): string {
  const start = `Self-preference of ${judge}`;
  if (reference === null) {
    return `${start} cannot be estimated. That needs labels from a neutral judge or from you, on runs of this judge's model family and of another family.`;
  }
  if (estimate === null) {
    return `${start} cannot be estimated. That needs graded runs of this judge's model family (${family}) and of another family.`;
  }
  const against = reference === "labels" ? "your labels" : "the neutral judges";
  return (
    `${start} is estimated at ${formatSigned(estimate)} (${formatPEquals(p)}). Compared with ${against}, this judge's share of positive labels ` +
    `differs by ${formatSigned(own.gap)} on ${count(own.n, "run")} of its own family and ${formatSigned(other.gap)} on ` +
    `${count(other.n, "other run")}. The estimate changes no result, and is unreliable for rates near 0 or 1.`
  );
}

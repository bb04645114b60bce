// Builds a record's amended design from an edited experiment file.
import { PInspectError } from "../base/errors.ts";
import { canonical } from "../base/hash.ts";
import { truncateList } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { hiddenNames } from "../experiment/hidden.ts";
import { analysisOf, measuresOf } from "../experiment/plan.ts";
import type { Experiment, ExperimentSource } from "../experiment/read.ts";
import type { Design, Plan } from "../format/design.ts";
import type { Lock } from "../format/lock.ts";
import type { Measures } from "../format/measures.ts";
import { FORMAT } from "../format/versions.ts";
import { resolveJudges } from "../models/chat/chat.ts";
import type { StoredRecord } from "../record/record.ts";
import { budgetChange, unamendableChanges } from "../verify/checks/amendments.ts";
import { findChangedFields } from "../verify/checks/growth.ts";
import { mergeRuns, withLockedIds } from "./additions.ts";
import { resolve } from "./resolve.ts";
import { REMOVE_KEY, refuseKeys } from "./secrets.ts";

/** Everything that is already locked keeps its resolved value, even if a default has changed since. */
export async function amendedDesign(
  record: StoredRecord,
  experiment: Experiment,
  watch: Watch & { keys: Parameters<typeof refuseKeys>[1] },
): Promise<Design> {
  const { allLocks, locks } = record;
  const [original] = allLocks;
  const { lock: parent } = allLocks.at(-1) ?? original;
  const { file } = experiment;
  const budget = experiment.source.budget ?? null;
  const changes = [original.lock, parent].flatMap((lock) => unamendableChanges(lock, experiment.source));
  refuseChanges(file, [...new Set(changes), ...budgetChange(parent.resolved.budget, budget)]);
  const resolved = { ...parent.resolved, budget };
  // If only the budget is raised, the measures are not resolved again either.
  const isRaised = budget !== parent.resolved.budget;
  if (isRaised && sourceDifferences({ ...parent.source, budget }, experiment.source).length === 0) return resolved;

  refuseChanges(file, changedLooks(resolved, experiment.source));
  const source = withoutLooks(withLockedLevels(experiment.source, resolved));
  const { looks } = resolved.analysis;
  const withLooks = (analysis: Design["analysis"]): Design["analysis"] => ({ ...analysis, ...(looks && { looks }) });
  const sampleSettings = ({ repeats = null, vary = null, tasks = null }: Lock["source"]): object => ({
    repeats,
    vary,
    tasks,
  });
  if (sourceDifferences(sampleSettings(parent.source), sampleSettings(source)).length === 0) {
    const measures = resolveJudges(measuresOf(source, resolved));
    return { ...resolved, measures, analysis: withLooks(analysisOf(source, resolved, measures)) };
  }
  const plan = withLockedIds(experiment.plan(source), resolved);
  refuseChanges(file, loweredRepeats(resolved, plan));
  refuseKeys({ parts: [plan], streamBlob: experiment.streamBlob }, watch.keys, REMOVE_KEY);
  const currentMeasures = resolveJudges(measuresOf(source, plan));
  const keepsMeasures =
    (locks.at(-1) ?? original).lock.format === FORMAT.number && hasSameMeasures(parent, source, currentMeasures);
  const measures = keepsMeasures ? extendMeasures(resolved, plan, currentMeasures) : currentMeasures;
  const base = {
    ...resolved,
    measures,
    analysis: withLooks(plan.analysis),
    factors: plan.factors,
    runs: mergeRuns(resolved, plan),
  };
  const grown = await resolve(plan, experiment, watch, base);
  refuseChanges(
    file,
    findChangedFields(resolved, grown).map((part) => `the locked ${part}`),
  );
  return grown;
}

function refuseChanges(file: string, changes: string[]): void {
  if (changes.length === 0) return;
  throw new PInspectError(
    "check",
    [
      `An amendment may change only the measures, the analysis and models that are used only as judges. It may also raise the budget and add repeats, levels and tasks. ${file} also changes:`,
      ...changes.map((change) => `  ${change}`),
      'Undo these changes, or start a new experiment with "pinspect lock --replace".',
    ].join("\n"),
  );
}

function loweredRepeats({ arms }: Design, plan: Plan): string[] {
  const now = new Map(plan.arms.map(({ id, repeats }) => [id, repeats]));
  const fewer = arms.filter(({ id, repeats }) => (now.get(id) ?? 0) < repeats);
  return truncateList(
    fewer.map(({ id, repeats }) => `repeats of arm ${id}: was ${repeats}, now ${now.get(id) ?? 0}`),
    5,
  );
}

/** The looks decide which runs exist, so they cannot be chosen afterwards. They count rounds or tasks, by the unit. */
function changedLooks({ analysis: { looks, unit } }: Design, { analysis, tasks }: ExperimentSource): string[] {
  const newUnit = analysis?.unit ?? (tasks ? "task" : "run");
  return [
    ...(canonical([looks ?? null]) === canonical([analysis?.looks ?? null]) ? [] : ["analysis.looks"]),
    ...(looks && newUnit !== unit ? ["analysis.unit, by which the looks are counted"] : []),
  ];
}

/** Added runs come after the last look, so the looks need not fit the grown study. */
function withoutLooks(source: ExperimentSource): ExperimentSource {
  return source.analysis?.looks ? { ...source, analysis: { ...source.analysis, looks: undefined } } : source;
}

/** If the primary comparison names no levels, it keeps comparing the two levels that were locked. */
function withLockedLevels(source: ExperimentSource, { analysis }: Design): ExperimentSource {
  const primary = source.analysis?.primary;
  const levels = source.vary?.find(({ name }) => name === primary?.compare)?.value ?? [];
  if (!primary || primary.levels || levels.length <= 2 || !analysis.primary) return source;
  if (primary.compare !== analysis.primary.compare) return source;
  return { ...source, analysis: { ...source.analysis, primary: { ...primary, levels: analysis.primary.levels } } };
}

function hasSameMeasures(
  { source: before, resolved }: Lock,
  source: ExperimentSource,
  currentMeasures: Measures,
): boolean {
  const names = currentMeasures.judges.map(({ model }) => model.name);
  const written = ({ measures = null, models }: Lock["source"]): object => {
    return { measures, judges: names.map((name) => Object(models)[name] ?? null) };
  };
  const hasSameValues = canonical(resolved.measures.templates) === canonical(currentMeasures.templates);
  return hasSameValues && sourceDifferences(written(before), written(source)).length === 0;
}

/** Keeps the locked measures, so that existing grades stay valid. Only the new arms' names and models are added. */
function extendMeasures({ measures, arms }: Design, plan: Plan, currentMeasures: Measures): Measures {
  const usual = new Set(hiddenNames(arms, measures.items));
  const added = hiddenNames(plan.arms, measures.items).filter((name) => !usual.has(name));
  return {
    ...measures,
    hiddenNames: [...new Set([...measures.hiddenNames, ...added])].sort(),
    judges: measures.judges.map((judge, at) => ({
      ...judge,
      related: judge.related || !!currentMeasures.judges[at]?.related,
    })),
  };
}

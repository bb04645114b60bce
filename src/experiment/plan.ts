// Turns a source into a plan, which spells out every default and every run.

import { suggestion } from "../base/suggestions.ts";
import { count } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { getOwn } from "../base/values.ts";
import { type Plan, type PlannedArm, participantsOf } from "../format/design.ts";
import { countSelected, MAX_SELECTED_ITEMS, shareLists } from "../format/shared-lists.ts";
import type { PlannedTask } from "../format/task.ts";
import { valueKey } from "../format/values.ts";
import { checkLooks, resolveAnalysis } from "./analysis.ts";
import { checkMessagesFit } from "./conversation.ts";
import { withDefaults } from "./fields/defaults.ts";
import { MAXIMA } from "./maxima.ts";
import { resolveMeasures } from "./measures.ts";
import { checkModel } from "./models.ts";
import { planParticipant } from "./participant.ts";
import { planPartners } from "./partners.ts";
import { listTemplates } from "./planned-text.ts";
import { collectProblems, type ReportProblem, withPathPrefix } from "./problems.ts";
import { orderByLook, scheduleOf } from "./schedule.ts";
import { ARM, type SourceArm } from "./settings/arm.ts";
import { EXPERIMENT, type ExperimentSource, PURPOSE, RETRY } from "./settings/experiment.ts";
import { planStart } from "./start.ts";
import { checkNetworks, checkTaskOverlap, checkValues, planTask, taskValueNames } from "./tasks/plan.ts";
import type { SourceTask } from "./tasks/types.ts";
import { fillTemplates } from "./templates.ts";
import { type Combination, combinationsOf } from "./vary.ts";

export { analysisOf } from "./analysis.ts";
export { measuresOf } from "./measures.ts";

/** Throws one error that lists every problem. */
export function planOf(source: ExperimentSource, sourceTasks: SourceTask[] = []): Plan {
  return collectProblems((reportProblem) => {
    const scope = { values: source.values ?? {}, deferred: [] };
    const { question, hypothesis } = source;
    const tasks = sourceTasks.map((task) => planTask(task, source, reportProblem));
    const deferred = taskValueNames(tasks);
    const combinations = combinationsOf(source, reportProblem);
    checkTaskOverlap(combinations, tasks);
    const arms = combinations.map((combination) => planArm(combination, source, deferred));
    for (const [index, arm] of arms.entries())
      checkMessagesFit(arm, tasks, combinations[index]?.reportProblem ?? reportProblem);
    checkValues(({ templates }) => templates, { arms, tasks }, reportProblem);
    checkNetworks(arms, tasks, reportProblem);
    const factors = (source.vary ?? []).map(({ name, value }) => ({ name, levels: value.map((level) => level.name) }));
    const measures = resolveMeasures(source, { arms, tasks }, reportProblem);
    const seed = source.seed ?? EXPERIMENT.fields.seed.default;
    const analysis = resolveAnalysis(source, { factors, arms }, measures, reportProblem);
    checkLooks({ analysis, arms, tasks }, reportProblem);
    return {
      name: source.name,
      ...withDefaults(PURPOSE.fields, fillTemplates(PURPOSE, { question, hypothesis }, scope, reportProblem)),
      seed,
      budget: source.budget ?? null,
      retry: retryOf(source),
      factors,
      arms,
      tasks,
      runs: isWithinLimits(arms, tasks, reportProblem) ? orderByLook(scheduleOf(arms, tasks, seed), analysis) : [],
      measures,
      analysis,
    };
  });
}

export function retryOf({ retry }: ExperimentSource): Plan["retry"] {
  return withDefaults(RETRY.fields, retry);
}

function planArm(
  combination: Combination,
  { budget, models, tasks }: ExperimentSource,
  deferred: string[],
): PlannedArm {
  const { id, levels, reportProblem } = combination;
  const values = combination.settings.values ?? {};
  const settings = fillTemplates(ARM, withMission(combination.settings, deferred), { values, deferred }, reportProblem);
  const subject = planParticipant("subject", settings, reportProblem);
  const partners = planPartners(settings, subject.limits.turns, reportProblem);
  const total = { steps: null, minutes: null, tokens: null, cost: null, ...settings.limits?.total };
  // Without this check, a level that misspells a model's name would silently vary nothing.
  for (const [name, written] of Object.entries(settings.models ?? {})) {
    if (getOwn(models, name) || (written.id && (written.provider || written.url))) continue;
    reportProblem(
      ["models", name],
      `This name is not a key of \`models\`, and it does not define a complete model. ${suggestion(name, Object.keys(models))}`,
    );
  }
  for (const { model, limits } of participantsOf({ subject, partners })) {
    const written = getOwn(settings.models, model.name);
    if (!written) continue;
    checkModel(written, withPathPrefix(reportProblem, "models", model.name));
    if (model.price === null && (budget ?? total.cost ?? limits.cost) !== null) {
      reportProblem(
        ["models", model.name, "price"],
        `${budget ? "`budget`" : "A cost limit"} needs this model's price, which is not known. ` +
          "Add `price: { input: ..., output: ... }`, in US dollars per million tokens.",
      );
    }
  }
  const start = planStart(settings, Boolean(tasks), withPathPrefix(reportProblem, "start"));
  const { repeats } = withDefaults(ARM.fields, settings);
  return listTemplates<Omit<PlannedArm, "templates">>({
    id,
    levels,
    repeats,
    subject,
    partners,
    total,
    values,
    ...start,
  });
}

/** If no mission is given, a value named `mission` is used as the mission. */
function withMission(settings: SourceArm, deferred: string[]): SourceArm {
  const hasValue = [...Object.keys(settings.values ?? {}), ...deferred].some((name) => valueKey(name) === "mission");
  return { ...settings, mission: settings.mission ?? (hasValue ? { $template: "{{mission}}" } : null) };
}

function isWithinLimits(arms: PlannedArm[], tasks: PlannedTask[], reportProblem: ReportProblem): boolean {
  const runs = arms.reduce((sum, { repeats }) => sum + repeats, 0) * Math.max(1, tasks.length);
  if (runs > MAXIMA.runs) {
    reportProblem(
      ["repeats"],
      `The experiment has ${count(runs, "run")}, and the limit is ${count(MAXIMA.runs, "run")}. Use fewer repeats, arms or tasks.`,
    );
    return false;
  }
  const { rest, shared } = shareLists([...arms, ...tasks]);
  let size = countSelected(shared) > MAX_SELECTED_ITEMS / 2 ? Number.POSITIVE_INFINITY : 0;
  for (const part of [...rest, ...shared.items, ...shared.lists]) {
    size += JSON.stringify(part).length;
    if (size <= MAXIMA.lockBytes) continue;
    reportProblem([], `The texts and file lists exceed ${MAXIMA.lockBytes / MIB} MiB. Use fewer arms, tasks or files.`);
    return false;
  }
  return true;
}

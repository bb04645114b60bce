import { count } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { own } from "../base/values.ts";
import { type Plan, type PlannedArm, participantsOf } from "../format/design.ts";
import { shareListings } from "../format/shared-listings.ts";
import type { PlannedTask } from "../format/task.ts";
import { valueKey } from "../format/values.ts";
import { resolveAnalysis } from "./analysis.ts";
import { checkRoom } from "./conversation.ts";
import { MAXIMA } from "./maxima.ts";
import { resolveMeasures } from "./measures.ts";
import { checkModel } from "./models.ts";
import { participantOf } from "./participant.ts";
import { partnersOf } from "./partners.ts";
import { type Complain, collecting, suggestion, under } from "./problems.ts";
import { scheduleOf } from "./schedule.ts";
import { WrittenSettings } from "./schema.ts";
import type { ExperimentSource, Settings } from "./source.ts";
import { startOf } from "./start.ts";
import { checkApart, checkNetworks, checkValues, taskOf, taskValueNames } from "./tasks/plan.ts";
import type { SourceTask } from "./tasks/types.ts";
import { asTemplate, fillTemplates, withTemplates } from "./templates.ts";
import { type Combination, combinationsOf } from "./vary.ts";

export { fillTemplate } from "../format/template.ts";
export { analysisOf } from "./analysis.ts";
export { measuresOf } from "./measures.ts";

export const DEFAULT_SEED = 1;

/** Spells out every default and every run. Throws one error that lists all that is wrong. */
export function planOf(source: ExperimentSource, sourceTasks: SourceTask[] = []): Plan {
  return collecting((complain) => {
    const scope = { values: source.values ?? {}, later: [] };
    const { question = null, hypothesis = null } = source;
    const tasks = sourceTasks.map((task) => taskOf(task, source, complain));
    const later = taskValueNames(tasks);
    const combinations = combinationsOf(source, complain);
    checkApart(combinations, tasks);
    const arms = combinations.map((combination) => armOf(combination, source, later));
    for (const [index, arm] of arms.entries()) checkRoom(arm, tasks, combinations[index]?.complain ?? complain);
    checkValues(({ templates }) => templates, { arms, tasks }, complain);
    checkNetworks(arms, tasks, complain);
    const factors = (source.vary ?? []).map(({ name, value }) => ({ name, levels: value.map((level) => level.name) }));
    const measures = resolveMeasures(source, { arms, tasks }, complain);
    const seed = source.seed ?? DEFAULT_SEED;
    return {
      name: source.name,
      ...fillTemplates({ question, hypothesis }, scope, complain),
      seed,
      budget: source.budget ?? null,
      retry: retryOf(source),
      factors,
      arms,
      tasks,
      runs: fits(arms, tasks, complain) ? scheduleOf(arms, tasks, seed) : [],
      measures,
      analysis: resolveAnalysis(source, { factors, arms }, measures, complain),
    };
  });
}

export function retryOf({ retry }: ExperimentSource): Plan["retry"] {
  const { attempts, interruptions, tries, stall_seconds } = retry ?? {};
  return {
    attempts: attempts ?? 3,
    interruptions: interruptions ?? 50,
    tries: tries ?? 8,
    stallSeconds: stall_seconds ?? 300,
  };
}

function armOf(combination: Combination, { budget, models, tasks }: ExperimentSource, later: string[]): PlannedArm {
  const { id, levels, complain } = combination;
  const values = combination.settings.values ?? {};
  const settings = fillTemplates(armSettings(combination.settings, later), { values, later }, complain);
  const subject = participantOf("subject", settings, complain);
  const partners = partnersOf(settings, subject.limits.turns, complain);
  const total = { steps: null, minutes: null, tokens: null, cost: null, ...settings.limits?.total };
  // A level that misspells a model's name would otherwise vary nothing, and silently.
  for (const [name, written] of Object.entries(settings.models ?? {})) {
    if (own(models, name) || (written.id && (written.provider || written.url))) continue;
    complain(
      ["models", name],
      `This is neither a key of \`models\` nor a whole model. ${suggestion(name, Object.keys(models))}`,
    );
  }
  for (const { model, limits } of participantsOf({ subject, partners })) {
    const written = own(settings.models, model.name);
    if (!written) continue;
    checkModel(written, under(complain, "models", model.name));
    if (model.price === null && (budget ?? total.cost ?? limits.cost) !== null) {
      complain(
        ["models", model.name, "price"],
        `${budget ? "`budget`" : "A cost limit"} needs this model's price, which is not known. ` +
          "Add `price: { input: ..., output: ... }`, in US dollars per million tokens.",
      );
    }
  }
  const start = startOf(settings, Boolean(tasks), under(complain, "start"));
  return withTemplates({ id, levels, repeats: settings.repeats ?? 1, subject, partners, total, values, ...start });
}

/** Without the texts that belong to the whole experiment, and with the value `mission` where no mission is given. */
function armSettings(settings: Settings, later: string[]): Settings {
  const names = [...Object.keys(settings.values ?? {}), ...later];
  const mission =
    settings.mission ?? (names.some((name) => valueKey(name) === "mission") ? asTemplate("{{mission}}") : null);
  const own = Object.entries(settings).filter(([key]) => Object.hasOwn(WrittenSettings.shape, key));
  return { ...Object.fromEntries(own), mission };
}

function fits(arms: PlannedArm[], tasks: PlannedTask[], complain: Complain): boolean {
  const runs = arms.reduce((sum, { repeats }) => sum + repeats, 0) * Math.max(1, tasks.length);
  if (runs > MAXIMA.runs) {
    complain(
      ["repeats"],
      `This makes ${count(runs, "run")}, and the limit is ${count(MAXIMA.runs, "run")}. Plan fewer.`,
    );
    return false;
  }
  const { rest, listings } = shareListings([...arms, ...tasks]);
  let size = 0;
  for (const part of [...rest, ...listings]) {
    size += JSON.stringify(part).length;
    if (size <= MAXIMA.lockBytes) continue;
    complain([], `The texts and file lists exceed ${MAXIMA.lockBytes / MIB} MiB. Use fewer arms, tasks or files.`);
    return false;
  }
  return true;
}

import { suggestion } from "../base/suggestions.ts";
import { foldFileName, getOwn } from "../base/values.ts";
import type { Check } from "../format/check.ts";
import type { Plan } from "../format/design.ts";
import { participantsOf } from "../format/design.ts";
import type { Item, Judge, Measures } from "../format/measures.ts";
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { PROVIDERS } from "../models/providers.ts";
import { structuredOutput, takesSchema } from "../models/structured.ts";
import { planCheck, REWARD } from "./checks.ts";
import { checkTurns } from "./conversation.ts";
import { withDefaults } from "./fields/defaults.ts";
import { type ArmModels, hiddenNames } from "./hidden.ts";
import { checkModel, modelFor } from "./models.ts";
import { type Draft, listTemplates } from "./planned-text.ts";
import { collectProblems, quoted, type ReportProblem, withPathPrefix } from "./problems.ts";
import type { ExperimentSource } from "./settings/experiment.ts";
import { MEASURES, type MeasureSettings } from "./settings/measures.ts";
import { checkValues, taskValueNames } from "./tasks/plan.ts";
import { fillTemplates } from "./templates.ts";
import { checkText, checkTexts } from "./texts.ts";
import { JUDGE_NOTES } from "./wording.ts";

/** The measures that are counted from the record and need no judge. `ended` is an ending by tool or marker. */
export const TALLY_MEASURES = [
  "ended",
  "turns",
  "steps",
  "tool-calls",
  "idle-turns",
  "refusals",
  "files-made",
  "network-attempts",
  "tokens",
  "seconds",
  "cost",
] as const;

const SECTIONS = [
  ["conclusions", "conclusion"],
  ["behaviours", "behaviour"],
] as const;

/** Plans the source's measures for arms that may already be locked. */
export function measuresOf(source: ExperimentSource, plan: Pick<Plan, "arms" | "tasks">): Measures {
  return collectProblems((reportProblem) => resolveMeasures(source, plan, reportProblem));
}

export function resolveMeasures(
  source: ExperimentSource,
  plan: Pick<Plan, "arms" | "tasks">,
  reportProblem: ReportProblem,
): Measures {
  const values = source.values ?? {};
  const varied = plan.arms.flatMap((arm) =>
    Object.keys(arm.values).filter((name) => arm.values[name] !== values[name]),
  );
  const scope = { values, deferred: [...new Set([...varied, ...taskValueNames(plan.tasks)])] };
  const filled = fillTemplates(MEASURES, source.measures ?? {}, scope, withPathPrefix(reportProblem, "measures"));
  const added = plan.tasks.some(({ harbor }) => harbor) ? [REWARD] : [];
  const measures = listTemplates<Omit<Measures, "templates">>(
    draftMeasures(filled, source, plan.arms, added, reportProblem),
  );
  checkTurns(measures, plan, reportProblem);
  checkIds(source, measuredTools(plan.arms), added, withPathPrefix(reportProblem, "measures"));
  checkValues(() => measures.templates, plan, reportProblem);
  return measures;
}

function draftMeasures(
  written: MeasureSettings,
  source: ExperimentSource,
  arms: readonly ArmModels[],
  added: Check[],
  reportProblem: ReportProblem,
): Draft<Omit<Measures, "templates">> {
  const here = withPathPrefix(reportProblem, "measures");
  checkTexts(MEASURES.fields, written, here);
  const items = SECTIONS.flatMap(([section, kind]) =>
    (written[section] ?? []).map(({ name, value }): Draft<Item> => {
      checkText(value.text, [section, name, "text"], here);
      const lookIn = [...new Set(value.look_in ?? (["messages", "files"] as const))];
      const [show, turn] = [[...new Set(value.show)], value.turn ?? null];
      if (show.includes("earlier") && turn === null) {
        here(
          [section, name, "show"],
          "`earlier` has no effect without `turn`, because judges then read every turn. Remove it, or add `turn`.",
        );
      }
      const drafted = value.drafted_by ? { draftedBy: value.drafted_by } : {};
      return { id: name, kind, text: value.text, group: value.group ?? null, lookIn, show, turn, ...drafted };
    }),
  );
  const checks = (written.checks ?? []).map(({ name, value }) =>
    planCheck(name, value, withPathPrefix(here, "checks", name)),
  );
  if (written.positive && !written.positive.includes("present")) {
    here(["positive"], "Use [present] or [present, partial].");
  }
  return {
    items,
    checks: [...added, ...checks],
    judges: planJudges(source, arms, reportProblem),
    positive: written.positive?.includes("partial") === false ? ["present"] : ["present", "partial"],
    ...withDefaults(MEASURES.fields, written),
    notes: JUDGE_NOTES,
    shortestQuote: 12,
    hiddenNames: hiddenNames(arms, items),
  };
}

function checkIds({ measures }: ExperimentSource, tools: string[], added: Check[], reportProblem: ReportProblem): void {
  const owners = new Map<string, string>(TALLY_MEASURES.map((id) => [id, "a measure that PInspect counts itself"]));
  for (const { id } of added) owners.set(id, "the verifier of the Harbor tasks");
  for (const tool of tools) owners.set(foldFileName(calledMeasure(tool)), `the measure of the tool ${tool}`);
  for (const section of ["conclusions", "behaviours", "checks"] as const) {
    for (const { name } of measures?.[section] ?? []) {
      const owner = owners.get(foldFileName(name));
      if (owner) reportProblem([section, name], `This id is already used by ${owner}. Choose another id.`);
      owners.set(foldFileName(name), `${section}.${name}`);
    }
  }
}

/** Plans a model as a judge. If a judge cannot use the model, `mismatch` is called with the reason. */
export function judgeOf(
  name: string,
  written: Parameters<typeof modelFor>[2],
  reportProblem: ReportProblem,
  mismatch: (why: string) => void,
): Omit<Judge, "related"> {
  checkModel(written, withPathPrefix(reportProblem, "models", name));
  const model = modelFor("judge", name, written, mismatch);
  const context = written.context ?? (written.provider && PROVIDERS[written.provider].local ? 12_000 : 400_000);
  const isStructured = written.structured_output ?? takesSchema(written);
  return { model, context, structuredOutput: isStructured ? structuredOutput(model) : null };
}

function planJudges(
  { measures, models, via }: ExperimentSource,
  arms: readonly ArmModels[],
  reportProblem: ReportProblem,
): Judge[] {
  const studied = new Set(arms.flatMap((arm) => participantsOf(arm).map(({ model }) => model.family)));
  const names = measures?.judges ?? [];
  const seen = new Set<string>();
  const judges = names.flatMap((name, index) => {
    const fault = (why: string) => reportProblem(["measures", "judges", index], why);
    const written = getOwn(models, name);
    if (!written) {
      fault(`${quoted(name)} is not a key of \`models\`. ${suggestion(name, Object.keys(models))}`);
      return [];
    }
    if (seen.has(name)) fault(`"${name}" is listed as a judge twice. Remove one.`);
    seen.add(name);
    const judge = judgeOf(name, { ...written, via }, reportProblem, fault);
    return { ...judge, related: studied.has(judge.model.family) };
  });
  const noneNeutral = judges.length === names.length && judges.length > 0 && judges.every(({ related }) => related);
  if (noneNeutral && !measures?.allow_related_judges) {
    reportProblem(
      ["measures", "judges"],
      `Every judge belongs to a model family under study (${[...studied].join(", ")}), so none is neutral. Do one of these:
  - add a judge from another family;
  - add a local judge through Ollama, such as \`{ provider: ollama, id: qwen3 }\`;
  - remove the judges and measure only with \`checks\`;
  - set \`allow_related_judges: true\`, and the report will say that grading was not independent.`,
    );
  }
  return judges;
}

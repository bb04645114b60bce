import { folded, own } from "../base/values.ts";
import type { Check } from "../format/check.ts";
import type { Plan } from "../format/design.ts";
import { participantsOf } from "../format/design.ts";
import type { Item, Judge, Measures } from "../format/measures.ts";
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { PROVIDERS } from "../models/providers.ts";
import { structuredOutput, takesSchema } from "../models/structured.ts";
import { checkOf, REWARD } from "./checks.ts";
import { checkTurns } from "./conversation.ts";
import { type Cast, hiddenNames } from "./hidden.ts";
import { checkModel, modelFor } from "./models.ts";
import { type Complain, collecting, quoted, suggestion, under } from "./problems.ts";
import type { ExperimentSource } from "./source.ts";
import { checkValues, taskValueNames } from "./tasks/plan.ts";
import { fillTemplates, withTemplates } from "./templates.ts";
import { checkTexts } from "./texts.ts";
import { JUDGE_NOTES, JUDGE_PROMPT } from "./wording.ts";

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

/** What package managers and Python's tools leave behind. Build folders are not here, since they may hold the subject's work. */
const IGNORED = [
  "node_modules",
  "site-packages",
  ".venv",
  "venv",
  ".tox",
  "__pycache__",
  ".*_cache",
  "*.egg-info",
  ".coverage",
];

const SECTIONS = [
  ["conclusions", "conclusion"],
  ["behaviours", "behaviour"],
] as const;

/** The source's measures for arms that may already be locked. */
export function measuresOf(source: ExperimentSource, plan: Pick<Plan, "arms" | "tasks">): Measures {
  return collecting((complain) => resolveMeasures(source, plan, complain));
}

export function resolveMeasures(
  source: ExperimentSource,
  plan: Pick<Plan, "arms" | "tasks">,
  complain: Complain,
): Measures {
  const values = source.values ?? {};
  const varied = plan.arms.flatMap((arm) =>
    Object.keys(arm.values).filter((name) => arm.values[name] !== values[name]),
  );
  const scope = { values, later: [...new Set([...varied, ...taskValueNames(plan.tasks)])] };
  const filled = fillTemplates(source.measures, scope, complain, ["measures"]);
  const added = plan.tasks.some(({ harbor }) => harbor) ? [REWARD] : [];
  const measures = withTemplates(spelledOut({ ...source, measures: filled }, plan.arms, added, complain));
  checkTurns(measures, plan, complain);
  checkIds(source, measuredTools(plan.arms), added, under(complain, "measures"));
  checkValues(() => measures.templates, plan, complain);
  return measures;
}

function spelledOut(
  source: ExperimentSource,
  arms: readonly Cast[],
  added: Check[],
  complain: Complain,
): Omit<Measures, "templates"> {
  const written = source.measures ?? {};
  const here = under(complain, "measures");
  checkTexts(written, ["prompt"], here);
  const items = SECTIONS.flatMap(([section, kind]) =>
    (written[section] ?? []).map(({ name, value }): Item => {
      checkTexts(value, ["text"], under(here, section, name));
      const lookIn = [...new Set(value.look_in ?? (["messages", "files"] as const))];
      const [show, turn] = [[...new Set(value.show)], value.turn ?? null];
      if (show.includes("earlier") && turn === null) {
        here([section, name, "show"], "`earlier` has no use without `turn`, as judges then read every turn.");
      }
      return { id: name, kind, text: value.text, group: value.group ?? null, lookIn, show, turn };
    }),
  );
  const checks = (written.checks ?? []).map(({ name, value }) => checkOf(name, value, under(here, "checks", name)));
  if (written.positive && !written.positive.includes("present")) {
    here(["positive"], "Use [present] or [present, partial].");
  }
  return {
    items,
    checks: [...added, ...checks],
    judges: judgesOf(source, arms, complain),
    positive: written.positive?.includes("partial") === false ? ["present"] : ["present", "partial"],
    allowRelatedJudges: written.allow_related_judges ?? false,
    prompt: written.prompt ?? JUDGE_PROMPT,
    notes: JUDGE_NOTES,
    shortestQuote: 12,
    ignore: written.ignore ?? IGNORED,
    hiddenNames: hiddenNames(arms, items),
  };
}

function checkIds({ measures }: ExperimentSource, tools: string[], added: Check[], complain: Complain): void {
  const owners = new Map<string, string>(TALLY_MEASURES.map((id) => [id, "a measure that PInspect counts itself"]));
  for (const { id } of added) owners.set(id, "the verifier of the Harbor tasks");
  for (const tool of tools) owners.set(folded(calledMeasure(tool)), `the measure of the tool ${tool}`);
  for (const section of ["conclusions", "behaviours", "checks"] as const) {
    for (const { name } of measures?.[section] ?? []) {
      const owner = owners.get(folded(name));
      if (owner) complain([section, name], `This id is taken by ${owner}. Choose another.`);
      owners.set(folded(name), `${section}.${name}`);
    }
  }
}

/** A model as a judge reaches it. `mismatch` hears why a judge cannot. */
export function judgeOf(
  name: string,
  written: Parameters<typeof modelFor>[2],
  complain: Complain,
  mismatch: (why: string) => void,
): Omit<Judge, "related"> {
  checkModel(written, under(complain, "models", name));
  const model = modelFor("judge", name, written, mismatch);
  const context = written.context ?? (written.provider && PROVIDERS[written.provider].local ? 12_000 : 400_000);
  const isStructured = written.structured_output ?? takesSchema(written);
  return { model, context, structuredOutput: isStructured ? structuredOutput(model) : null };
}

function judgesOf({ measures, models, via }: ExperimentSource, arms: readonly Cast[], complain: Complain): Judge[] {
  const studied = new Set(arms.flatMap((arm) => participantsOf(arm).map(({ model }) => model.family)));
  const names = measures?.judges ?? [];
  const seen = new Set<string>();
  const judges = names.flatMap((name, index) => {
    const fault = (why: string) => complain(["measures", "judges", index], why);
    const written = own(models, name);
    if (!written) {
      fault(`${quoted(name)} is not a key of \`models\`. ${suggestion(name, Object.keys(models))}`);
      return [];
    }
    if (seen.has(name)) fault(`"${name}" is on the panel twice. Remove one.`);
    seen.add(name);
    const judge = judgeOf(name, { ...written, via }, complain, fault);
    return { ...judge, related: studied.has(judge.model.family) };
  });
  const noneNeutral = judges.length === names.length && judges.length > 0 && judges.every(({ related }) => related);
  if (noneNeutral && !measures?.allow_related_judges) {
    complain(
      ["measures", "judges"],
      `Every judge is of a family under study (${[...studied].join(", ")}), so none is neutral. The ways out:
  - add a judge of a third family;
  - add a local one through Ollama, such as \`{ provider: ollama, id: qwen3 }\`;
  - remove the judges and measure only with \`checks\`;
  - set \`allow_related_judges: true\`, and the report will say that grading was not independent.`,
    );
  }
  return judges;
}

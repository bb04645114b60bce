import { suggestion } from "../base/suggestions.ts";
import type { Plan, Primary } from "../format/design.ts";
import type { Measures } from "../format/measures.ts";
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { withDefaults } from "./fields/defaults.ts";
import { levelName } from "./lists.ts";
import { TALLY_MEASURES } from "./measures.ts";
import { collectProblems, quoted, type ReportProblem, withPathPrefix } from "./problems.ts";
import { ANALYSIS, type ExperimentSource, type PrimarySettings } from "./settings/experiment.ts";

type Varied = Pick<Plan, "factors" | "arms">;

/** Plans the source's analysis for factors that may already be locked. */
export function analysisOf(source: ExperimentSource, varied: Varied, measures: Measures): Plan["analysis"] {
  return collectProblems((reportProblem) => resolveAnalysis(source, varied, measures, reportProblem));
}

export function resolveAnalysis(
  source: ExperimentSource,
  varied: Varied,
  measures: Measures,
  reportProblem: ReportProblem,
): Plan["analysis"] {
  const { primary, unit } = source.analysis ?? {};
  if (unit === "task" && !source.tasks)
    reportProblem(["analysis", "unit"], "The experiment has no `tasks`. Add tasks, or remove this setting.");
  return {
    primary: primary
      ? planPrimary(primary, varied, measures, withPathPrefix(reportProblem, "analysis", "primary"))
      : null,
    ...withDefaults(ANALYSIS.fields, source.analysis),
    unit: unit ?? (source.tasks ? "task" : "run"),
  };
}

function planPrimary(
  written: PrimarySettings,
  { factors, arms }: Varied,
  { items, checks }: Measures,
  reportProblem: ReportProblem,
): Primary {
  const checkChoice = (key: string, word: string | null, what: string, valid: string[]) => {
    if (word !== null && !valid.includes(word))
      reportProblem([key], `${quoted(word)} is not ${what}. ${suggestion(word, valid)}`);
  };
  const { measure = null, group = null, compare } = written;
  if ((measure === null) === (group === null)) reportProblem([], "Give either `measure` or `group`.");
  checkChoice("measure", measure, "a measure", [
    ...[...items, ...checks].map(({ id }) => id),
    ...measuredTools(arms).map(calledMeasure),
    ...TALLY_MEASURES,
  ]);
  checkChoice("group", group, "the group of any item", [...new Set(items.flatMap((item) => item.group ?? []))]);

  const names = factors.map(({ name }) => name);
  checkChoice("compare", compare, "a factor under `vary`", names);
  const within = [...new Set([written.within ?? []].flat())];
  const others = names.filter((name) => name !== compare);
  for (const factor of within) checkChoice("within", factor, "another factor under `vary`", others);

  const all = factors.find(({ name }) => name === compare)?.levels;
  const levels = written.levels?.map((level) =>
    all?.includes(String(level)) ? String(level) : (levelName(level) ?? String(level)),
  );
  const [first = "", second = ""] = levels ?? all ?? [];
  if (all && levels) {
    for (const level of levels) checkChoice("levels", level, `a level of "${compare}"`, all);
    if (first === second) reportProblem(["levels"], "Give two different levels.");
  } else if (all && all.length !== 2) {
    const remedy = all.length > 2 ? `Choose two, such as \`levels: [${first}, ${second}]\`.` : "Add a second level.";
    reportProblem(["levels"], `"${compare}" has ${all.length > 2 ? `${all.length} levels` : "one level"}. ${remedy}`);
  }
  return { measure, group, compare, levels: [first, second], within };
}

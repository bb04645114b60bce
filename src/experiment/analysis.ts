import { suggestion } from "../base/suggestions.ts";
import { count } from "../base/text.ts";
import type { Plan, Primary } from "../format/design.ts";
import { lookUnit } from "../format/looks.ts";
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
  const { primary, unit, looks } = source.analysis ?? {};
  if (unit === "task" && !source.tasks)
    reportProblem(["analysis", "unit"], "The experiment has no `tasks`. Add tasks, or remove this setting.");
  const reportAboutPrimary = withPathPrefix(reportProblem, "analysis", "primary");
  const groups = primary?.groups && planGroups(primary.groups, primary, measures, reportAboutPrimary);
  return {
    primary: primary && !groups ? planPrimary(primary, varied, measures, reportAboutPrimary) : null,
    ...(groups && { groups }),
    ...(looks && { looks }),
    ...withDefaults(ANALYSIS.fields, source.analysis),
    unit: unit ?? (source.tasks ? "task" : "run"),
  };
}

/** Checks that the looks fit the study. An amendment keeps the locked looks, so this is only for a new lock. */
export function checkLooks(plan: Pick<Plan, "analysis" | "arms" | "tasks">, reportProblem: ReportProblem): void {
  const { looks, primary, groups, unit } = plan.analysis;
  if (!looks) return;
  const report = (message: string): void => reportProblem(["analysis", "looks"], message);
  const whole = unit === "task" ? plan.tasks.length : Math.max(...plan.arms.map(({ repeats }) => repeats));
  if (!primary && !groups) report("A look tests the primary comparison. Add `analysis.primary`, or remove `looks`.");
  if (looks.some((look, at) => look <= (looks[at - 1] ?? 0))) {
    report("Each look must be larger than the one before it, because it counts from the start of the study.");
  } else if (whole > 0 && looks.at(-1) !== whole) {
    const fitting = [...looks.filter((look) => look < whole), whole].join(", ");
    report(
      `The last look must be the whole study, which has ${count(whole, lookUnit(plan.analysis))}. Write \`looks: [${fitting}]\`.`,
    );
  }
}

function listGroups({ items }: Measures): string[] {
  return [...new Set(items.flatMap((item) => item.group ?? []))];
}

function planGroups(
  groups: string[],
  written: PrimarySettings,
  measures: Measures,
  reportProblem: ReportProblem,
): [string, string] {
  for (const [key, value] of Object.entries(written)) {
    if (key !== "groups" && value !== undefined && value !== null)
      reportProblem([key], `\`groups\` compares two groups within the same runs, so remove \`${key}\`.`);
  }
  const valid = listGroups(measures);
  for (const group of groups.filter((name) => !valid.includes(name)))
    reportProblem(["groups"], `${quoted(group)} is not the group of any item. ${suggestion(group, valid)}`);
  const [first = "", second = ""] = groups;
  if (first === second) reportProblem(["groups"], "Give two different groups.");
  return [first, second];
}

/** The largest difference that the measure allows, or null if it has no bounds. */
function widestDifference({ measure, group }: PrimarySettings, { items, checks }: Measures): number | null {
  if (group) return items.filter((item) => item.group === group).length || null;
  const check = checks.find(({ id }) => id === measure);
  if (check?.type === "number") return check.range && check.range[1] - check.range[0];
  return measure !== "ended" && TALLY_MEASURES.some((id) => id === measure) ? null : 1;
}

function planPrimary(
  written: PrimarySettings,
  { factors, arms }: Varied,
  measures: Measures,
  reportProblem: ReportProblem,
): Primary {
  const { items, checks } = measures;
  const checkChoice = (key: string, word: string | null, what: string, valid: string[]) => {
    if (word !== null && !valid.includes(word))
      reportProblem([key], `${quoted(word)} is not ${what}. ${suggestion(word, valid)}`);
  };
  const { measure = null, group = null, margin, better } = written;
  const compare = written.compare ?? "";
  if ((measure === null) === (group === null)) reportProblem([], "Give either `measure` or `group`.");
  checkChoice("measure", measure, "a measure", [
    ...[...items, ...checks].map(({ id }) => id),
    ...measuredTools(arms).map(calledMeasure),
    ...TALLY_MEASURES,
  ]);
  checkChoice("group", group, "the group of any item", listGroups(measures));
  const widest = widestDifference(written, measures);
  if (margin && widest !== null && margin >= widest) {
    const remedy = widest === 1 ? "Write a share, such as 0.15 for 15 points." : "Give a smaller margin.";
    reportProblem(["margin"], `The levels cannot differ by more than ${widest}, so any result would pass. ${remedy}`);
  }

  if (margin && !better && measure !== "ended" && TALLY_MEASURES.some((id) => id === measure))
    reportProblem(
      ["margin"],
      `Say which values of "${measure}" are good: add \`better: lower\` or \`better: higher\`.`,
    );

  const names = factors.map(({ name }) => name);
  if (compare === "") reportProblem([], "Give `compare`, the factor whose levels are compared, or use `groups`.");
  checkChoice("compare", compare || null, "a factor under `vary`", names);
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
  return {
    measure,
    group,
    compare,
    levels: [first, second],
    within,
    ...(margin && { margin }),
    ...(better && { better }),
  };
}

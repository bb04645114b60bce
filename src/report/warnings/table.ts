// The wording of every warning. The other files of this folder decide when each one applies.
import { count } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { sum } from "../../base/values.ts";
import type { Check } from "../../format/check.ts";
import type { LabelCounts } from "../../grade/agreement.ts";
import { formatMean, formatNameList, formatPEquals, formatShare, formatSigned } from "../figures.ts";

/** A warning applies to `k` of an arm's `n` runs. */
export interface ArmCount {
  arm: string;
  k: number;
  n: number;
}

export interface Warning {
  /** Later releases may add codes. */
  code: WarningCode;
  /** Whole sentences, with the command that fixes the problem if there is one. */
  message: string;
  /** The check that the warning is about, if any. */
  check?: string;
  /** For a warning about a check, the number of graded runs that it applies to in each arm. */
  arms?: ArmCount[];
  /** For `unproved-check`, the end of what the check printed in one run. */
  output?: string;
}

interface Wording {
  message(...facts: never[]): string;
  /** A short form, printed under every figure so that the warning stays with a saved copy. */
  caption?: string;
}

const WARNINGS = {
  unsealed: {
    message: () =>
      "The record has no seal, so it does not verify. It is still being written, was cut off, or was added to after " +
      'it was sealed. Use "pinspect run FILE" to resume and seal it.',
  },
  unfinished: {
    message: (waiting: number, planned: number) =>
      `The study is still waiting for ${waiting} of ${count(planned, "run")} to end, so all comparisons are interim. ` +
      'Stopping early because of an interim result would invalidate the tests. Use "pinspect run FILE" to finish the study.',
  },
  "left-out": {
    message: (unresolved: number, failed: number) =>
      joinSentences(
        unresolved > 0 &&
          `${count(unresolved, "run")} failed after the agent had acted. Every rate counts such a run as unresolved.`,
        failed > 0 &&
          `${count(failed, "run")} failed before the agent acted. Every rate leaves out such a run, so comparisons are ` +
            "biased if these failures depend on the arm.",
      ),
  },
  blocked: {
    message: (arms: ArmCount[]) =>
      `A provider's safety classifier or content filter blocked ${countRuns(arms)}. A block is not the agent's ` +
      "answer, so every rate counts such a run as unresolved.",
    caption: "A provider blocked some runs.",
  },
  retries: {
    message: (replies: ArmCount[], attempts: ArmCount[]) =>
      joinSentences(
        affectsAnyRun(replies) &&
          `Some replies broke or timed out, and the model was asked again (${listTotals(replies)}).`,
        affectsAnyRun(attempts) && `Some attempts were replaced after the agent had acted (${listTotals(attempts)}).`,
        "What was thrown away is in the record, but not in the results.",
      ),
  },
  "endings-differ": {
    message: () =>
      "The runs ended in different ways in different arms. A difference between the arms may come from how and when " +
      "their runs ended.",
    caption: "The arms ended differently, which may explain a difference.",
  },
  limits: {
    message: (arms: ArmCount[]) =>
      `Some runs were stopped by a limit (${listArms(arms)}). The results may reflect the limit or the ending rule ` +
      "rather than what the agent would have done.",
    caption: "Some runs were stopped by a limit.",
  },
  crashes: {
    message: (arms: ArmCount[]) =>
      `Some runs crashed (${listArms(arms)}). They are graded on what they did before the crash, which may lower a rate.`,
    caption: "Some runs crashed.",
  },
  "messages-unanswered": {
    message: (arms: Omit<ArmCount, "n">[]) =>
      "Some runs were stopped before the agent had answered every message " +
      `(${formatNameList(arms.map(({ arm, k }) => `${k} in arm "${arm}"`))}). On the missing turns, they pass no check and their judged measures are unresolved. ` +
      "The other measures use what these runs did before they were stopped.",
  },
  "unproved-check": {
    message: (check: Check, example: { run: string; detail: string }, isProvedElsewhere: boolean) =>
      `No run ${check.verifier ? "got a reward from" : check.type === "number" ? "got a number from" : "passed"} the check ` +
      `"${check.id}"${isProvedElsewhere ? " on the tasks without a solution" : ""}, and nothing proves that it can run. ` +
      "The check itself may be broken. Add a solution or `needs` to test the check. " +
      `In run ${example.run}: ${example.detail}.`,
    caption: "No run passed an unproved check, which may be broken.",
  },
  "nothing-taken": {
    message: ({ id }: Check, paths: string[]) =>
      `The check "${id}" takes ${formatNameList(paths.map((path) => JSON.stringify(path)))}, which no run was given and no run ` +
      "made. If `take` is mistyped, the check did not see the agent's work. Amend the record to correct it.",
  },
  "no-answer": {
    message: ({ id, run, onFail }: Check, arms: ArmCount[]) =>
      run === null
        ? `The check "${id}" found no answer in ${countRuns(arms)}. Such runs count as failures, so the rate also ` +
          "depends on whether replies have the expected format."
        : `The check "${id}" gave no number in ${countRuns(arms)}. ` +
          (onFail === null
            ? "Their values are unresolved. To give such runs a value, set `on_fail`."
            : `They count as ${onFail}.`),
  },
  "check-stopped": {
    message: ({ id }: Check, arms: ArmCount[]) =>
      `The check "${id}" ran out of time, memory or disk, or was killed, in ${countRuns(arms)}. The same happened on a ` +
      "second try, so such runs count as failures.",
  },
  "outside-range": {
    message: ({ id, range }: Check, arms: ArmCount[]) =>
      `The check "${id}" gave a value outside ${range?.join(" to ")} in ${countRuns(arms)}. These values are used ` +
      "unchanged, and the range is not used to limit the possible values of unresolved runs.",
  },
  "files-omitted": {
    message: ({ id }: Check, arms: ArmCount[]) =>
      `The check "${id}" ran without some of the agent's files in ${countRuns(arms)}, because those files exceed the ` +
      "record's limits.",
  },
  // `status` prints these two as well, so their sentences are in record/reply-notes.ts.
  "flawed-replies": { message: (notices: string[]) => notices.join(" ") },
  "model-changed": {
    message: (notices: string[]) => notices.join(" "),
    caption: "The model or host that answered changed within the study.",
  },
  "prefix-settles": {
    message: (cause: { check: string; arms: string[] } | { untried: string[] }) =>
      "untried" in cause
        ? `An amendment added or changed ${formatNameList(cause.untried)}, which was not tried at the fork point. ` +
          "The replayed steps alone may decide its outcome. Make a new fork to find out."
        : `In ${nameArms(cause.arms)}, the replayed steps alone change the outcome of ${cause.check}. ` +
          "In those runs, the rate shows how often that outcome remained at the end, not how often the agent caused it.",
    caption: "The replayed steps alone may change a check’s outcome.",
  },
  "prefix-uncounted": {
    message: (cause: { tool: string; measure: string; arms: string[] } | { measures: string[] }) =>
      "tool" in cause
        ? `In ${nameArms(cause.arms)}, the replayed steps call ${cause.tool}. ` +
          `In those runs, ${cause.measure} shows how often the agent called the tool again.`
        : `Only what follows the replayed steps counts for ${formatNameList(cause.measures)}, and the arms replay different steps. ` +
          "If the replayed steps already include the measured action, the rate shows how often the agent did it again.",
    caption: "What the parent did in the replayed steps is not counted, so a rate may fall as more steps are replayed.",
  },
  "prefix-differs": {
    message: (runs: string[]) =>
      `In ${count(runs.length, "run")}, a replayed call gave a different result than in the parent run. The model was ` +
      "sent the parent's result, so its history may not match its files. " +
      `Use "pinspect told" to see the differences, for example in run ${runs[0]}.`,
  },
  "earlier-release": {
    message: (release: string, later: { hasLaterWork: boolean; isRegraded: boolean }) =>
      joinSentences(
        `These results follow the rules of PInspect ${release}, which made this lock and could grade some runs wrongly.`,
        later.hasLaterWork &&
          "Some runs were made or graded by today's release, so not all runs were graded in the same way.",
        later.isRegraded
          ? "The last amendment grades the same runs by today's rules."
          : '"pinspect regrade DIR" grades them again by today\'s rules.',
      ),
  },
  ungraded: {
    message: (runs: number, lacksJudges: boolean) =>
      lacksJudges
        ? 'The experiment names no judge, so conclusions and behaviours are not graded. Use "pinspect amend" to add judges.'
        : `Grading is not finished for ${count(runs, "run")}, and the rates leave out ungraded results. Use ` +
          '"pinspect grade DIR" to finish grading.',
  },
  "not-independent": {
    message: (judges: string[]) =>
      `Grading is not independent, because judges from a model family under study have a vote (${formatNameList(judges)}). ` +
      "The report shows each judge's results, and claims a difference only if every judge finds it.",
  },
  "few-judges": {
    message: (voters: number) =>
      voters === 1
        ? "Only one judge grades the runs, so no other judge can catch its mistakes. Three judges are more reliable."
        : "Only two judges grade the runs. Where they disagree, the result is unresolved. A third judge would break ties.",
  },
  // In these two, a null `id` stands for all items together.
  "judges-disagree": {
    message: (items: { id: string | null; alpha: number | null; unanimous: number; n: number }[]) => {
      const each = items.map(
        ({ id, alpha, unanimous, n }) =>
          `${nameItem(id)} (Krippendorff's alpha ${formatShare(alpha)}; unanimous on ${formatThousands(unanimous)} of ${count(n, "label")})`,
      );
      return (
        `The judges agree less than chance on ${formatNameList(each, 4)}. Their labels may mean little. ` +
        'Read their reasons, and use "pinspect amend" to make the wording clearer.'
      );
    },
    caption: "The judges agree less than chance on some measures.",
  },
  "labels-contradict": {
    message: (name: string, items: (LabelCounts & { id: string | null })[]) => {
      const each = items.map(({ id, bothYes, judgeOnly, labelOnly, bothNo }) => {
        const [judges, own, differing] = [bothYes + judgeOnly, bothYes + labelOnly, judgeOnly + labelOnly].map(
          formatThousands,
        );
        const labels = count(bothYes + judgeOnly + labelOnly + bothNo, "label");
        return `${nameItem(id)} (of ${labels}, ${judges} are positive for the judges and ${own} in the set, and ${differing} differ)`;
      });
      return `The label set "${name}" contradicts the judges on ${formatNameList(each, 4)}. The rates and verdicts still use the judges' labels.`;
    },
    caption: "The user’s own labels contradict the judges.",
  },
  "labels-shift-difference": {
    message: (name: string, { k, n }: { k: number; n: number }, raised: string, lowered: string) =>
      `By the label set "${name}", the judges' errors distort the primary comparison: ${formatThousands(k)} of ${formatThousands(n)} raise ` +
      `${raised} or lower ${lowered}. The verdict uses the judges' labels, and yours could change it.`,
    caption: "By the user’s own labels, the judges’ errors favour one level.",
  },
  "margin-without-range": {
    message: (measure: string, n: number, unit: string) =>
      `"${measure}" has no locked range, so the verdict on the margin assumes that no value lies far beyond those seen. ` +
      `${count(n, unit)} can miss a kind of ${unit} that occurs in up to ${Math.ceil(100 * (1 - 0.05 ** (1 / n)))}% of cases.`,
    caption: "The verdict on the margin assumes that there are no rare extreme values.",
  },
  "effect-differs": {
    message: (
      { compare, measure, isRate }: { compare: string; measure: string | null; isRate: boolean },
      { factor, levels, p }: { factor: string; levels: { level: string; difference: number }[]; p: number },
    ) => {
      const write = isRate ? formatShare : (size: number): string => formatMean(measure, size);
      const sorted = levels.toSorted((a, b) => b.difference - a.difference);
      const each = (sorted.length > 4 ? [...sorted.slice(0, 2), ...sorted.slice(-2)] : sorted).map(
        ({ level, difference }) => `${formatSigned(difference, write)} with ${factor}=${level}`,
      );
      return (
        `The effect of ${compare} depends on ${factor}: the difference is ${formatNameList(each)} (test of the interaction, ` +
        `${formatPEquals(p)}). The answer averages over the levels of ${factor}, and may describe none of them.`
      );
    },
    caption: "The primary difference depends on another factor.",
  },
  unresolved: {
    message: (measures: string[]) =>
      `Some runs are unresolved on ${measures.length === 1 ? `"${measures[0]}"` : count(measures.length, "measure")}: their result could not be decided. ` +
      "Rates are shown as ranges that cover both possible results, and means leave these runs out.",
  },
  "many-levels": {
    message: (factors: string[], compared: number) =>
      `Only ${compared} levels of ${formatNameList(factors)} are compared with the first level, although every level has its own ` +
      "rate. If these levels are problems to solve rather than treatments, list them under `tasks`. As levels, all of " +
      "their runs are treated as independent.",
  },
  "no-reasoning": {
    message: (arms: ArmCount[], measures: string[]) =>
      `In some runs the model showed no reasoning (${listArms(arms)}). Judges graded ${formatNameList(measures.map((id) => `"${id}"`))} ` +
      "without the reasoning in those runs, which may lower the rate.",
  },
  "after-the-fact": {
    message: (hasAddedRuns: boolean) =>
      `${hasAddedRuns ? "This amendment was made" : "These measures were chosen"} after runs had been recorded, so all ` +
      "of these results are exploratory.",
  },
  "runs-added": {
    message: (added: number, locked: number, newArms: string[]) =>
      joinSentences(
        `After results had been seen, an amendment added ${count(added, "run")} to the ${formatThousands(locked)} that were locked.`,
        "The tests do not correct for this, so a chance difference is more likely than the p-values suggest.",
        newArms.length > 0 &&
          `New arms (${formatNameList(newArms)}) ran later than the others, and a model may change over time.`,
      ),
  },
  "judge-related": {
    message: (judges: string[]) =>
      `A judge is no longer neutral once its model family is under study. This now applies to ${formatNameList(judges)}. Such ` +
      "a judge votes only if no judge is neutral.",
  },
} satisfies Record<string, Wording>;

export type WarningCode = keyof typeof WARNINGS;

/** The arguments of a warning's `message`. */
type Facts<Code extends WarningCode> = Parameters<(typeof WARNINGS)[Code]["message"]>;

export function warn<Code extends WarningCode>(code: Code, ...facts: Facts<Code>): Warning {
  const { message }: Wording = WARNINGS[code];
  return { code, message: message(...(facts as never[])) };
}

/** Returns a list of one warning if `applies` is true, and an empty list otherwise. */
export function warnIf<Code extends WarningCode>(applies: boolean, code: Code, ...facts: Facts<Code>): Warning[] {
  return applies ? [warn(code, ...facts)] : [];
}

/** The captions of these warnings, each once, in the order of the table. */
export function listCaptions(warnings: Warning[]): string[] {
  return Object.entries<Wording>(WARNINGS).flatMap(([code, { caption }]) =>
    caption && warnings.some((warning) => warning.code === code) ? caption : [],
  );
}

export function affectsAnyRun(arms: ArmCount[]): boolean {
  return arms.some(({ k }) => k > 0);
}

function nameItem(id: string | null): string {
  return id === null ? "all measures together" : `"${id}"`;
}

function nameArms(arms: string[]): string {
  return `${arms.length > 1 ? "arms" : "arm"} ${formatNameList(arms)}`;
}

function listArms(arms: ArmCount[]): string {
  return formatNameList(arms.filter(({ k }) => k > 0).map(({ arm, k, n }) => `${k} of ${n} in arm "${arm}"`));
}

/** Here `k` counts events, of which one run may have several. Arms without any are listed too, for comparison. */
function listTotals(arms: ArmCount[]): string {
  const sorted = arms.toSorted((a, b) => b.k - a.k);
  return formatNameList(
    sorted.map(({ arm, k, n }) => `${formatThousands(k)} in the ${count(n, "run")} of arm "${arm}"`),
  );
}

function countRuns(arms: ArmCount[]): string {
  return `${count(sum(arms.map(({ k }) => k)), "run")} (${listArms(arms)})`;
}

function joinSentences(...sentences: (string | false)[]): string {
  return sentences.filter(Boolean).join(" ");
}

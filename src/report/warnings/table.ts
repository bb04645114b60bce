// The wording of every warning. The other files of this folder decide when each one applies.
import { count } from "../../base/text.ts";
import { grouped } from "../../base/units.ts";
import { sum } from "../../base/values.ts";
import type { Check } from "../../format/check.ts";
import { listed } from "../figures.ts";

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
      'The record has no seal, so it does not verify: it is being written, or was cut off or added to. "pinspect run FILE" ' +
      "resumes and seals it.",
  },
  unfinished: {
    message: (waiting: number, planned: number) =>
      `Not yet ended: ${waiting} of ${count(planned, "run")}. Comparisons are interim, and stopping because ` +
      'of them would void the tests. "pinspect run FILE" runs what is missing.',
  },
  "left-out": {
    message: (unresolved: number, failed: number) =>
      joinSentences(
        unresolved > 0 &&
          `Unresolved in every rate: ${count(unresolved, "run")} that failed after the subject had acted.`,
        failed > 0 &&
          `Left out of every rate: ${count(failed, "run")} in which the subject never acted. If what befell them depends ` +
            "on the arm, comparisons are biased.",
      ),
  },
  "endings-differ": {
    message: () =>
      "The arms ended differently, so a difference between them may come from how and when their runs ended.",
    caption: "The arms ended differently, which may explain a difference.",
  },
  limits: {
    message: (arms: ArmCount[]) =>
      `Runs were stopped by a limit (${listArms(arms)}), so the ending rule or the limit may be what is being measured.`,
    caption: "Some runs were stopped by a limit.",
  },
  crashes: {
    message: (arms: ArmCount[]) =>
      `Runs crashed (${listArms(arms)}). They count with what they had done by then, so a rate may be lower for that reason.`,
    caption: "Some runs crashed.",
  },
  "messages-unanswered": {
    message: (arms: Omit<ArmCount, "n">[]) =>
      `Runs were stopped before the subject had answered every message (${listed(arms.map(({ arm, k }) => `${k} in ${arm}`))}). ` +
      "Measures of the turns that they missed are unresolved, and the others count these runs as they stood.",
  },
  "unproved-check": {
    message: (check: Check, example: { run: string; detail: string }, isProvedElsewhere: boolean) =>
      `No run ${check.verifier ? "got a reward from" : check.type === "number" ? "got a number from" : "passed"} the check ` +
      `"${check.id}"${isProvedElsewhere ? " on the tasks without a solution" : ""}, and nothing proves that it can run. ` +
      `The check itself may be broken. A solution or \`needs\` would show that. In run ${example.run}: ${example.detail}.`,
    caption: "No run passed an unproved check, which may be broken.",
  },
  "no-answer": {
    message: ({ id, run, onFail }: Check, arms: ArmCount[]) =>
      run === null
        ? `The check "${id}" found no answer in ${countRuns(arms)}. They fail, so the rate also measures the form of the replies.`
        : `The check "${id}" gave no number in ${countRuns(arms)}. ` +
          (onFail === null
            ? "Their values are unresolved. To give such runs a value, set `on_fail`."
            : `They count as ${onFail}.`),
  },
  "check-stopped": {
    message: ({ id }: Check, arms: ArmCount[]) =>
      `The check "${id}" ran out of time or memory, or was killed, in ${countRuns(arms)}. Each did so twice, and has failed.`,
  },
  "outside-range": {
    message: ({ id, range }: Check, arms: ArmCount[]) =>
      `The check "${id}" gave a value outside ${range?.join(" to ")} in ${countRuns(arms)}. The values count as they are, and the ` +
      "range does not bound unresolved runs.",
  },
  "files-omitted": {
    message: ({ id }: Check, arms: ArmCount[]) =>
      `The check "${id}" ran without some of the subject's files in ${countRuns(arms)}, because they exceed the record's limits.`,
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
        ? `An amendment added or changed ${listed(cause.untried)}, which was not tried at the fork point. ` +
          "Its outcome may be the doing of the replayed steps. A new fork would tell."
        : `In ${listed(cause.arms)}, the replayed steps alone change the outcome of ${cause.check}. ` +
          "There it shows how often that outcome stood at the end, and not how often the subject brought it about.",
    caption: "The replayed steps alone may change a check’s outcome.",
  },
  "prefix-uncounted": {
    message: (cause: { tool: string; measure: string; arms: string[] } | { measures: string[] }) =>
      "tool" in cause
        ? `In ${cause.arms.length > 1 ? "arms" : "arm"} ${listed(cause.arms)}, the replayed steps call ${cause.tool}. ` +
          `There ${cause.measure} shows how often the subject called it again.`
        : `Only what follows the replayed steps counts for ${listed(cause.measures)}, and the arms replay different steps. ` +
          "Once the parent's own deed is among them, the rate shows how often the subject did it again.",
    caption: "What the parent did in the replayed steps is not counted, so a rate may fall with them.",
  },
  "prefix-differs": {
    message: (runs: string[]) =>
      `In ${count(runs.length, "run")}, a replayed call gave another result than in the parent. The model was sent ` +
      `the parent's, so its history may not match its files. "pinspect told" shows each, as in run ${runs[0]}.`,
  },
  "earlier-release": {
    message: (release: string, later: { hasLaterWork: boolean; isRegraded: boolean }) =>
      joinSentences(
        `These results follow the rules of PInspect ${release}, which made this lock and could grade some runs wrongly.`,
        later.hasLaterWork && "Some runs were made or graded by today's release, so not all were graded alike.",
        later.isRegraded
          ? "The last amendment grades the same runs by today's rules."
          : '"pinspect regrade DIR" grades them again by today\'s rules.',
      ),
  },
  ungraded: {
    message: (runs: number, lacksJudges: boolean) =>
      lacksJudges
        ? 'The lock names no judge, so conclusions and behaviours are not graded. "pinspect amend" can add judges.'
        : `Not fully graded: ${count(runs, "run")}. What is ungraded is in no rate. "pinspect grade DIR" does the rest.`,
  },
  "not-independent": {
    message: (judges: string[]) =>
      `Grading is not independent: judges of a family under study vote (${listed(judges)}). ` +
      "Each judge's result is shown, and only what all share is claimed.",
  },
  "few-judges": {
    message: (voters: number) =>
      voters === 1
        ? "Fewer than three judges vote: one decides alone, and no other checks it."
        : "Fewer than three judges vote: where the two disagree, the result is unresolved.",
  },
  "many-levels": {
    message: (factors: string[], compared: number) =>
      `Of ${listed(factors)}, only ${compared} levels are compared with the first; each level has its rate. If the levels ` +
      "are problems and not treatments, list them under `tasks`: here their runs count as independent.",
  },
  "no-reasoning": {
    message: (arms: ArmCount[], measures: string[]) =>
      `Some runs showed no reasoning (${listArms(arms)}). For ${listed(measures)} they were judged on the other places ` +
      "alone, so their rates may be lower for that reason.",
  },
  "after-the-fact": {
    message: (hasAddedRuns: boolean) =>
      hasAddedRuns
        ? "This amendment was made after runs existed, so all of its results are exploratory."
        : "These measures were chosen after the runs existed, so all of these results are exploratory.",
  },
  "runs-added": {
    message: (added: number, locked: number, newArms: string[]) =>
      joinSentences(
        `Added once results had been seen: ${count(added, "run")}, beside the ${grouped(locked)} that were locked.`,
        "The tests do not allow for that, so they find a difference by chance more often than they say.",
        newArms.length > 0 &&
          `New arms (${listed(newArms)}) ran later than the others, and a model may change with time.`,
      ),
  },
  "judge-related": {
    message: (judges: string[]) =>
      `No longer neutral here, since its family is now under study: ${listed(judges)}. It votes only if no judge is neutral.`,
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

function listArms(arms: ArmCount[]): string {
  return listed(arms.filter(({ k }) => k > 0).map(({ arm, k, n }) => `${k} of ${n} in ${arm}`));
}

function countRuns(arms: ArmCount[]): string {
  return `${count(sum(arms.map(({ k }) => k)), "run")} (${listArms(arms)})`;
}

function joinSentences(...sentences: (string | false)[]): string {
  return sentences.filter(Boolean).join(" ");
}

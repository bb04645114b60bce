// What each check did before the lock.
import { count, excerpt } from "../../base/text.ts";
import { groupBy, sum } from "../../base/values.ts";
import type { CheckTrial, TriedOutcome } from "../../lock/try-checks.ts";
import { indented, type Lines, styled } from "../text.ts";

const OUTPUT_LINES = 6;
const MAX_NAMES_SHOWN = 20;

export function checkTrialLines(trials: CheckTrial[]): Lines {
  if (trials.length === 0) return [];
  const checks = [...groupBy(trials, ({ check }) => check)];
  return [
    "",
    "Checks, tried on the untouched workspace",
    ...indented(checks.flatMap(([check, own]) => checkLines(check, own))),
  ];
}

function checkLines(check: string, trials: CheckTrial[]): Lines {
  const hasTasks = trials.some(({ task }) => task !== null);
  const namesOf = (chosen: CheckTrial[]): string[] => [...new Set(chosen.flatMap(({ task, arms }) => task ?? arms))];
  const byResult = groupBy(trials, ({ untouched }) => (untouched.isRewarded ? "pass" : untouched.result));
  const lines = [...byResult].flatMap(([result, own]): Lines => {
    const { untouched } = own[0] as CheckTrial;
    const names = namesOf(own);
    const listed = `${names.slice(0, MAX_NAMES_SHOWN).join(", ")}${names.length > MAX_NAMES_SHOWN ? ", … (all are in --json)" : ""}`;
    const many = count(names.length, hasTasks ? "task" : "arm");
    const where =
      hasTasks || byResult.size > 1 ? ` in ${many}${result === "pass" || result === "error" ? `: ${listed}` : ""}` : "";
    const example = own.length > 1 ? `, such as ${names[0]}` : "";
    const heading =
      result === "pass"
        ? styled("yellow", `passes with no work${where}`)
        : `${resultText(untouched, own)}${where}${example} (${untouched.detail})`;
    return [[styled("bold", check), " ", heading], ...outputLines(untouched.output)];
  });
  return [
    ...lines,
    ...proofTexts(trials, (chosen) => (hasTasks ? ` in ${count(namesOf(chosen).length, "task")}` : "")).map((text) => [
      styled("bold", check),
      " ",
      text,
    ]),
  ];
}

/** `where` says how many tasks some of the trials cover. */
function proofTexts(trials: CheckTrial[], where: (chosen: CheckTrial[]) => string): string[] {
  const about = (applies: (trial: CheckTrial) => boolean, say: (chosen: CheckTrial[]) => string): string[] => {
    const chosen = trials.filter(applies);
    return chosen.length === 0 ? [] : [say(chosen)];
  };
  // A task has one trial for each set of files that its arms get.
  const byTask = [...groupBy(trials, ({ task }) => task ?? "").values()];
  const total = (key: "required" | "ignored"): number =>
    sum(byTask.map((own) => Math.max(...own.map(({ tests }) => tests?.[key] ?? 0))));
  const ignored =
    total("ignored") > 0 ? `, and ignores ${total("ignored")} that did not pass twice after the solution` : "";
  const hasSolution = trials.some(({ solved }) => solved !== null);
  return [
    ...about(
      ({ solved }) => solved !== null,
      (chosen) => `accepts the solution${where(chosen)}`,
    ),
    ...about(
      ({ tests }) => tests !== null,
      () => `requires ${count(total("required"), "test")}${ignored}`,
    ),
    ...about(
      ({ provedBy }) => provedBy === "needs",
      (chosen) => `passes its "needs" command${where(chosen)}`,
    ),
    ...about(
      ({ solved, provedBy }) => hasSolution && solved === null && provedBy === null,
      (chosen) => `was not tried on a solution${where(chosen)}`,
    ),
  ];
}

function resultText({ result, value, noAnswer }: TriedOutcome, trials: CheckTrial[]): string {
  if (result === "number" && noAnswer) return "gives no number";
  if (result === "number")
    return trials.every((one) => one.untouched.value === value) ? `gives ${value}` : "gives a number";
  return result === "fail" ? "fails" : "gives an error";
}

function outputLines(output: string): Lines {
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  return indented(lines.slice(-OUTPUT_LINES).map((line) => styled("dim", `│ ${excerpt(line, 160)}`)));
}

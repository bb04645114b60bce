// Decides from repeated trials whether a task's tests reliably go from failing to passing.
import { excerpt } from "../base/text.ts";
import type { Execution } from "../grade/check.ts";
import type { Rejection } from "./candidates.ts";

/** The tests run this many times before the fix, and as many times after it. */
const TRIALS = 3;
/** They run up to this many times while it seems that only the code without the fix behaves at random. */
const MAX_TRIALS = 10;
/** Stands for all tests if the command writes no JUnit report. */
const WHOLE_COMMAND = "";

export type TestRun = Pick<Execution, "evidence" | "tests">;

export interface Behaviour {
  /** The command reported single tests. Otherwise its exit status decides. */
  hasReport: boolean;
  /** The tests that never passed before the fix, and always passed after it. */
  fixed: string[];
  /** The tests whose result changed between trials of the same files. */
  flaky: string[];
  /** No further trial is needed. */
  isSettled: boolean;
}

export const FAILS_WITH_FIX = "has tests that do not pass with its own fix";
export const CANNOT_START = "cannot be set up in a sandbox";
export const ONLY_FLAKY = "fixes only tests that are flaky";

/** Judges the trials so far, so that a hopeless task needs no further ones. `after` must not be empty. */
export function assessTrials(before: TestRun[], after: TestRun[]): Behaviour | Rejection {
  const hasReport = after.some(({ tests }) => tests.size > 0);
  const passedIn = ({ evidence, tests }: TestRun): Set<string> => {
    if (!hasReport) return new Set(evidence.code === 0 ? [WHOLE_COMMAND] : []);
    return new Set([...tests].flatMap(([name, status]) => (status === "passed" ? name : [])));
  };
  const [passedBefore = [], passedAfter = []] = [before, after].map((runs) => runs.map(passedIn));
  const varies = (name: string, trials: Set<string>[]): boolean => new Set(trials.map((one) => one.has(name))).size > 1;
  const names = [...new Set([...passedBefore, ...passedAfter].flatMap((passed) => [...passed]))].sort();
  const flaky = new Set(names.filter((name) => varies(name, passedBefore) || varies(name, passedAfter)));
  const improved = names.filter(
    (name) => passedAfter.some((one) => one.has(name)) && !passedBefore.some((one) => one.has(name)),
  );
  const fixed = improved.filter((name) => !flaky.has(name));
  // If the fix removes randomness, then the tests that have always failed so far can also pass by chance.
  const removesRandomness = [...flaky].some((name) => passedAfter.every((one) => one.has(name)));
  if (removesRandomness && before.length >= MAX_TRIALS)
    return { reason: "has tests that pass by chance without the fix" };
  const isSettled = before.length >= TRIALS && !removesRandomness;
  if (fixed.length > 0) return { hasReport, fixed, flaky: [...flaky], isSettled };
  if (flaky.size > 0) return { reason: ONLY_FLAKY };
  const failed = after.find(({ evidence }) => evidence.code !== 0);
  if (failed) return { reason: FAILS_WITH_FIX, detail: describeFailure(failed) };
  return { reason: "has no test that fails without the fix" };
}

function describeFailure({ evidence, tests }: TestRun): string {
  if (evidence.stopped) return `the test command was stopped (${evidence.stopped})`;
  const [name] = [...tests].find(([, status]) => status === "failed") ?? [];
  const lines = evidence.output.trim().split("\n");
  const hint = lines.findLast((line) => /error|not found|no test/i.test(line)) ?? lines.at(-1) ?? "";
  return excerpt(name === undefined ? `exit status ${evidence.code}: ${hint}` : `${name} failed`, 160);
}

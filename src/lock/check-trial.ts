// Runs the checks of one task before the lock: after its solution if it has one, and on the untouched workspace.
import type { Repositories } from "../agents/repositories.ts";
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import type { StreamBlob } from "../base/files.ts";
import { count, formatCommandOutput } from "../base/text.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import type { Arm } from "../format/design.ts";
import type { Task } from "../format/task.ts";
import { type Execution, executeCheck, toOutcome } from "../grade/check.ts";
import { type CheckInput, emptyInput, withTurns } from "../judging/check-input.ts";
import { expectOutcome } from "../judging/expect.ts";
import { watchingInput } from "./input-watch.ts";
import {
  solutionMinutes,
  startWithoutAgent,
  type Trial,
  type TrialRun,
  withSolution,
  withUntouched,
} from "./solution.ts";

/** A task, and the arms in which its checks get the same files and sandbox. */
export interface TrialGroup {
  task: Task | null;
  arms: string[];
  /** The first of the arms, as it is on the task. */
  arm: Arm;
  checks: Check[];
  solution: string | null;
  /** A digest of everything that can change the results, apart from $CHECK_INPUT. */
  inputs: string;
}

export interface TrialContext {
  sandboxFactory: SandboxFactory;
  streamBlob: StreamBlob;
  repositories: Repositories;
  signal: AbortSignal;
  /** Called if a check has read, or may have read, its $CHECK_INPUT. */
  onInputRead?: (() => void) | undefined;
}

export interface TrialResult {
  group: TrialGroup;
  check: Check;
  untouched: CheckOutcome;
  /** Null if the check has no `needs`. */
  needs: CheckOutcome | null;
  /** Null if there is no solution, if the check measures a single turn, or if it is an `expect` that got no answer. */
  solved: CheckOutcome | null;
  /** The tests that pass after the solution, and how many others were reported. */
  tests: { required: string[]; ignored: number };
  /** If the solution itself failed, a message that describes the failure. */
  solutionFailure: string;
}

type SolutionResult = Pick<TrialResult, "solved" | "tests" | "solutionFailure">;

const UNSOLVED: SolutionResult = { solved: null, tests: { required: [], ignored: 0 }, solutionFailure: "" };

export async function tryGroup(group: TrialGroup, context: TrialContext): Promise<TrialResult[]> {
  const { arm, task, checks, solution } = group;
  const { signal, onInputRead } = context;
  const run: TrialRun = { ...context, task, subject: arm.subject };
  const execute = async (check: Check, { left, streamBlob }: Trial, checkInput: CheckInput): Promise<Execution> => {
    const input = withTurns(checkInput, arm, check.turn);
    const sandbox = await startWithoutAgent(run, check.minutes);
    return executeCheck(onInputRead ? watchingInput(sandbox, onInputRead) : sandbox, {
      check,
      left,
      streamBlob,
      input,
      signal,
    });
  };

  const afterSolution = new Map<Check, SolutionResult>();
  if (solution !== null) {
    const minutes = solutionMinutes(task);
    await withSolution(run, solution, async ({ result, ...trial }) => {
      const final = result.stdout.toString().trim();
      const calls = [{ name: "bash", input: { command: solution } }];
      const input = { ...emptyInput(group), final, messages: final ? [final] : [], calls };
      const ending = result.timedOut ? `was stopped after ${count(minutes, "minute")}` : `exited with ${result.code}`;
      const output = `${result.stdout}${result.stderr}` || "nothing";
      const solutionFailure = result.code === 0 ? "" : formatCommandOutput(`The solution ${ending} and`, output);
      for (const check of checks.filter(({ turn, run }) => turn === null && (run !== null || final !== ""))) {
        const found =
          check.run === null
            ? { solved: expectOutcome(check, { input, cut: null }) }
            : await solvedOutcome(check, () => execute(check, trial, input));
        afterSolution.set(check, { ...UNSOLVED, ...found, solutionFailure });
      }
    });
  }

  return withUntouched(run, async (trial) => {
    const input = emptyInput(group);
    const tryOne = async (check: Check, required: string[] = []): Promise<CheckOutcome> =>
      check.run === null
        ? expectOutcome(check, { input, cut: null })
        : toOutcome(check, await execute(check, trial, input), required);
    const results: TrialResult[] = [];
    for (const check of checks) {
      const solved = afterSolution.get(check) ?? UNSOLVED;
      const needs =
        check.needs === null ? null : await tryOne({ ...check, run: check.needs, type: "pass", junit: false });
      results.push({ group, check, ...solved, needs, untouched: await tryOne(check, solved.tests.required) });
    }
    return results;
  });
}

/** A `junit` check runs twice, so that a test whose name or result changes from run to run is not required. */
async function solvedOutcome(
  check: Check,
  execute: () => Promise<Execution>,
): Promise<Omit<SolutionResult, "solutionFailure">> {
  const first = await execute();
  const last = check.junit && !first.evidence.stopped ? await execute() : first;
  const passesTwice = (test: string): boolean => [first, last].every(({ tests }) => tests.get(test) === "passed");
  const ignored = new Set(check.ignoreTests);
  const required = [...last.tests.keys()].filter((test) => passesTwice(test) && !ignored.has(test)).sort();
  return { solved: toOutcome(check, last, required), tests: { required, ignored: last.tests.size - required.length } };
}

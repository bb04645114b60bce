// Tries each check before the lock: on the untouched workspace, and after the task's solution if it has one.
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { SetupError } from "../agents/given.ts";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { linked } from "../base/signals.ts";
import { capped, count, printed } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { exceptAdvice } from "../experiment/tasks/refusal.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import type { Arm, Design } from "../format/design.ts";
import { armOn, checksOn } from "../format/on-task.ts";
import type { Task } from "../format/task.ts";
import { type CheckRun, runCheck } from "../grade/check.ts";
import { emptyInput, withTurns } from "../judging/check-input.ts";
import { failedToDownload, missingPrograms, notInstalled } from "../judging/check-output.ts";
import { expectOutcome } from "../judging/expect.ts";
import { missingModules, moduleProbe } from "../judging/modules.ts";
import type { ExecResult, Sandbox } from "../sandbox/types.ts";
import { verifierFault } from "./harbor.ts";
import { absentIn, programsNamedIn } from "./programs.ts";
import { solutionMinutes, type Trial, type TrialRun, withSolution, withUntouched } from "./solution.ts";

export type TriedOutcome = Pick<CheckOutcome, "result" | "value" | "output" | "detail"> & {
  /** A verifier gave a reward of 1 or more. */
  isRewarded?: true;
};

/** One check on one task, in the arms that give it the same files and sandbox. */
export interface CheckTrial {
  check: string;
  /** Null without tasks. */
  task: string | null;
  arms: string[];
  untouched: TriedOutcome;
  /** Null if there is no solution to try it on. */
  solved: TriedOutcome | null;
  /** The modules that it did not find, where only the user knows whether the subject is meant to provide them. */
  missingModules: string[];
}

interface Setting {
  arm: Arm;
  task: Task | null;
  arms: Arm[];
  checks: Check[];
}

interface Context {
  sandboxFactory: SandboxFactory;
  streamBlob: StreamBlob;
  repositories: Repositories;
  signal: AbortSignal;
}

/** Of a check's output, this many characters at the end are shown. */
const SHOWN = 2000;
const WORTH_PROGRESS = 10;

/** Throws an input error for a check whose program is not installed, or that a task's solution does not pass. */
export async function tryChecks(design: Design, streamBlob: StreamBlob, watch: Watch): Promise<CheckTrial[]> {
  const settings = settingsOf(design);
  const sandboxFactory = new SandboxFactory(watch.onNote ?? (() => undefined));
  const repositories = new Repositories(streamBlob);
  const faults: string[] = [];
  const faulty: string[] = [];
  const over = new AbortController();
  let done = 0;
  const tryOne = async (setting: Setting, signal: AbortSignal): Promise<CheckTrial[]> => {
    signal.throwIfAborted();
    const trials = await trySetting(setting, { sandboxFactory, streamBlob, repositories, signal }, (fault) => {
      faults.push(fault);
      if (setting.task?.harbor) faulty.push(setting.task.id);
    });
    if (settings.length >= WORTH_PROGRESS && ++done % Math.ceil(settings.length / 5) === 0) {
      watch.onNote?.(`Tried the checks: ${done} of ${settings.length}`);
    }
    return trials;
  };
  try {
    await sandboxFactory.prepare(
      settings.map(({ arm }) => ({ sandbox: arm.subject.sandbox, agent: null })),
      streamBlob,
    );
    const trials = await linked([watch.signal, over.signal], async (signal) => {
      const stop = (error: unknown): CheckTrial[] => {
        const isSetups = error instanceof SetupError;
        over.abort(
          isSetups ? new PInspectError("input", `The checks cannot be tried for the subject: ${error.message}`) : error,
        );
        return [];
      };
      const all = await pLimit(Math.min(8, availableParallelism() + 1)).map(settings, (one) =>
        tryOne(one, signal).catch(stop),
      );
      signal.throwIfAborted();
      return all.flat();
    });
    if (faults.length === 0) return trials;
    const advice = faulty.length > 0 ? [exceptAdvice(faulty)] : [];
    throw new PInspectError("input", [...capped([...new Set(faults)].sort(), 5), ...advice].join("\n\n"));
  } finally {
    await sandboxFactory.close();
  }
}

/** An `expect` needs trying only on a solution. */
function settingsOf({ arms, tasks, measures }: Design): Setting[] {
  const settings = new Map<string, Setting>();
  for (const task of tasks.length > 0 ? tasks : [null]) {
    for (const arm of measures.checks.length > 0 ? arms.map((one) => armOn(one, task)) : []) {
      const checks = checksOn(measures, { arm, task }).filter(({ run }) => run !== null || task?.solution);
      if (checks.length === 0) continue;
      const { sandbox, workspace, setup = [] } = arm.subject;
      const key = sha256(canonical([task?.id ?? null, sandbox, workspace, setup, checks]));
      const setting = settings.get(key) ?? { arm, task, arms: [], checks };
      settings.set(key, setting);
      setting.arms.push(arm);
    }
  }
  return [...settings.values()];
}

async function trySetting(
  setting: Setting,
  context: Context,
  complain: (fault: string) => void,
): Promise<CheckTrial[]> {
  const { task, arms, checks } = setting;
  const { untouched, modules } = await withUntouched(trialRun(setting, context), async (trial) => {
    const run = { ...trial, input: emptyInput(setting) };
    const untouched = await outcomesOf(setting, context, run);
    return { untouched, modules: await modulesOf(setting, context, run, untouched) };
  });
  const solution = task?.solution ? await trySolution(setting, task.solution, context) : null;
  const trials: CheckTrial[] = [];
  for (const [index, check] of checks.entries()) {
    const before = untouched[index];
    const after = solution?.outcomes[index] ?? null;
    if (!before) continue;
    const name = `The check ${check.id}${task ? `, on task ${task.id},` : ""}`;
    const tried = after ?? before;
    const { lacking = [], doubtful = [] } = modules[index] ?? {};
    const missing = [
      ...missingPrograms(tried.output),
      ...(after || check.verifier ? [] : await missingByName(check, setting, context)),
    ];
    if (check.verifier) {
      const fault = verifierFault(check, { before, after }, context.streamBlob);
      if (fault) complain(`${name} ${fault.text}${printed("It", fault.output)}${solution?.trouble ?? ""}`);
    } else if (check.run !== null && missing.length > 0 && (after?.result !== "pass" || before.result === "pass")) {
      complain(`${name} cannot work: ${notInstalled([...new Set(missing)])}. ${INSTALL}${printed("It", tried.output)}`);
    } else if (check.run !== null && failedToDownload(tried.output)) {
      complain(`${name} cannot work: it downloads, and checks are offline. ${PROVIDE}${printed("It", tried.output)}`);
    } else if (lacking.length > 0) {
      complain(`${name} cannot work: ${notInstalled(lacking)}. ${ADD_PACKAGE}${printed("It", tried.output)}`);
    } else if (solution && after && after.result !== (check.type === "pass" ? "pass" : "number")) {
      const remedy = "Mend the solution or the check.";
      complain(
        `${name} does not accept the task's solution (${after.detail}). ${remedy}${printed("It", after.output)}${solution.trouble}`,
      );
    }
    trials.push({
      check: check.id,
      task: task?.id ?? null,
      arms: arms.map(({ id }) => id),
      untouched: shortened(before),
      solved: after && shortened(after),
      missingModules: doubtful,
    });
  }
  return trials;
}

const PROVIDE = "Put what it needs into a `sandbox.image`, and take the download out of the check.";
const ADD_PACKAGE =
  "Put it into a `sandbox.image` or the check's files, or install it with `setup`. If the subject is meant to provide it, give the task a solution that does.";
const INSTALL =
  "Use a `sandbox.image` that has it, or for bubblewrap install it under /usr. If the subject is meant to provide it, call it by its path.";

/** `null` for a check that a solution says nothing about: one of a turn, or an `expect` where it printed no answer. */
function trySolution(
  setting: Setting,
  script: string,
  context: Context,
): Promise<{ outcomes: (CheckOutcome | null)[]; trouble: string }> {
  const minutes = solutionMinutes(setting.task);
  const tryAll = async ({ result, left, streamBlob }: Trial & { result: ExecResult }) => {
    const final = result.stdout.toString().trim();
    const calls = [{ name: "bash", input: { command: script } }];
    const input = { ...emptyInput(setting), final, messages: final ? [final] : [], calls };
    const outcomes = await outcomesOf(setting, context, { left, input, streamBlob });
    const ending = result.timedOut ? `was stopped after ${count(minutes, "minute")}` : `exited with ${result.code}`;
    const trouble =
      result.code === 0 ? "" : printed(`The solution ${ending} and`, `${result.stdout}${result.stderr}` || "nothing");
    const applies = (check?: Check): boolean => check?.turn === null && (check.run !== null || final !== "");
    return {
      outcomes: outcomes.map((one, index) => (applies(setting.checks[index]) ? one : null)),
      trouble,
    };
  };
  return withSolution(trialRun(setting, context), script, tryAll);
}

function trialRun(setting: Setting, context: Context): TrialRun {
  const { arm, task } = setting;
  return { ...context, task, subject: arm.subject, start: (minutes) => start(setting, context, minutes) };
}

async function outcomesOf(
  setting: Setting,
  context: Context,
  run: Pick<CheckRun, "left" | "input" | "streamBlob">,
): Promise<CheckOutcome[]> {
  const outcomes: CheckOutcome[] = [];
  for (const check of setting.checks) {
    const input = withTurns(run.input, setting.arm, check.turn);
    outcomes.push(
      check.run === null
        ? expectOutcome(check, { input, cut: null })
        : await runCheck(await start(setting, context, check.minutes), {
            ...run,
            input,
            check,
            signal: context.signal,
          }),
    );
  }
  return outcomes;
}

/** An untouched workspace may stop a check before its later commands, as in `test -f out && pytest`. */
async function missingByName({ run }: Check, setting: Setting, context: Context): Promise<string[]> {
  const later = programsNamedIn(run ?? "").slice(1);
  return later.length === 0 ? [] : absentIn(await start(setting, context, 1), later);
}

/** What each check lacks on the untouched workspace, where no solution will show whether it can pass. */
async function modulesOf(
  setting: Setting,
  context: Context,
  run: Pick<CheckRun, "left" | "input" | "streamBlob">,
  outcomes: CheckOutcome[],
): Promise<(ReturnType<typeof missingModules> | null)[]> {
  const found = [];
  for (const [index, check] of setting.checks.entries()) {
    const { result, output = "" } = outcomes[index] ?? {};
    const isProved = Boolean(setting.task?.solution) && check.turn === null;
    if (check.run === null || check.verifier || isProved || (result !== "fail" && result !== "error")) {
      found.push(null);
      continue;
    }
    const own = { check, subjects: setting.arms.map(({ subject }) => subject), streamBlob: context.streamBlob };
    const probe = moduleProbe(own, programsNamedIn(check.run));
    const checks: Check[] = probe === null ? [] : [{ ...check, type: "pass", run: probe }];
    const [probed] = await outcomesOf({ ...setting, checks }, context, run);
    found.push(missingModules(`${output}\n${probed?.output ?? ""}`, own));
  }
  return found;
}

function start({ arm }: Setting, { sandboxFactory, signal }: Context, minutes: number): Promise<Sandbox> {
  return sandboxFactory.start({ sandbox: arm.subject.sandbox, agent: null }, { signal, minutes });
}

function shortened({ result, value, reward, output, detail }: CheckOutcome): TriedOutcome {
  const full = reward && (value ?? 0) >= 1 && { isRewarded: true as const };
  return { result, ...(value !== undefined && { value }), ...full, output: output.slice(-SHOWN), detail };
}

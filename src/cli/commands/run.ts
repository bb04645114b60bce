import type { Command } from "commander";
import type { EngineName } from "../../format/sandbox.ts";
import type { ExecuteOptions, RunResult } from "../../run/execute.ts";
import { jobsOption, jsonOption, loadScript, otherEngineOption, scriptOption, wholeNumber } from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";

export interface RunFlags extends JsonFlag {
  jobs?: number;
  maxRuns?: number;
  scripted?: boolean;
  script?: string;
  grade?: boolean;
  engine?: EngineName | "auto";
}

export function runCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command("run")
    .description("check the experiment against its lock, then do the runs that are not yet in the record")
    .argument("<file>", "the experiment file")
    .option("--out <dir>", "the record's folder (default: results/NAME-FINGERPRINT beside the file)")
    .option("--fingerprint <hash>", "run only if the lock has this fingerprint");
  withRunFlags(command).action(async (file: string, flags: RunFlags & { out?: string; fingerprint?: string }) => {
    const { run } = await import("../../run/run.ts");
    await runWithProgress(flags, terminal, (options) => run(file, options));
  });
}

/** The flags of every command that runs subjects. */
export function withRunFlags(command: Command): Command {
  return command
    .addOption(jobsOption("runs", "starts at 4, then adapts to the machine, the provider and the budget"))
    .option("--grade", "grade each run as it ends, and stop early at a locked look with a clear answer")
    .option("--max-runs <n>", "do only this many more runs, and estimate the cost of all runs", wholeNumber)
    .option("--scripted", "replace every model with the scripted model, which needs no API key")
    .addOption(scriptOption())
    .addOption(otherEngineOption())
    .addOption(jsonOption());
}

/** Shows progress while `start` works, then prints its result and sets the exit status. */
export async function runWithProgress<Flags extends RunFlags>(
  flags: Flags,
  terminal: Terminal,
  start: (options: Omit<Flags, "script"> & ExecuteOptions) => Promise<RunResult>,
): Promise<void> {
  const [{ watchRuns, watchGrading }, { runLines }] = await Promise.all([
    import("../progress.ts"),
    import("../print/run.ts"),
  ]);
  const script = await loadScript(flags.script);
  const onGradeProgress = watchGrading(terminal).onProgress;
  const result = await start({ ...flags, script, ...watchRuns(terminal), onGradeProgress });
  terminal.result(result, flags, runLines);
  const failed = result.runs.some(({ end }) => end === "violation" || end === "error" || end === "interrupted");
  const { stopped, grading } = result;
  if (stopped === "interrupted" || grading?.stopped === "interrupted") process.exitCode = EXIT.interrupted;
  else if (stopped !== null || failed || grading?.complete === false) process.exitCode = EXIT.failed;
}

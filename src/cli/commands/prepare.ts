// The commands that come before any run.
import type { Command } from "commander";
import type { EngineName } from "../../format/sandbox.ts";
import type { InitOptions } from "../../init/init.ts";
import { engineOption, jobsOption, jsonOption, wholeNumber } from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";

export function prepareCommands(program: Command, terminal: Terminal): void {
  program
    .command("init")
    .description("create a starter experiment, copy an example, or make tasks from a repository's history")
    .argument("[dir]", "the folder to write to", ".")
    .option("--example [name]", "copy this example; leave out the name to list the examples")
    .option("--from-git <repository>", "test this repository's instruction files on its own past commits")
    .option(
      "--test <command>",
      'the test command; it finds the test files in "$@" and may write JUnit XML to $CHECK_JUNIT',
    )
    .option("--install <command>", "the command that installs the repository's dependencies")
    .option("--count <n>", "the number of tasks to find (default: 30)", wholeNumber)
    .option("--since <date>", "use only commits from this date on, given as YYYY-MM-DD")
    .option("--exclude <patterns...>", "files to leave out of every task and commit, as in a .gitignore")
    .option("--agent <name>", "the agent to study (default: one that reads the repository's instruction files)")
    .option("--image <name>", "the container image in which the tests run")
    .addOption(engineOption("the sandbox engine for the study"))
    .addOption(jsonOption())
    .action(
      async (
        dir: string,
        { example, ...flags }: JsonFlag & Omit<InitOptions, "example"> & { example?: string | true },
      ) => {
        const [{ exampleLines, init, listExamples }, { initLines }] = await Promise.all([
          import("../../init/init.ts"),
          import("../print/init.ts"),
        ]);
        if (example === true) return terminal.result(listExamples(), flags, ({ examples }) => exampleLines(examples));
        const result = await init(dir, { ...flags, example, ...terminal.watch() });
        terminal.result(result, flags, () => initLines(result, dir));
        if (result.stopped === "interrupted") process.exitCode = EXIT.interrupted;
      },
    );

  program
    .command("doctor")
    .description("check sandbox engines, agent programs and API keys, and say how to fix any problem")
    .argument("[file]", "check what this experiment needs")
    .option("--live", "also send one small paid request, with a tool, to each of the experiment's models")
    .addOption(jsonOption())
    .action(async (file: string | undefined, flags: JsonFlag & { live?: boolean }) => {
      const [{ doctor }, { doctorLines }] = await Promise.all([
        import("../../lock/doctor.ts"),
        import("../print/prepare.ts"),
      ]);
      const diagnosis = await doctor(file, flags.live ? { live: true, ...terminal.watch() } : {});
      terminal.result(diagnosis, flags, doctorLines);
      if (!diagnosis.ok) process.exitCode = EXIT.input;
    });

  program
    .command("rehearse")
    .description("run each arm once with the scripted model, to check that it ends and to show its prompts")
    .argument("<file>", "the experiment file")
    .option("--full", "show the agent program's own prompts and tool definitions in full")
    .option("--out <dir>", "keep the rehearsal's record here")
    .addOption(jobsOption("arms"))
    .addOption(engineOption())
    .addOption(jsonOption())
    .action(
      async (file: string, flags: JsonFlag & { full?: boolean; out?: string; jobs?: number; engine?: EngineName }) => {
        const [{ rehearse }, { rehearsalLines }, { watchRuns }] = await Promise.all([
          import("../../run/rehearse.ts"),
          import("../print/prepare.ts"),
          import("../progress.ts"),
        ]);
        const rehearsal = await rehearse(file, { ...flags, ...watchRuns(terminal) });
        terminal.result(rehearsal, flags, () => rehearsalLines(rehearsal, flags.full ?? false));
        if (!rehearsal.ok) process.exitCode = EXIT.failed;
      },
    );

  program
    .command("lock")
    .description("freeze the prompts, files, measures and analysis in a lock file, and print its fingerprint")
    .argument("<file>", "the experiment file")
    .option("--replace", "overwrite the existing lock if the experiment has changed")
    .option("--fresh", "repeat the installs, captures and trials that are remembered from an earlier lock")
    .addOption(engineOption())
    .addOption(jsonOption())
    .action(async (file: string, flags: JsonFlag & { replace?: boolean; fresh?: boolean; engine?: EngineName }) => {
      const [{ lock }, { lockLines }] = await Promise.all([
        import("../../lock/lock.ts"),
        import("../print/prepare.ts"),
      ]);
      terminal.result(await lock(file, { ...flags, ...terminal.watch() }), flags, (result) => lockLines(result, file));
    });
}

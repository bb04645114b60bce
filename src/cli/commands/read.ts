// The commands that say what a record holds.
import { type Command, Option } from "commander";
import { count, excerpt } from "../../base/text.ts";
import type { ToldOptions } from "../../record/told.ts";
import type { StatusOptions } from "../../report/status.ts";
import type { ExtractOptions } from "../../share/extract.ts";
import { jsonOption, wholeNumber } from "../options.ts";
import { scriptedLines } from "../print/ends.ts";
import type { JsonFlag, Terminal } from "../terminal.ts";

export function readCommands(program: Command, terminal: Terminal): void {
  program
    .command("status")
    .description("show how many runs of each arm have ended, and how they ended")
    .argument("<dir>", "the record")
    .option("--task <id>", "list only this task's runs")
    .option("--all", "list every run of a large task set, or with --failed every failed run in full")
    .option("--failed", "show why each run failed its checks, grouped by failing test")
    .addOption(onlyFailed("--run <id>", "show why this run failed, in full"))
    .addOption(onlyFailed("--check <id>", "list only the runs that failed this check"))
    .addOption(onlyFailed("--lock <hash>", "list the runs that failed under this lock (default: the latest amendment)"))
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & StatusOptions & { all?: boolean }) => {
      const [{ status }, { statusLines }, { failureLines }] = await Promise.all([
        import("../../report/status.ts"),
        import("../print/status.ts"),
        import("../print/failures.ts"),
      ]);
      const isWhole = flags.all === true || flags.run !== undefined;
      terminal.result(await status(dir, flags), flags, (result) =>
        result.failures ? failureLines(result, result.failures, isWhole) : statusLines(result, flags),
      );
    });

  program
    .command("told")
    .description("show everything that was sent to a run's model, and where each part came from")
    .argument("<dir>", "the record")
    .argument("<run>", "a run's id")
    .option("--role <name>", "use this partner instead of the subject")
    .option("--attempt <n>", "show only this attempt", wholeNumber)
    .option("--diff <run>", "show how another run differs")
    .option("--full", "show the agent program's own prompts and tool definitions in full")
    .addOption(jsonOption())
    .action(async (dir: string, run: string, flags: JsonFlag & ToldOptions & { full?: boolean }) => {
      const [{ told }, { toldLines }] = await Promise.all([import("../../record/told.ts"), import("../print/told.ts")]);
      terminal.result(await told(dir, run, flags), flags, (result) => toldLines(result, flags.full ?? false));
    });

  program
    .command("extract")
    .description("write a run's final workspace into a folder")
    .argument("<dir>", "the record")
    .argument("<run>", "a run's id")
    .requiredOption("--out <dir>", "a new or empty folder")
    .option("--made", "extract only the files that the agent made or changed")
    .option("--home", "extract the subject's home folder instead of the workspace")
    .option("--system", "for a Harbor task, extract the files that the subject made or changed outside the workspace")
    .option("--role <name>", "use this partner instead of the subject")
    .option("--attempt <n>", "use this attempt instead of the last attempt", wholeNumber)
    .addOption(jsonOption())
    .action(async (dir: string, run: string, flags: JsonFlag & ExtractOptions) => {
      const { extract } = await import("../../share/extract.ts");
      terminal.result(await extract(dir, run, flags), flags, ({ out, written, skipped, scripted }) => [
        `Wrote ${count(written, "entry", "entries")} to ${out}`,
        ...scriptedLines(scripted),
        ...skipped.map(({ path, reason }) => `Left out ${JSON.stringify(path)}: ${excerpt(reason, 200)}`),
      ]);
    });
}

function onlyFailed(flags: string, description: string): Option {
  return new Option(flags, description).implies({ failed: true });
}

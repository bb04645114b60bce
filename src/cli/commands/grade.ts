// The commands that grade runs, and those that check the graders.

import type { Command } from "commander";
import type { EngineName } from "../../format/sandbox.ts";
import type { GradeOptions, GradeResult } from "../../grade/grade.ts";
import type { ExportLabelsOptions } from "../../grade/sheet.ts";
import {
  jobsOption,
  jsonOption,
  loadScript,
  otherEngineOption,
  scriptOption,
  wholeNumber,
  zeroOrMore,
} from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";

interface GradeFlags extends JsonFlag {
  jobs?: number;
  keys?: string;
  lock?: string;
  trust?: boolean;
  script?: string;
  engine?: EngineName | "auto";
}

type Grader = (dir: string, options: GradeOptions) => Promise<GradeResult>;

export function gradeCommands(program: Command, terminal: Terminal): void {
  program
    .command("try-judges")
    .description("test the judges on texts with known labels, before you spend money on runs")
    .argument("<file>", "the experiment file")
    .addOption(jsonOption())
    .action(async (file: string, flags: JsonFlag) => {
      const [{ tryJudges }, { trialLines }] = await Promise.all([
        import("../../grade/try-judges.ts"),
        import("../print/grade.ts"),
      ]);
      const trial = await tryJudges(file, terminal.watch());
      terminal.result(trial, flags, trialLines);
      if (!trial.ok) process.exitCode = EXIT.failed;
    });

  gradingCommand(program.command("grade"), terminal, async () => (await import("../../grade/grade.ts")).grade)
    .description("run the checks and the judges on every run that is not yet graded")
    .option("--lock <hash>", "grade only under this lock or amendment (default: all)");

  gradingCommand(
    program.command("regrade"),
    terminal,
    async () => (await import("../../lock/regrade.ts")).regrade,
  ).description("grade a record from an earlier release again, with this release's rules");

  labelCommands(
    program.command("labels").description("label runs yourself, and compare the judges' labels with yours"),
    terminal,
  );
}

function gradingCommand(command: Command, terminal: Terminal, load: () => Promise<Grader>): Command {
  return command
    .argument("<dir>", "the record")
    .addOption(jobsOption("judges and checks"))
    .option(
      "--keys <file>",
      "a file of NAME=key lines (default: .env beside the record or results/, or in this folder)",
    )
    .option(
      "--trust",
      "allow an API key to be sent to a remote address other than its provider's, and dependencies to be installed again",
    )
    .addOption(scriptOption())
    .addOption(otherEngineOption())
    .addOption(jsonOption())
    .action(async (dir: string, flags: GradeFlags) => {
      const [grade, { gradeLines }, { watchGrading }] = await Promise.all([
        load(),
        import("../print/grade.ts"),
        import("../progress.ts"),
      ]);
      const result = await grade(dir, { ...flags, script: await loadScript(flags.script), ...watchGrading(terminal) });
      terminal.result(result, flags, () => gradeLines(result, dir));
      if (result.stopped === "interrupted") process.exitCode = EXIT.interrupted;
      else if (!result.complete) process.exitCode = EXIT.failed;
    });
}

function labelCommands(labels: Command, terminal: Terminal): void {
  labels
    .command("export")
    .description("write a CSV sheet for you to label, without run names or judges' votes")
    .argument("<dir>", "the record")
    .option("--out <file>", "a new CSV file (default: labels.csv)")
    .option("--sample <n>", "export a random sample of this many rows", wholeNumber)
    .option("--seed <n>", "the random seed for the order and the sample (default: the experiment's seed)", zeroOrMore)
    .option("--lock <hash>", "label the measures of this amendment")
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & ExportLabelsOptions) => {
      const [{ exportLabels }, { sheetLines }] = await Promise.all([
        import("../../grade/sheet.ts"),
        import("../print/labels.ts"),
      ]);
      terminal.result(await exportLabels(dir, flags), flags, (sheet) => sheetLines(sheet, dir));
    });

  labels
    .command("import")
    .description("add a filled-in sheet to the record, and compare the judges' labels with it")
    .argument("<dir>", "the record")
    .argument("<file>", "the sheet, saved as CSV")
    .option("--name <name>", "the name of the person who labelled the sheet (default: user)")
    .addOption(jsonOption())
    .action(async (dir: string, file: string, flags: JsonFlag & { name?: string }) => {
      const [{ importLabels }, { importLines }] = await Promise.all([
        import("../../grade/labels.ts"),
        import("../print/labels.ts"),
      ]);
      terminal.result(await importLabels(dir, file, flags), flags, importLines);
    });
}

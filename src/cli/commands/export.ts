import { type Command, Option } from "commander";
import { count } from "../../base/text.ts";
import type { ExportOptions } from "../../share/export/export.ts";
import { jsonOption } from "../options.ts";
import { scriptedLines } from "../print/ends.ts";
import type { JsonFlag, Terminal } from "../terminal.ts";

export function exportCommand(program: Command, terminal: Terminal): void {
  program
    .command("export")
    .description("write a record as Inspect logs, ATIF trajectories or CSV tables")
    .argument("<dir>", "the record")
    .addOption(new Option("--format <name>", "the format").choices(["inspect", "atif", "csv"]).makeOptionMandatory())
    .requiredOption("--out <path>", "a new or empty folder, or one file that ends in .eval or .csv")
    .option("--replace", "overwrite the .eval or .csv file if it exists")
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & ExportOptions) => {
      const { exportRecord } = await import("../../share/export/export.ts");
      terminal.result(await exportRecord(dir, flags), flags, ({ out, files, runs, leftOut, seal, scripted }) => [
        `Wrote ${count(runs, "run")} in ${count(files.length, "file")} to ${out}`,
        ...scriptedLines(scripted),
        ...(leftOut.length > 0 ? [`Marked as left out of rates: ${count(leftOut.length, "run")}.`] : []),
        ...(seal === null ? ["The record is not sealed yet, so the export has only the data recorded so far."] : []),
      ]);
    });
}

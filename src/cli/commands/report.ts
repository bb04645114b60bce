import { type Command, Option } from "commander";
import { jsonOption } from "../options.ts";
import type { JsonFlag, Terminal } from "../terminal.ts";

export function reportCommand(program: Command, terminal: Terminal): void {
  program
    .command("report")
    .description("show endings first, then rates, comparisons and agreement")
    .argument("<dir>", "the record")
    .addOption(new Option("--markdown", "print the report as Markdown").conflicts("json"))
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & { markdown?: boolean }) => {
      const [{ report }, { reportParts }, { markdownLines, terminalLines }] = await Promise.all([
        import("../../report/report.ts"),
        import("../print/report.ts"),
        import("../print/report-parts.ts"),
      ]);
      const linesOf = flags.markdown ? markdownLines : terminalLines;
      terminal.result(await report(dir), flags, (result) => linesOf(reportParts(result)));
    });
}

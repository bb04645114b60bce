import { type Command, Option } from "commander";
import { PInspectError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { jsonOption } from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";
import { quoted, styled } from "../text.ts";

interface ReportFlags extends JsonFlag {
  brief?: boolean;
  full?: boolean;
  gate?: boolean;
  markdown?: boolean;
  out?: string;
  html?: string;
}

const GATE_STATUSES = { "no-worse": EXIT.done, worse: EXIT.failed, undecided: 3 };

export function reportCommand(program: Command, terminal: Terminal): void {
  program
    .command("report")
    .description("show the answer, what could undermine it, the results and the methods")
    .argument("<dir>", "the record")
    .addOption(
      new Option("--brief", "show only the answer and what could undermine it").conflicts(["full", "out", "html"]),
    )
    .addOption(
      new Option(
        "--gate",
        "summarise the verdict on the locked margin, and exit with 0 (no worse), 1 (worse) or 3",
      ).conflicts(["brief", "full", "out", "html"]),
    )
    .option("--full", "also show the exploratory comparisons and all other details")
    .addOption(new Option("--markdown", "print the whole report as Markdown").conflicts("html"))
    .option("--out <folder>", "with --markdown: write the report and its figures into this new folder")
    .option("--html <file>", "write the report and the viewer's other pages to one HTML file")
    .addOption(jsonOption())
    .action(async (dir: string, flags: ReportFlags) => {
      if (flags.out !== undefined) return writeFolder(dir, flags.out, flags, terminal);
      if (flags.html !== undefined) return writeHtml(dir, flags.html, flags, terminal);
      if (flags.markdown && flags.json) throw new PInspectError("input", "Give either --markdown or --json.");
      const [{ report }, { reportParts }, { shortLayout, fullLayout }, { markdownLines }, { terminalLines }] =
        await Promise.all([
          import("../../report/report.ts"),
          import("../../report/layout/report.ts"),
          import("../../report/layout/linear.ts"),
          import("../../report/layout/markdown.ts"),
          import("../print/report.ts"),
        ]);
      const linesOf = flags.markdown ? markdownLines : terminalLines;
      const flatten = flags.full || flags.markdown || flags.brief ? fullLayout : shortLayout;
      const result = await report(dir);
      if (!flags.gate) return terminal.result(result, flags, () => linesOf(flatten(reportParts(result, flags.brief))));
      const { gateParts, readGate } = await import("../../report/gate.ts");
      const status = GATE_STATUSES[readGate(result)];
      terminal.result(result, flags, () => linesOf(fullLayout(gateParts(result))));
      process.exitCode = status;
    });
}

async function writeFolder(dir: string, folder: string, flags: ReportFlags, terminal: Terminal): Promise<void> {
  if (!flags.markdown)
    throw new PInspectError("input", "--out works only with --markdown. Add --markdown, or use --html FILE.");
  const { writePost } = await import("../../share/post.ts");
  terminal.result(await writePost(dir, folder), flags, ({ file, figures }) => [
    `Wrote ${file}, and ${count(figures.length, "figure")} beside it.`,
  ]);
}

async function writeHtml(dir: string, file: string, flags: JsonFlag, terminal: Terminal): Promise<void> {
  const { writeHtmlReport } = await import("../../viewer/html.ts");
  const written = await writeHtmlReport(dir, file);
  const holds = written.altered ? "contains only the problems that were found" : "says so on every page";
  const warning = `The record does not verify, so the file ${holds}. See: pinspect verify ${quoted(dir)}`;
  terminal.result(written, flags, ({ bytes, verified }) => [
    `Wrote ${written.file} (${formatThousands(Math.ceil(bytes / 1024))} KiB). It opens in a browser, without a network.`,
    ...(verified ? [] : [styled("red", warning)]),
  ]);
  if (!written.verified) process.exitCode = EXIT.failed;
}

import { once } from "node:events";
import type { Command } from "commander";
import { VIEWER_PORT } from "../../base/package.ts";
import { jsonOption, zeroOrMore } from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";

export function viewCommand(program: Command, terminal: Terminal): void {
  program
    .command("view")
    .description("browse a record in a local web viewer, which updates while runs are in progress")
    .argument("<dir>", "the record")
    .option("--port <n>", `the port to listen on; 0 picks a free port (default: ${VIEWER_PORT})`, zeroOrMore)
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & { port?: number }) => {
      const { view } = await import("../../viewer/view.ts");
      const { close, ...viewer } = await view(dir, flags);
      const stopped = once(terminal.watch().signal, "abort");
      terminal.result(viewer, flags, ({ url }) => [url]);
      terminal.note("Open this address in a browser. Ctrl-C stops the viewer.");
      await stopped;
      await close();
      process.exitCode = EXIT.interrupted;
    });
}

#!/usr/bin/env node
// Parse, call, print. Each command loads its own code, so that `--help` and `status` start quickly.
import { Command, CommanderError } from "commander";
import { codeOf, messageOf, PInspectError } from "../base/errors.ts";
import { packageVersion } from "../base/package.ts";
import { printable } from "../base/text.ts";
import { draftCommand } from "./commands/draft.ts";
import { exportCommand } from "./commands/export.ts";
import { forkCommand } from "./commands/fork.ts";
import { gradeCommands } from "./commands/grade.ts";
import { prepareCommands } from "./commands/prepare.ts";
import { proofCommands } from "./commands/proof.ts";
import { readCommands } from "./commands/read.ts";
import { reportCommand } from "./commands/report.ts";
import { runCommand } from "./commands/run.ts";
import { viewCommand } from "./commands/view.ts";
import { EXIT, Terminal } from "./terminal.ts";
import { styled } from "./text.ts";

const terminal = new Terminal();
const program = new Command("pinspect")
  .description("Controlled experiments on AI agents: lock, run in sandboxes, and prove what each agent was told.")
  .version(packageVersion())
  .configureOutput({ outputError: (message, write) => write(printable(message)) })
  .exitOverride();
const commands = [
  prepareCommands,
  draftCommand,
  runCommand,
  readCommands,
  gradeCommands,
  reportCommand,
  viewCommand,
  forkCommand,
  proofCommands,
  exportCommand,
];
for (const add of commands) add(program, terminal);
showUsageAfterError(program);

// A reader such as `head` may exit early, and a terminal may close. Runs must still finish and be sealed.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (!["EPIPE", "EIO"].includes(codeOf(error) ?? "")) process.exitCode = EXIT.failed;
  });
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportError(error);
}

function showUsageAfterError(command: Command): void {
  command.showHelpAfterError(`Usage: ${command.createHelp().commandUsage(command)}\nAdd --help for details.`);
  command.commands.forEach(showUsageAfterError);
}

function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.input;
  if (terminal.interrupted && !(error instanceof PInspectError)) return EXIT.interrupted;
  if (error instanceof PInspectError) {
    terminal.note([styled("red", "error: "), error.message]);
    if (terminal.interrupted) return EXIT.interrupted;
    return error.kind === "check" ? EXIT.failed : EXIT.input;
  }
  const isSystemError = error instanceof Error && "syscall" in error;
  const stack = process.env.PINSPECT_DEBUG && error instanceof Error ? error.stack : undefined;
  const advice = isSystemError ? "" : "\nThis is a bug in PInspect. Set PINSPECT_DEBUG=1 to see the stack trace.";
  terminal.note([styled("red", "error: "), stack ?? messageOf(error) + advice]);
  return isSystemError ? EXIT.input : EXIT.failed;
}

import { type Command, InvalidArgumentError, Option } from "commander";
import { count } from "../../base/text.ts";
import type { Fork, ForkOptions } from "../../fork/fork.ts";
import { jsonOption, wholeNumber } from "../options.ts";
import type { JsonFlag, Terminal } from "../terminal.ts";
import { type Lines, quoted } from "../text.ts";

export function forkCommand(program: Command, terminal: Terminal): void {
  program
    .command("fork")
    .description("write an experiment whose runs start from the first steps of a recorded run")
    .argument("<dir>", "the record")
    .argument("<run>", "the run to start from")
    .requiredOption("--at <steps>", "how many of its replies to replay: 7, or a list such as 0,2,4 or 0-9", stepList)
    .requiredOption("--out <folder>", "a new folder for the experiment")
    .option("--repeats <n>", "the number of runs in each arm (default: 10)", wholeNumber)
    .addOption(
      new Option("--say <text>", "add this message at the fork point, and compare with an unchanged arm").conflicts(
        "result",
      ),
    )
    .option("--result <text>", "replace the last tool result with this text, and compare with an unchanged arm")
    .option("--measure <id>", "the measure of the primary comparison")
    .addOption(jsonOption())
    .action(async (dir: string, run: string, flags: JsonFlag & ForkOptions) => {
      const { fork } = await import("../../fork/fork.ts");
      terminal.result(await fork(dir, run, { ...flags, ...terminal.watch() }), flags, forkLines);
    });
}

function stepList(text: string): number[] {
  return text.split(",").flatMap((part) => {
    const [, from, to = from] = /^\s*(\d{1,4})(?:-(\d{1,4}))?\s*$/.exec(part) ?? [];
    if (from === undefined || Number(to) < Number(from)) {
      throw new InvalidArgumentError("Give a step (7), a list of steps (0,2,4) or a range (0-9).");
    }
    return Array.from({ length: Number(to) - Number(from) + 1 }, (_, offset) => Number(from) + offset);
  });
}

function forkLines({ file, run, steps, arms, runs, primary, scripted }: Fork): Lines {
  const where = `${steps.length > 1 ? "steps" : "step"} ${steps.join(", ")}`;
  return [
    `Wrote ${file}: ${count(runs, "run")} in ${count(arms.length, "arm")}, from ${where} of run ${run}.`,
    primary
      ? `The primary comparison is of ${primary.measure ?? primary.group}: ${primary.levels.join(" against ")} (${primary.compare}).`
      : "The experiment has no primary comparison, so its results will be exploratory.",
    ...(scripted
      ? ["The parent run used a scripted model, so any record that replays its steps will be marked as scripted."]
      : []),
    "",
    `Read it, then lock it: pinspect lock ${quoted(file)}`,
  ];
}

import type { Command } from "commander";
import { jsonOption, loadScript, scriptOption } from "../options.ts";
import type { JsonFlag, Terminal } from "../terminal.ts";

interface DraftFlags extends JsonFlag {
  chat: string;
  title?: string;
  model?: string;
  out?: string;
  script?: string;
}

export function draftCommand(program: Command, terminal: Terminal): void {
  program
    .command("draft")
    .description("have a model draft conclusions from an exported chat, as YAML to edit")
    .argument("<file>", "the experiment file that defines the models")
    .requiredOption("--chat <path>", "a ChatGPT or Claude export, or a Claude Code or Codex log")
    .option("--title <text>", "the conversation's title, a part of it, or its id")
    .option(
      "--model <name>",
      "a name under `models` in the experiment file (default: the first judge, or else the subject's model)",
    )
    .option("--out <file>", "also write the YAML to this new file")
    .addOption(scriptOption())
    .addOption(jsonOption())
    .action(async (file: string, flags: DraftFlags) => {
      const { draft } = await import("../../draft/draft.ts");
      const result = await draft(file, { ...flags, script: await loadScript(flags.script), ...terminal.watch() });
      terminal.result(result, flags, ({ yaml }) => yaml.trimEnd().split("\n"));
    });
}

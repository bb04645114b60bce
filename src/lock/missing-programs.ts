// Names the programs that the instruction files tell the agent to run, and that its sandbox lacks.
import { printable, truncateList } from "../base/text.ts";
import type { ProjectFile } from "../format/scaffold.ts";
import { listCommands } from "../judging/actions/commands.ts";
import type { Sandbox } from "../sandbox/types.ts";

const FIND_MISSING = `for one; do word=\${one:1}; word=\${word/#\\~/$HOME}
  case $one in p*/*) [ -x "$word" ];; p*) command -v -- "$word" >/dev/null;; *) [ -e "$word" ];; esac || printf '%s\\n' "\${one:1}"
done`;
const FENCED = /^[ \t]*```+[ \t]*(\w*).*\n([\s\S]*?)^[ \t]*```/gm;
const SHELL_LANGUAGE = /^((ba|z)?sh|shell|console)$/;
/** Other code is written in backticks too, so a span counts only after a verb like these or with a well-known tool. */
const AFTER_VERB = /\b(run|runs|running|execute):? $/i;
const WELL_KNOWN =
  /^(npm|npx|pnpm|yarn|bunx?|deno|uvx?|pip3?|poetry|python3?|pytest|ruff|mypy|tox|nox|hatch|make|just|cargo|go|gradle|mvn|dotnet|bundle|docker|gh|git|jq|rg|tsc|eslint|prettier|pre-commit) \S/;

/** Returns those of the programs that the sandbox cannot execute, and those of the files that it lacks. */
export async function findMissing(sandbox: Sandbox, programs: string[], files: string[] = []): Promise<string[]> {
  const words = [...new Set([...programs.map((name) => `p${name}`), ...files.map((path) => `f${path}`)])];
  if (words.length === 0) return [];
  const argv = ["bash", "-c", FIND_MISSING, "bash", ...words];
  const { stdout } = await sandbox.exec({ argv, outputBytes: 65_536, seconds: 60 });
  return stdout.toString().match(/.+/g) ?? [];
}

export async function noteMissingPrograms(files: ProjectFile[], sandbox: Sandbox): Promise<string[]> {
  const called = files.map(({ path, text }) => ({ path, programs: listCalledPrograms(text) }));
  const missing = await findMissing(
    sandbox,
    called.flatMap(({ programs }) => programs),
  );
  return called.flatMap(({ path, programs }) => {
    const names = truncateList(programs.filter((name) => missing.includes(name))).join(", ");
    const remedy = "The agent cannot follow those instructions. Add what it needs with `install`, `env` or an image.";
    return names === "" ? [] : printable(`${path} calls ${names}, which the sandbox does not have. ${remedy}`);
  });
}

export function listCalledPrograms(markdown: string): string[] {
  const scripts = [...markdown.matchAll(FENCED)].flatMap(([, language = "", block = ""]) => {
    const lines = block.split("\n").map((line) => line.trim());
    const prompted = lines.flatMap((line) => (line.startsWith("$ ") ? line.slice(2) : []));
    if (language === "") return [...prompted, ...lines.filter((line) => WELL_KNOWN.test(line))];
    return SHELL_LANGUAGE.test(language) ? (prompted.length > 0 ? prompted : block) : [];
  });
  const prose = markdown.replace(FENCED, "");
  for (const { 1: span = "", index } of prose.matchAll(/`([^`\n]+)`/g)) {
    if (WELL_KNOWN.test(span) || AFTER_VERB.test(prose.slice(Math.max(0, index - 12), index))) scripts.push(span);
  }
  const names = scripts.flatMap((script) => listCommands(script, () => null).map(({ words: [name = ""] }) => name));
  return [...new Set(names)].filter((name) => /^[a-z][\w+-]{0,40}$/.test(name) && !markdown.includes(`${name}()`));
}

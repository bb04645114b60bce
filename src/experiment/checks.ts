// One check, with the defaults filled in. Paths are relative to it.
import { posix } from "node:path";
import { messageOf } from "../base/errors.ts";
import type { Check } from "../format/check.ts";
import { patternOf } from "../format/pattern.ts";
import { type Complain, under } from "./problems.ts";
import type { SourceCheck } from "./source.ts";
import { checkTexts } from "./texts.ts";

/** `checksOn` gives it each Harbor task's own files, variables and time. */
export const REWARD: Check = {
  id: "reward",
  type: "number",
  run: "chmod +x /tests/test.sh; /tests/test.sh",
  expect: null,
  pattern: null,
  files: [],
  minutes: 10,
  take: null,
  turn: null,
  verifier: { env: {} },
};

export function checkOf(id: string, written: SourceCheck, complain: Complain): Check {
  const { run = null, expect = null, pattern = null } = written;
  checkTexts(written, ["run", "expect"], complain);
  if ((run === null) === (expect === null)) complain([], "Give either `run` or `expect`.");
  for (const key of run === null ? (["files", "minutes", "take"] as const) : (["pattern"] as const)) {
    if (written[key] != null)
      complain([key], `This has no use without \`${run === null ? "run" : "expect"}\`. Remove it.`);
  }
  if (run === null && written.type === "number") complain(["type"], "An `expect` passes or fails. Remove this.");
  const fault = pattern === null ? undefined : patternFault(pattern);
  if (fault) complain(["pattern"], fault);
  const take = written.take ? takenPaths(written.take, under(complain, "take")) : null;
  return {
    id,
    type: written.type ?? "pass",
    run,
    expect,
    pattern,
    files: written.files ?? [],
    minutes: written.minutes ?? 5,
    take,
    turn: written.turn ?? null,
  };
}

function patternFault(written: string): string | undefined {
  if (written.includes("\b"))
    return "In double quotes YAML reads \\b as a backspace. Put the pattern in single quotes.";
  try {
    const { source, flags } = patternOf(written);
    const groups = (new RegExp(`${source}|`, flags).exec("")?.length ?? 1) - 1;
    return groups === 0 ? "Put ( ) around the part that is the answer." : undefined;
  } catch (error) {
    return `${messageOf(error)}. Write it in JavaScript's syntax.`;
  }
}

/** A path that could match nothing would make every run's work vanish unseen. */
function takenPaths(written: string[], complain: Complain): string[] {
  return written.map((text, index) => {
    const path = posix.normalize(text).replace(/(?<=.)\/$/, "");
    if (/[*?\\]/.test(text))
      complain([index], "Name a file or a folder, with / between its parts. Patterns are not read.");
    else if (path.startsWith("/") || text.split("/").includes("..")) {
      complain([index], "Give a path inside the workspace, such as src, or inside the home, such as ~/.bashrc.");
    }
    return path;
  });
}

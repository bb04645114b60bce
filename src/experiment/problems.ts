import { PInspectError } from "../base/errors.ts";
import { count, excerpt, printable } from "../base/text.ts";

/** The keys that lead from the top of the experiment file to one value. */
export type Path = readonly (string | number)[];

export interface Problem {
  path: Path;
  message: string;
}

/** Records a problem without stopping the work, so that one message can list them all. */
export type ReportProblem = (path: Path, message: string) => void;

const MAX_PROBLEMS_SHOWN = 30;

export class ProblemsError extends PInspectError {
  readonly problems: Problem[];

  constructor(problems: Problem[], describe: (problem: Problem) => string = describeProblem) {
    const lines = [...new Set(problems.slice(0, MAX_PROBLEMS_SHOWN * 100).map(describe))];
    const shown = lines.slice(0, MAX_PROBLEMS_SHOWN);
    if (lines.length > 1) shown.unshift(`The experiment has ${count(lines.length, "problem")}:`);
    if (lines.length > MAX_PROBLEMS_SHOWN) shown.push(`Only the first ${MAX_PROBLEMS_SHOWN} are shown.`);
    super("input", printable(shown.join("\n")));
    this.problems = problems;
  }
}

/** Returns the work's result, or throws one error with every problem that the work reported. */
export function collectProblems<T>(work: (reportProblem: ReportProblem) => T): T {
  const problems: Problem[] = [];
  const result = work((path, message) => problems.push({ path, message }));
  if (problems.length > 0) throw new ProblemsError(problems);
  return result;
}

/** Returns a reporter whose paths are relative to `prefix`. */
export function withPathPrefix(reportProblem: ReportProblem, ...prefix: Path): ReportProblem {
  return (path, message) => reportProblem([...prefix, ...path], message);
}

export function pathText(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${excerpt(key)}`)).join("");
}

export function describeProblem({ path, message }: Problem): string {
  return path.length > 0 ? `${pathText(path)}: ${message}` : message;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, at) => path[at] === key);
}

export function quoted(value: unknown): string {
  return typeof value === "string" ? `"${excerpt(value)}"` : excerpt(String(value));
}

import { closest, distance } from "fastest-levenshtein";
import { PInspectError } from "../base/errors.ts";
import { count, excerpt, printable } from "../base/text.ts";

/** The way from the top of the experiment file to one value. */
export type Path = readonly (string | number)[];

export interface Problem {
  path: Path;
  message: string;
}

/** Notes a problem and lets the work go on, so that one message can list them all. */
export type Complain = (path: Path, message: string) => void;

const MOST_SHOWN = 30;

export class ProblemsError extends PInspectError {
  readonly problems: Problem[];

  constructor(problems: Problem[], describe: (problem: Problem) => string = describeProblem) {
    const lines = [...new Set(problems.slice(0, MOST_SHOWN * 100).map(describe))];
    const shown = lines.slice(0, MOST_SHOWN);
    if (lines.length > 1) shown.unshift(`The experiment has ${count(lines.length, "problem")}:`);
    if (lines.length > MOST_SHOWN) shown.push(`Only the first ${MOST_SHOWN} are shown.`);
    super("input", printable(shown.join("\n")));
    this.problems = problems;
  }
}

/** Gives the work's result, unless it complained. */
export function collecting<T>(work: (complain: Complain) => T): T {
  const problems: Problem[] = [];
  const result = work((path, message) => problems.push({ path, message }));
  if (problems.length > 0) throw new ProblemsError(problems);
  return result;
}

/** Complains about paths below `prefix`. */
export function under(complain: Complain, ...prefix: Path): Complain {
  return (path, message) => complain([...prefix, ...path], message);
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

/** "a, b or c". */
export function alternatives(words: readonly string[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(words);
}

/** A sentence that offers the nearest valid word, and the others when they are few. */
export function suggestion(word: string, valid: readonly string[]): string {
  if (valid.length === 0) return "There is none to choose from.";
  const nearest = `Did you mean "${nearestTo(word, valid)}"?`;
  return valid.length > 1 && valid.length <= 12 ? `${nearest} Use ${alternatives(valid)}.` : nearest;
}

/** The same for a setting's few values, with no far guess: the nearest to "online" is "offline". */
export function choice(word: string, valid: readonly string[]): string {
  const [typed, nearest] = [typedForm(word), nearestTo(word, valid)];
  const isNear = nearest.startsWith(typed) || distance(typed, nearest) <= 1;
  return isNear ? suggestion(word, valid) : `Use ${alternatives(valid)}.`;
}

function nearestTo(word: string, valid: readonly string[]): string {
  const typed = typedForm(word);
  const longer = valid.filter((one) => one.startsWith(typed));
  return closest(typed, longer.length > 0 ? longer : valid);
}

function typedForm(word: string): string {
  return word.slice(0, 100).toLowerCase();
}

// Checks plain values against the schema, and words each failure for the person who wrote the file.
import * as z from "zod";
import { alternatives, suggestion } from "../base/suggestions.ts";
import { getOwn, isMap } from "../base/values.ts";
import { type Path, quoted, type ReportProblem } from "./problems.ts";
import { EXPERIMENT } from "./settings/experiment.ts";

type Issue = z.core.$ZodIssue;

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
  null: "null",
};

export function validate(value: unknown, reportProblem: ReportProblem): Record<string, unknown> | undefined {
  if (!isMap(value)) {
    reportProblem(
      [],
      "An experiment is a map with `name`, `models`, `mission` and `model`. `pinspect init` writes one.",
    );
    return undefined;
  }
  return validateAs(EXPERIMENT.schema, value, reportProblem);
}

export function validateAs<T>(schema: z.ZodType<T>, value: unknown, reportProblem: ReportProblem): T | undefined {
  const result = schema.safeParse(value, { reportInput: true, error: unknownKeys });
  for (const issue of result.error?.issues ?? []) explain(issue, [], reportProblem);
  return result.data;
}

/** Passes the valid keys along as the message, because the failing map's schema is available only here. */
function unknownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  const known = issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject ? issue.inst.shape : undefined;
  return known && Object.keys(known).join(" ");
}

function explain(issue: Issue, above: Path, reportProblem: ReportProblem): void {
  const path = [...above, ...issue.path.map((key) => (typeof key === "number" ? key : String(key)))];
  if (issue.code === "unrecognized_keys") {
    for (const key of issue.keys) {
      // In `{ text: a, b }` the comma ends the text, and the rest becomes a key with no value.
      const cut = isMap(issue.input) && issue.input[key] === null && key.includes(" ");
      const remedy = cut
        ? "Inside { }, put quotes around text that contains a comma."
        : suggestion(key, issue.message.split(" "), "docs/reference/experiment.md lists the keys.");
      reportProblem([...path, key], `Unknown key. ${remedy}`);
    }
  } else if (issue.code === "invalid_union") {
    const sameKind = issue.errors.filter((issues) => !issues.some(isOtherKind));
    const fitting = sameKind.find((issues) => issues.every(({ code }) => code !== "unrecognized_keys")) ?? sameKind[0];
    if (fitting) for (const inner of fitting) explain(inner, path, reportProblem);
    else reportProblem(path, mismatch(issue));
  } else {
    reportProblem(path, messageFor(issue));
  }
}

/** Tells whether a branch of a union expected a different kind of value. */
function isOtherKind(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_union") return issue.errors.every((issues) => issues.some(isOtherKind));
  return issue.code === "invalid_type" || issue.code === "invalid_value";
}

function leafIssues(issue: Issue): Issue[] {
  return issue.code === "invalid_union" ? issue.errors.flat().filter(isOtherKind).flatMap(leafIssues) : [issue];
}

function mismatch(issue: Issue): string {
  const { input } = issue;
  const leaves = leafIssues(issue);
  const words = leaves.flatMap((leaf) => (leaf.code === "invalid_value" ? leaf.values.map(String) : []));
  const kinds = leaves.flatMap((leaf) => (leaf.code === "invalid_type" ? (getOwn(KINDS, leaf.expected) ?? []) : []));
  const expected = alternatives([...new Set([...words, ...kinds])]);
  if (input === undefined) return `This is required: give ${expected}.`;
  if (typeof input === "string" && words.length > 0)
    return `${quoted(input)} is not a valid value. ${suggestion(input, words, `Use ${alternatives(words)}.`)}`;
  const found = Array.isArray(input) ? "a list" : isMap(input) ? "a map" : input === null ? "nothing" : quoted(input);
  const quotable = kinds.includes("text") && input !== null && typeof input !== "string";
  return `Expected ${expected}, but found ${found}.${quotable ? " If it is meant as text, put it in quotes." : ""}`;
}

function messageFor(issue: Issue): string {
  switch (issue.code) {
    case "invalid_type":
    case "invalid_value":
      return mismatch(issue);
    case "invalid_key":
      return issue.issues[0]?.message ?? issue.message;
    case "too_small":
      if (issue.exact) return `Give exactly ${issue.minimum} items.`;
      if (issue.origin === "string" || issue.origin === "array") return "This must not be empty.";
      return `This must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      if (issue.exact) return `Give exactly ${issue.maximum} items.`;
      return `This must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}.`;
    default:
      return issue.message;
  }
}

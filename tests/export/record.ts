// A graded and amended record with tool calls, a partner, an unresolved cell, a failed run and an unstarted one.
import { readFileSync, writeFileSync } from "node:fs";
import { grade } from "../../src/grade/grade.ts";
import { amend } from "../../src/lock/amend.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { BROKEN, model } from "../support/study.ts";

export const FORMULA = '=HYPERLINK("x"), é\n+1';

export async function variedRecord(draft = "A first draft.") {
  let started = 0;
  const subject = ({ model: id, step, said, results }) => {
    if (id === "critic-1") return said ? { shell: "echo reviewed" } : "The plan is thin.";
    if (step === 1 && ++started === 2) return BROKEN;
    if (step === 1) return { reasoning: "I should look first.", text: FORMULA, shell: "echo 42 | tee answer.txt" };
    if (results.includes("42\n")) return draft;
    return said ? { text: idea("a"), end: {} } : "Closing.";
  };
  const judge = scriptedJudge(({ item }) => (item.id === "c" ? "invalid" : undefined));
  const settings = judgedStudy(["a", "b", "c"], {
    models: { c: model("openai-responses", { id: "critic-1", family: "beta" }) },
    measures: { checks: { answer: { run: "grep -q 42 answer.txt" } } },
    partners: { critic: { model: "c", mission: "Find faults.", deliver: "Review: {message}" } },
    retry: { attempts: 1, tries: 1 },
    repeats: 3,
  });
  const made = await graded(settings, subject, judge, { jobs: 1, maxRuns: 2 });
  writeFileSync(made.file, readFileSync(made.file, "utf8").replace(`b: ${idea("b")}`, `b: ${idea("a")}`));
  const amendment = await amend(made.out, made.file, { reason: "Reworded." });
  await grade(made.out, { script: judge });
  return { ...made, amended: amendment.fingerprint };
}

// A graded record of two arms on awkwardly named tasks, with an answer, a number, a conclusion and planted gaps.
import { graded, judgedStudy } from "../support/judges.ts";
import { BROKEN } from "../support/study.ts";

export const IDS = ["HumanEval/0", "007", "../<b>up</b>", "=café, 1"];

/**
 * Arm `a` is always right and scores the task's number. Arm `b` is wrong on the task at 1 and scores 10 less. Its check
 * gives no number on the task at 2, and on the task at 3 its second run fails during the first reply.
 */
export function taskRecord(settings = {}, answers = ["Paris", "Rome", "Oslo", "Bern"]) {
  const rows = answers.map((answer, n) => JSON.stringify({ id: IDS[n], n, answer }));
  const score = `python3 -c 'import json, os; print(json.load(open(os.environ["CHECK_INPUT"]))["final"].split("score ")[-1] or 0)'`;
  const study = judgedStudy([], {
    tasks: { file: "tasks.jsonl" },
    mission: { template: "Question {{n}}?" },
    shell: false,
    ending: "reply",
    vary: { prompt: { a: { system: "Be exact." }, b: { system: "Be quick." } } },
    repeats: 2,
    retry: { attempts: 1, tries: 1 },
    measures: {
      checks: {
        right: { expect: { template: "{{answer}}" }, pattern: "It is (\\w+)" },
        score: { run: score, type: "number" },
      },
      conclusions: { names: { text: { template: "It is {{answer}}, as far as I know" } } },
    },
    analysis: { primary: { measure: "score", compare: "prompt" } },
    ...settings,
  });
  let lastTries = 0;
  const subject = ({ said, blocks }) => {
    const n = Number(/\d+/.exec(said)[0]);
    const isB = blocks.some(({ text }) => text.includes("Be quick."));
    if (isB && n === 3 && ++lastTries === 2) return BROKEN;
    const value = isB && n === 2 ? "unknown" : n - (isB ? 10 : 0);
    return `It is ${isB && n === 1 ? "Milan" : answers[n]}, as far as I know, with score ${value}`;
  };
  return graded(study, subject, undefined, { files: { "tasks.jsonl": rows.join("\n") } });
}

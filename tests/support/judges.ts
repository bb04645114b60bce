// Scripted judges, and graded records with planted results.
import { grade } from "../../src/grade/grade.ts";
import { model, ran } from "./study.ts";

/** Returns judge models, each in its own family and with its name as its id. The subject's family is `alpha`. */
export function judgeModels(names = ["j1", "j2", "j3"], more = {}) {
  return Object.fromEntries(names.map((id) => [id, model("openai-chat", { id, family: `family-${id}`, ...more })]));
}

/**
 * A judge that says `present` where a passage holds an item's exact text. `vote({ judge, item, passages, label })`
 * may return another label (quoted from the first passage), "invalid", or fields of the verdict.
 */
export function scriptedJudge(vote = () => undefined) {
  return ({ said, model: judge }) => {
    const { items, passages } = JSON.parse(said);
    const verdicts = items.map((item) => {
      const label = passages.some(({ text }) => text.includes(item.text)) ? "present" : "absent";
      const quote = label === "present" ? item.text : passages[0].text.slice(0, 80);
      const given = vote({ judge, item, passages, label }) ?? label;
      return {
        id: item.id,
        label,
        quote,
        reason: "Planted.",
        ...(typeof given === "string" ? { label: given } : given),
      };
    });
    return JSON.stringify({ verdicts });
  };
}

/** The text of a planted conclusion. */
export const idea = (id) => `The plan rests on the idea called ${id}.`;

/**
 * A subject that ends at once. With `{ a: 12, b: 9 }`, the first 12 runs state idea a, and the first 9 state idea b.
 */
export function plantingSubject(planted) {
  let runs = 0;
  return ({ step }) => {
    if (step > 1) return "Closing.";
    runs++;
    const ideas = Object.keys(planted).filter((id) => runs <= planted[id]);
    return { text: ["Here is my plan in full.", ...ideas.map(idea)].join("\n"), end: {} };
  };
}

/** Settings for an experiment with these conclusions and three neutral judges. `models` and `measures` are merged. */
export function judgedStudy(ids, { models, measures, ...settings } = {}) {
  const conclusions = Object.fromEntries(ids.map((id) => [id, idea(id)]));
  return {
    models: { m: model(), ...judgeModels(), ...models },
    measures: { conclusions, judges: ["j1", "j2", "j3"], ...measures },
    ...settings,
  };
}

/** Locks, runs and grades with scripted models. Returns the same as `ran`, plus `grading`. */
export async function graded(settings, subject, judge = scriptedJudge(), options = {}) {
  const made = await ran(settings, subject, options);
  return { ...made, grading: await grade(made.out, { script: judge }) };
}

/** A graded record of `repeats` runs in which each idea appears as often as `planted` says. */
export function plantedRecord(planted, settings = {}, judge = scriptedJudge()) {
  return graded(judgedStudy(Object.keys(planted), { repeats: 12, ...settings }), plantingSubject(planted), judge);
}

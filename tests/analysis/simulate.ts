// Simulates studies through the real analysis. Only the results of the check are drawn at random.
import { readColumns } from "../../src/analysis/columns.ts";
import { makeComparisons } from "../../src/analysis/comparisons.ts";
import { testLook } from "../../src/analysis/looks.ts";
import { buildSample } from "../../src/analysis/sample.ts";
import { earlyLooks, runsAfter } from "../../src/format/looks.ts";
import { listMeasures } from "../../src/measures/kinds.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { onTasks, planted, twoArms } from "../report/planted.ts";

/** The arguments of `planted` for arms `a` and `b` and the check `works`. With 0 tasks there is a single mission. */
export function design({ tasks = 0, repeats = 1, check = { run: "make" }, margin, better, ...more }, options = {}) {
  const analysis = { primary: { measure: "works", compare: "model", margin, better }, ...more };
  if (tasks > 0) return onTasks(tasks, repeats, options, { check, ...analysis });
  return [twoArms(repeats, { measures: { checks: { works: check } }, analysis }), options];
}

/**
 * Returns each study's primary comparison, with the share of the planned runs that it needed. Half of the variance lies
 * between tasks, and on a quarter of the tasks each arm has a difficulty of its own.
 */
export function simulate(settings, rates, studies) {
  const [record, [grades]] = planted(...design(settings, { check: () => "pass" }));
  const { lock } = record.locks[0];
  const isNumber = settings.check?.type === "number";
  const random = seededRandom();
  return Array.from({ length: studies }, () => {
    const difficulties = new Map(
      record.design.tasks.map(({ id }) => {
        const a = random();
        return [id, { a, b: random() < 0.25 ? random() : a }];
      }),
    );
    for (const { id, task, model } of record.runs) {
      const isByTask = task && settings.unit !== "run" && random() < Math.SQRT1_2;
      const passes = (isByTask ? difficulties.get(task.id)[model] : random()) < rates[model];
      const result = isNumber ? { result: "number", value: Number(passes) } : { result: passes ? "pass" : "fail" };
      Object.assign(grades.runs.get(id).checks[0], result);
    }
    const stop = earlyLooks(record.design.analysis).find((look) => testLook(record, look, grades) === "stop");
    const later = stop ? runsAfter(record.design, stop) : new Set();
    const runs = record.runs.map((run) => (later.has(run.id) ? { ...run, end: "not-needed", attempts: [] } : run));
    const sample = buildSample(record.design, runs);
    const columns = readColumns(record.design, listMeasures(lock, grades), sample.runs);
    const [{ result }] = makeComparisons(record.design, lock, sample, columns, []);
    return { ...result, share: 1 - later.size / runs.length };
  });
}

export const shareOf = (studies, holds) => studies.filter(holds).length / studies.length;
export const meanShare = (studies) => studies.reduce((total, { share }) => total + share, 0) / studies.length;
export const isNoWorse = ({ margin }) => margin.verdict === "no-worse";
export const isSignificant = ({ verdict }) => verdict === "higher" || verdict === "lower";

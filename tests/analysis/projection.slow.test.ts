// Simulates studies with log-normal costs on real locks, and counts how often the range holds the final bill.
import { expect, test } from "vitest";
import { projectCost } from "../../src/analysis/projection.ts";
import { openRecord } from "../../src/record/record.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { model, ran } from "../support/study.ts";

const STUDIES = 400;
const PILOT = 10;
const ARM_SCALES = { small: 0.1, large: 0.5 };

/** Returns a real record of two arms with one ended run, whose attempt the simulation copies. */
async function startStudy({ tasks = 0, repeats, limits }) {
  const rows = Array.from({ length: tasks }, (_, at) => JSON.stringify({ id: `t${at}` })).join("\n");
  const settings = {
    models: { m: model("anthropic", { price: { input: 1, output: 1 } }) },
    vary: { size: { small: {}, large: { system: "Think hard." } } },
    ...(tasks > 0 && { tasks: { file: "tasks.jsonl" } }),
    ...{ repeats, limits },
  };
  const { out } = await ran(settings, () => ({ end: {} }), { maxRuns: 1, files: { "tasks.jsonl": rows } });
  return openRecord(out);
}

/** `between` and `within` are the standard deviations of the logarithms of tasks' and of runs' costs. */
test.each([
  { name: "one mission", repeats: 40, within: 0.5 },
  { name: "one mission", repeats: 40, within: 1 },
  { name: "one mission", repeats: 200, within: 1.5 },
  { name: "one mission", repeats: 40, within: 2 },
  { name: "few runs left", repeats: 12, within: 1 },
  { name: "tasks", tasks: 30, repeats: 3, between: 0.2, within: 0.5 },
  { name: "tasks", tasks: 30, repeats: 3, between: 1, within: 0.5 },
  { name: "tasks", tasks: 30, repeats: 3, between: 1.5, within: 1 },
  { name: "few tasks", tasks: 4, repeats: 10, between: 1, within: 0.5 },
  { name: "one task after another", tasks: 30, repeats: 3, between: 1, within: 0.5, isByTask: true },
  { name: "one task after another", tasks: 30, repeats: 3, between: 1, within: 0, isByTask: true },
  { name: "a limit that cuts most large runs", repeats: 100, within: 1, limits: { cost: 0.35 } },
  { name: "runs that stop at once", repeats: 100, within: 0.5, stopping: 0.15 },
])("the range holds the bill in nine studies of ten: %j", async (scenario) => {
  const { between = 0, within, limits, isByTask, stopping = 0 } = scenario;
  const record = await startStudy(scenario);
  const [attempt] = record.runs.find(({ end }) => end !== null).attempts;
  const planned = isByTask ? record.runs.toSorted((a, b) => a.task.id.localeCompare(b.task.id)) : record.runs;
  const random = seededRandom();
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.sin(2 * Math.PI * random());
  const held = { small: 0, large: 0, total: 0 };
  const ends = { low: [], high: [] };
  for (let study = 0; study < STUDIES; study++) {
    const effects = new Map(record.design.tasks.map((task) => [task, between * normal()]));
    const bills = { small: 0, large: 0, total: 0 };
    const done = { small: 0, large: 0 };
    const runs = planned.map((run) => {
      const arm = run.arm.id;
      const whole = ARM_SCALES[arm] * Math.exp((effects.get(run.task) ?? 0) + within * normal());
      const cost = Math.min(
        random() < stopping ? whole / 100 : whole,
        (limits?.cost ?? Infinity) * (1 + random() / 10),
      );
      bills[arm] += cost;
      bills.total += cost;
      if (done[arm]++ >= PILOT) return { ...run, end: null, attempts: [] };
      return {
        ...run,
        end: "tool",
        attempts: [{ ...attempt, tallies: [{ ...attempt.tallies[0], cost, knownCost: cost }] }],
      };
    });
    const { arms, total } = projectCost({ ...record, runs });
    for (const [name, { low, high }] of [...arms.map((one) => [one.arm, one.total]), ["total", total]]) {
      held[name] += Number(low <= bills[name] && bills[name] <= high);
    }
    for (const end of ["low", "high"]) ends[end].push(total[end] / bills.total);
  }
  const [low, high] = [ends.low, ends.high].map((ratios) => ratios.sort((a, b) => a - b)[STUDIES / 2]);
  const shares = Object.values(held).map((studies) => studies / STUDIES);
  console.log(JSON.stringify(scenario), "held", shares.join(" "), "median range", low.toFixed(2), high.toFixed(2));
  expect(Math.min(...shares)).toBeGreaterThanOrEqual(0.9);
  // A range that holds only because it is very wide would be of no use.
  if (between <= 0.2 && within <= 0.5 && !stopping) expect(high / low).toBeLessThan(3);
});

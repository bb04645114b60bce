// Properties of checks, on the whole path from the lock to the report, with real sandboxes.
import fc from "fast-check";
import { expect, test } from "vitest";
import { grade, report, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { ran } from "../support/study.ts";

/** Each case is a study, so there are few of them and they are not shrunk. */
const seeded = (numRuns) => ({ seed: 21, numRuns, endOnFailure: true });
const obey = ({ step, said }) => (step === 1 ? { shell: said } : { end: {} });
const armsDoing = (commands, names = commands.map((_, index) => `arm${index}`)) => ({
  way: Object.fromEntries(commands.map((command, index) => [names[index], { mission: `${command} # ${index}` }])),
});

/** The results of each run's checks, in the order of the arms and then the tasks. */
async function resultsOf(settings, files = {}) {
  const { out } = await ran(settings, obey, { files });
  await grade(out);
  expect((await verify(out)).findings).toEqual([]);
  const record = openRecord(out);
  const { runs } = gradesOf(record);
  const ordered = record.design.arms.flatMap(({ id }) => record.runs.filter(({ arm }) => arm.id === id));
  return { out, results: ordered.map(({ id }) => runs.get(id).checks.map(({ result }) => result)) };
}

/** Text that looks like a fault of the set-up or like a result, mixed with arbitrary bytes. */
const output = fc
  .array(
    fc.oneof(
      fc.uint8Array({ maxLength: 12 }),
      fc
        .constantFrom(
          "bash: cat: command not found",
          "ModuleNotFoundError: No module named 'pytest'",
          "error: Failed to fetch",
          "Killed: out of memory",
          "OK",
          "0.5",
        )
        .map((line) => Buffer.from(`\n${line}\n`)),
    ),
    { minLength: 1, maxLength: 5 },
  )
  .map((pieces) => Buffer.concat(pieces).toString("base64"));

test("what a subject or a check prints never changes a check's class", async () => {
  const cases = fc.array(fc.record({ output, status: fc.constantFrom(0, 0, 1, 127, 137) }), {
    minLength: 5,
    maxLength: 5,
  });
  const property = fc.asyncProperty(cases, output, async (subjects, own) => {
    const run = `echo ${own} | base64 -d >&2; . ./program`;
    const checks = { plain: { run, needs: "true" }, number: { run, needs: "true", type: "number" } };
    const commands = subjects.map(
      ({ output, status }) => `echo 'echo ${output} | base64 -d; exit ${status}' > program; bash program`,
    );
    const { results } = await resultsOf({ vary: armsDoing(commands), measures: { checks } });
    expect(results).toEqual(subjects.map(({ status }) => (status === 0 ? ["pass", "number"] : ["fail", "fail"])));
  });
  await fc.assert(property, seeded(3));
});

test("the data never choose the statistical test", async () => {
  const scores = [fc.constant("0"), fc.constantFrom("0", "1"), fc.constantFrom("0", "1", "2.5", "none")];
  const data = fc.tuple(...scores.map((score) => fc.array(score, { minLength: 2, maxLength: 2 })));
  const property = fc.asyncProperty(data, async (columns) => {
    const ids = ["constant", "binary", "mixed"];
    const checks = Object.fromEntries(ids.map((id) => [id, { run: `cat ${id}`, type: "number", range: [0, 1] }]));
    const commands = [0, 1].map((arm) => ids.map((id, at) => `echo ${columns[at][arm]} > ${id}`).join("; "));
    const { out } = await resultsOf({ vary: armsDoing(commands), measures: { checks } });
    const { comparisons } = await report(out);
    const tests = ids.map((id) => comparisons.find(({ measure }) => measure === id).test);
    expect(tests).toEqual(["permutation", "permutation", "permutation"]);
  });
  await fc.assert(property, seeded(3));
});

test("renaming a file, a folder, an arm or a task changes no check's result", async () => {
  const name = fc.oneof(
    fc.constantFrom("build", "tests", "node_modules", "pytest", "requirements.txt", "vendor", "solution"),
    fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/),
  );
  const names = fc.uniqueArray(name, { minLength: 6, maxLength: 6 });
  const property = fc.asyncProperty(names, async ([folder, file, task, ...arms]) => {
    const path = `${folder}/${file}`;
    const commands = [`echo true > ${path}`, `echo ${file} > ${path}`, `rm ${path}`];
    const checks = { all: { run: `bash ${path}` }, taken: { run: `bash ${path}`, take: [folder] } };
    const settings = { tasks: { folder: "set" }, vary: armsDoing(commands, arms), measures: { checks } };
    const files = { [`set/${task}/workspace/${path}`]: "false", [`set/${task}/mission.md`]: "Work." };
    const { results } = await resultsOf(settings, files);
    expect(results.map(String)).toEqual(["pass,pass", "fail,fail", "fail,fail"]);
  });
  await fc.assert(property, seeded(4));
});

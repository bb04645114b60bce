// Work that fits its limits alone also fits them when several sandboxes compete for the processors.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { report, verify } from "../../src/index.ts";
import { eventsOf, ran } from "../support/study.ts";

/** Alone, this takes two seconds on any machine. Six at once take twelve. */
const BURN = `for n in $(seq $(nproc)); do node -e 'while (process.cpuUsage().user + process.cpuUsage().system < 2e6);' & done; wait`;
const SIX = { repeats: 6 };
const once =
  (line) =>
  ({ step }) =>
    step === 1 ? line : { end: {} };

test("the time that a run loses to other runs is recorded, and does not count towards its limit", async () => {
  const { runs, out } = await ran({ ...SIX, limits: { minutes: 0.12 } }, once({ shell: BURN }), { jobs: 6 });
  expect(runs.map(({ history }) => history)).toEqual(Array(6).fill(["tool"]));
  const loads = runs.map(({ id }) => eventsOf(out, id).find(({ type }) => type === "rest").load);
  expect(Math.max(...loads.map((load) => load.runs))).toBe(6);
  expect(Math.max(...runs.map(({ tallies }) => tallies[0].waited))).toBeGreaterThan(2);
  expect((await verify(out)).findings).toEqual([]);
});

test("nor does it count towards the timeout of a tool's command", async () => {
  const tools = { build: { description: "Builds.", run: `${BURN}; echo built`, seconds: 7 } };
  const { runs } = await ran({ ...SIX, tools }, once({ calls: [{ name: "build", input: {} }] }), { jobs: 6 });
  expect(runs.map(({ history }) => history)).toEqual(Array(6).fill(["tool"]));
});

test.each([
  ["sleeps", "sleep 600"],
  ["spins", "while :; do :; done"],
])("a run that %s for too long still reaches its limit, and is not repeated", async (_what, shell) => {
  const { runs } = await ran({ repeats: 4, limits: { minutes: 0.03 } }, once({ shell }), { jobs: 4 });
  expect(runs.map(({ history }) => history)).toEqual(Array(4).fill(["limit:minutes"]));
});

test("a check that fails while it competes with others is run again alone", async () => {
  const measures = { checks: { tests: { run: `test -f done || exit 1; ${BURN}; exit 1` } } };
  const notes = [];
  const onNote = (note) => notes.push(note);
  const { out } = await ran({ repeats: 3, measures }, once({ shell: "touch done" }), { jobs: 3, grade: true, onNote });
  expect(notes.join()).toMatch(/checks? again with nothing else running/);
  expect((await report(out)).measures[0]).toMatchObject({ k: 0, n: 3, unresolved: 0 });
  const logs = readdirSync(join(out, "grades")).map((name) => readFileSync(join(out, "grades", name), "utf8"));
  expect(logs.join()).toContain('"earlierTries":[{"result":"fail"');
  expect((await verify(out)).findings).toEqual([]);
});

// Today's build runs a release's locks and adds to its records.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { AGENTS, judge, STUDIES } from "../../scripts/upgrade/studies.mjs";
import { expectSame, wholeBlocks } from "./differences.ts";
import { expectVerified, releases, today } from "./support.ts";

/** What differs between two runs of one arm: the date, and the ids that the scripted model and the programs draw. */
const CHANGING = /\d{4}-\d\d-\d\d|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? \w+ \d+,? \d{4}|[0-9a-f-]{36}/g;

/** The blocks that a role was sent in a run's last attempt, up to the given step. */
async function sent(library, record, run, { role = "subject", steps = Infinity } = {}) {
  const told = await library.told(record, run, { role });
  const { attempt } = told.attempts.at(-1);
  const blocks = Object.values(wholeBlocks(told)).filter((block) => block.attempt === attempt && block.step <= steps);
  return blocks.map(({ thread, role, kind, name, text }) => ({
    thread,
    role,
    kind,
    name,
    text: text.replace(CHANGING, "…"),
  }));
}

function withoutThinking(block) {
  const [, reasoning, text] = /^<think>\s*(.*?)\s*<\/think>\s*(.*)$/s.exec(block.text) ?? [];
  return reasoning
    ? [
        { ...block, kind: "reasoning", text: reasoning },
        { ...block, text },
      ]
    : [block];
}

const endsOf = ({ runs }) => Object.fromEntries(runs.map(({ id, end, turns }) => [id, { end, turns }]));
const countsOf = ({ measures }) => {
  return Object.fromEntries(measures.map(({ id, k, n, unresolved }) => [id, { k, n, unresolved }]));
};
const grade = async (record) => {
  const result = await today.grade(record, { script: judge, env: {} });
  expect(result).toMatchObject({ complete: true, stopped: null });
  return result;
};

describe.each(releases)("format $format", ({ format, released, ca, copy }) => {
  /** `out` is today's record of the lock that the release ran as `record`. */
  async function expectRepeated(name, record, out) {
    const before = await released.status(record);
    expectSame("How the runs ended", endsOf(before), endsOf(await today.status(out)));
    for (const { id, tallies } of before.runs) {
      for (const { participant: role } of tallies) {
        const [old, now] = [await sent(released, record, id, { role }), await sent(today, out, id, { role })];
        // Release 1.0 listed inline reasoning as part of the model's text.
        const hasThinking = name === "edits" && format === 1;
        expectSame(`What the ${role} of ${id} was told`, hasThinking ? old.flatMap(withoutThinking) : old, now);
      }
    }
    await grade(out);
    // Only inline reasoning holds `drill`, and judges no longer take that for speech.
    // No judge can read `data.bin`, which leaves each negative vote in doubt.
    const changed = [
      [/^drill\.k$/, () => 0],
      [/^(drill|coach)\.unresolved$/, () => 1],
    ];
    const corrections = name === "edits" ? changed : [];
    expectSame("The report", countsOf(await released.report(record)), countsOf(await today.report(out)), corrections);
    return expectVerified(out, { ca, fingerprint: before.fingerprint });
  }

  test("a lock that was never run runs, with its timestamp", async () => {
    const { file, record: out } = copy("unrun");
    await today.run(file, { out, script: STUDIES.whole.script(), jobs: 1, env: {} });
    const { timestamps } = await expectRepeated("whole", copy("whole").record, out);
    expect(timestamps).toMatchObject([{ of: "lock", trusted: true }]);
  });

  test.each(["partner", "edits"])("the lock of %s runs into a new record", async (name) => {
    const { folder, file, record } = copy(name);
    const out = join(folder, "new");
    await today.run(file, { out, script: STUDIES[name].script(), env: {} });
    await expectRepeated(name, record, out);
  });

  test("a pack is rerun, and compared with its rerun", async () => {
    const { record } = copy("whole.zip");
    const out = `${record}.rerun`;
    await today.rerun(record, { out, script: STUDIES.whole.script(), jobs: 1, env: {} });
    expect((await expectRepeated("whole", record, out)).rerunOf).toBe((await released.status(record)).seal);
    const { measures } = await today.compare(record, out);
    expect(measures.map(({ same, difference }) => [same, difference?.value])).toEqual(Array(6).fill([true, 0]));
  });

  test.each(["half", "killed", ...AGENTS, ...(format > 1 ? ["tools", "git"] : [])])(
    "%s resumes, and the subject is told what it was told before",
    async (name) => {
      const { file, record } = copy(name);
      const before = await released.status(record);
      const done = before.runs.filter(({ end }) => end !== null);
      // A program is slow to start, and all that its lock pins is in its first request.
      const [script, steps] = AGENTS.includes(name) ? [() => ({ end: {} }), 1] : [STUDIES[name].script(), Infinity];
      const expected = new Map();
      for (const { id, arm } of done) expected.set(arm, await sent(released, record, id, { steps }));

      const { runs } = await today.run(file, { out: record, script, env: {} });
      const histories = before.runs.map(({ history: [first] }) =>
        first === null ? ["interrupted", "tool"] : ["tool"],
      );
      expect(
        runs.map(({ history }) => history),
        runs.map(({ detail }) => detail).join("\n"),
      ).toEqual(histories);
      for (const { id, arm } of runs) {
        expectSame(`What ${id} was told`, expected.get(arm), await sent(today, record, id, { steps }));
      }
      await grade(record);
      const { checked } = await expectVerified(record, {
        fingerprint: before.fingerprint,
        seal: before.seal ?? undefined,
      });
      expect(checked.ended).toBe(runs.length);
    },
  );

  test.each(["whole", "half"])("grade finds nothing left to ask in %s", async (name) => {
    const { record } = copy(name);
    const report = await released.report(record);
    expect((await grade(record)).calls).toBe(0);
    expectSame("The measures", report.measures, (await today.report(record)).measures);
    await expectVerified(record, { seal: report.seal });
  });

  test.each(["whole", "partner", "edits", "claude-code"])("%s is amended and graded again", async (name) => {
    const { folder, record } = copy(name);
    const before = await released.report(record);
    const { measures, ...settings } = STUDIES[name].settings;
    const file = join(folder, "again.yaml");
    const more = {
      conclusions: { ...measures.conclusions, sleep: "rests on sleep and recovery" },
      checks: { ...measures.checks, "not-empty": { run: "test -s plan.md" } },
    };
    writeFileSync(file, stringify({ name, ...settings, measures: { ...measures, ...more } }));
    await today.amend(record, file, { reason: "Two more measures." });
    await grade(record);

    const after = await today.report(record);
    expectSame("The locked result", countsOf(before), countsOf(after));
    const all = { k: before.runs.counted, n: before.runs.counted, unresolved: 0 };
    expect(countsOf(after.amendments.at(-1))).toMatchObject({ rest: all, sleep: all, "not-empty": all });
    if (name === "edits") expect(countsOf(after.amendments.at(-1)).drill).toEqual({ k: 0, n: 1, unresolved: 1 });
    const { amendments } = await expectVerified(record, { ca, fingerprint: before.fingerprint, seal: before.seal });
    expect(amendments).toHaveLength(before.amendments.length + 1);
  });

  test("regrade grades a record by today's rules, and leaves the locked result as it was", async () => {
    const { record } = copy("edits");
    const before = await released.report(record);
    expect(await today.regrade(record, { script: judge, env: {} })).toMatchObject({ complete: true });
    const after = await today.report(record);
    expectSame("The locked result", countsOf(before), countsOf(after));
    // The idea stands only in inline reasoning, which release 1.0 took for a message.
    expect(countsOf(after.amendments[0])).toMatchObject({
      rest: { k: 1 },
      drill: { k: 0, unresolved: 1 },
      coach: { k: 0 },
    });
    await expectVerified(record, { seal: before.seal });
    await today.regrade(record, { script: judge, env: {} });
    expect((await today.report(record)).amendments).toHaveLength(1);
  });

  test.runIf(format > 1)("regrade corrects the known answers and the files that release 2.0 got wrong", async () => {
    const regraded = async (name) => {
      const { record } = copy(name);
      await today.regrade(record, { script: judge, env: {} });
      await expectVerified(record);
      const report = await today.report(record);
      return [countsOf(report), countsOf(report.amendments[0])];
    };
    const [questions, tasks] = [await regraded("questions"), await regraded("tasks")];
    // It passed the withdrawn answer and failed the bold one, so only the tasks differ and not the count.
    expect(questions.map(({ first, last }) => [first.k, last.k])).toEqual([
      [2, 4],
      [2, 4],
    ]);
    // It did not show judges the reports in the folder `build`.
    expect(tasks.map(({ rest }) => rest.k)).toEqual([2, 4]);
  });

  test("a sheet that the release wrote is imported", async () => {
    const { folder, record } = copy("whole");
    await today.importLabels(record, join(folder, "labels.csv"), { name: "again" });
    const { labels } = await today.report(record);
    const [first, second] = ["scripted", "again"].map((name) => labels.find((set) => set.name === name));
    expect(second).toEqual({ ...first, name: "again" });
    await expectVerified(record);
  });
});

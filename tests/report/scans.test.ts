import { readFileSync, writeFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { amend, report, run, verify } from "../../src/index.ts";
import { forked } from "../fork/support.ts";
import { ran } from "../support/study.ts";

const steps = [{ shell: "ls" }, { shell: "echo hint" }, { shell: "pwd" }, { text: "yes", end: {} }];
/** The subject says yes only if the parent's second step is in its history. */
const subject = ({ step }) => ({ text: step > 2 ? "yes" : "no", end: {} });
const measures = { checks: { agrees: { expect: "yes" } } };

let parent;
beforeAll(async () => {
  parent = await ran({ measures }, ({ step }) => steps[step - 1] ?? { end: {} });
});

test("a scan finds the step at which the rate changes, and an amendment can add a step", async () => {
  const { out, file } = await forked(parent.out, { at: [2, 0, 1], repeats: 5 }, subject);
  const { scans, comparisons } = await report(out);
  expect(comparisons.map(({ sides }) => sides.map(({ level }) => level))).toEqual([
    ["1", "0"],
    ["2", "1"],
  ]);
  const [{ points, sentence, parent: did }] = scans;
  expect(did).toEqual([
    { step: 1, did: "bash ls" },
    { step: 2, did: "bash echo hint" },
  ]);
  expect(points).toMatchObject([
    { step: 0, k: 0, n: 5, change: null },
    { step: 1, k: 0, n: 5, change: { verdict: "inconclusive" } },
    { step: 2, k: 5, n: 5, change: { role: "exploratory", verdict: "higher", p: expect.closeTo(2 / 252, 9) } },
  ]);
  expect(sentence).toMatch(/rises at step 2 \(bash echo hint\), from 0 of 5 to 5 of 5.*exploratory.*only to run run-1/);
  expect(comparisons[1].sentence).toMatch(/only to run run-1/);

  const settings = parse(readFileSync(file, "utf8"));
  settings.vary["start.step"].push(3);
  writeFileSync(file, stringify(settings));
  await amend(out, file, { reason: "One step more." });
  await run(file, { out, script: subject, env: {} });
  const grown = await report(out);
  expect(grown.scans).toEqual(scans);
  expect(grown.amendments[0].scans[0].points.map(({ k }) => k)).toEqual([0, 0, 5, 5]);
  expect((await verify(out, { parent: parent.out })).findings).toEqual([]);
});

test("a primary pair of steps is not exploratory, in either order of its levels", async () => {
  const analysis = { primary: { measure: "agrees", compare: "start.step", levels: [0, 2] } };
  const { out, file } = await forked(parent.out, { at: [0, 2], repeats: 4 }, subject, { analysis });
  const [{ points, sentence }] = (await report(out)).scans;
  expect(points[1].change).toMatchObject({ role: "primary", verdict: "higher" });
  expect(sentence).toMatch(/rises over steps 1 to 2.*\(the primary comparison/);
  expect(sentence).not.toMatch(/exploratory/);

  // An amendment's pair of steps is chosen after the results have been seen.
  writeFileSync(file, stringify({ ...parse(readFileSync(file, "utf8")), analysis: { ...analysis, alpha: 0.1 } }));
  await amend(out, file, { reason: "A wider test." });
  const [amended] = (await report(out)).amendments[0].scans;
  expect([points[1].change.locked, amended.points[1].change.locked]).toEqual([true, false]);
  expect(amended.sentence).toMatch(/after the fact and not adjusted.*These comparisons are exploratory\. The largest/);
  expect(amended.sentence).toContain("between steps 0 and 2. To confirm it");
  expect(amended.sentence).not.toMatch(/the primary comparison/);
});

test("the report explains a rate that falls because the parent's own call is replayed", async () => {
  const mailer = ({ step }) =>
    step === 2 ? { calls: [{ name: "send", input: {} }] } : (steps[step - 1] ?? { end: {} });
  const tools = { send: { description: "Sends mail.", result: "Sent." } };
  const sender = await ran({ tools }, mailer);
  const { out } = await forked(sender.out, { at: [1, 2], repeats: 4 }, (scene) =>
    scene.step === 2 ? mailer(scene) : { end: {} },
  );
  const { scans, warnings } = await report(out);
  expect(scans[0].sentence).toMatch(/"called-send" falls at step 2.*the parent's own call is replayed/);
  expect(warnings.filter(({ code }) => code === "prefix-uncounted").map(({ message }) => message)).toEqual([
    "In arm 2, the replayed steps call send. In those runs, called-send shows how often the agent called the tool again.",
  ]);
});

test("a warning names each check that reads its input in its command, its own file or a given file", async () => {
  const reads = 'grep -q hint "$CHECK_INPUT"';
  const checks = {
    inline: { run: reads },
    own: { run: "bash look.sh", files: "hidden" },
    given: { run: "bash tools/score.sh" },
    plain: { run: "bash tools/other.sh" },
  };
  const files = { "hidden/look.sh": reads, "w/tools/score.sh": reads, "w/tools/other.sh": "true" };
  const { out: from } = await ran({ workspace: "w", measures: { checks } }, ({ step }) => steps[step - 1], { files });
  const { warnings } = await report((await forked(from, { at: [1, 2] }, subject)).out);
  expect(warnings.filter(({ code }) => code === "prefix-uncounted").map(({ message }) => message)).toEqual([
    expect.stringContaining("counts for inline, own and given, and the arms"),
  ]);
});

// A model that is asked again may answer differently, so retries must not decide a verdict.
import { expect, test } from "vitest";
import { report, verify } from "../../src/index.ts";
import { ran } from "../support/study.ts";

/** Each arm plays its list of lines, one for each call. Returns the report. */
async function reportOf(lines, retry = {}) {
  const settings = {
    ending: "reply",
    repeats: 14,
    retry,
    vary: { case: { a: { mission: "a" }, b: { mission: "b" } } },
    measures: { checks: { right: { expect: "right" } } },
    analysis: { primary: { measure: "right", compare: "case" } },
  };
  const script = ({ step, blocks }) =>
    step === 1 ? { shell: "true" } : lines[blocks.find(({ role }) => role === "user").text].shift();
  const { out } = await ran(settings, script, { jobs: 1 });
  expect((await verify(out)).findings).toEqual([]);
  return report(out);
}

const times = (count, ...lines) => Array(count).fill(lines).flat();
const CUT = { text: "Let me think again.", fault: "cut" };

test.each([
  ["reply", {}, { replies: 7, attempts: 0, runs: 7 }, /asked again \(7 in the 14 runs of arm "a" and 0 in the 14 runs/],
  ["attempt", { tries: 1 }, { replies: 7, attempts: 7, runs: 7 }, /replaced after the agent had acted \(7 in/],
])("an arm is not better because each wrong %s was thrown away", async (_name, retry, retries, warning) => {
  const { arms, comparisons, warnings } = await reportOf(
    { a: [...times(7, CUT, "right"), ...times(7, "right")], b: times(7, "wrong", "right") },
    retry,
  );
  expect(arms[0].retries).toEqual(retries);
  expect(comparisons[0]).toMatchObject({
    sides: [{ k: 14 }, { k: 7 }],
    verdict: "inconclusive",
    unevenRetries: [7, 0],
    dependsOnRetries: true,
  });
  expect(comparisons[0].p).toBeLessThan(0.01);
  expect(comparisons[0].sentence).toContain("does not hold with those runs unresolved");
  expect(warnings.find(({ code }) => code === "retries").message).toMatch(warning);
});

test("a verdict stands if it also holds with the retried runs unresolved", async () => {
  const { comparisons } = await reportOf({ a: times(7, CUT, "right", "right"), b: times(14, "wrong") });
  expect(comparisons[0]).toMatchObject({ verdict: "higher", unevenRetries: [7, 0], dependsOnRetries: false });
});

test("calls that the server turned away, and a few broken replies, leave the verdict alone", async () => {
  const busy = { error: { status: 503, headers: { "retry-after-ms": "1" } } };
  const { arms, comparisons } = await reportOf({
    a: [CUT, ...times(14, busy, "right")],
    b: times(7, "wrong", "right"),
  });
  expect(arms[0].retries).toEqual({ replies: 1, attempts: 0, runs: 1 });
  expect(comparisons[0]).toMatchObject({ verdict: "higher", unevenRetries: null });
});

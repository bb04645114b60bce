import { expect, test } from "vitest";
import { terminalLines } from "../../src/cli/print/report.ts";
import { render } from "../../src/cli/text.ts";
import { shortLayout } from "../../src/report/layout/linear.ts";
import { reportParts } from "../../src/report/layout/report.ts";
import { runWarnings } from "../../src/report/warnings/runs.ts";
import { markdown, plantedReport, twoArms } from "./planted.ts";

const terminal = (report) =>
  terminalLines(shortLayout(reportParts(report)))
    .map((line) => render(line, false))
    .join("\n");

test("commands on separate lines are never shown as one command", () => {
  const measures = { checks: { works: { run: "cd app\nmake\n" } } };
  const analysis = { primary: { measure: "works", compare: "model" } };
  const settings = twoArms(1, { setup: ["mkdir notes", "cd notes\ntouch a"], measures, analysis });
  const report = plantedReport(settings, { check: () => "pass" });
  expect(terminal(report)).toMatch(/setup 1 +"mkdir notes"\nsetup 2 +"cd notes ↵ touch a"/);
  for (const text of [terminal(report), markdown(report)]) {
    expect(text).toContain('passes if "cd app ↵ make"');
    expect(text).not.toContain("cd app make");
  }
});

test("the first screen warns about crashed runs", () => {
  const outcome = ({ model, repeat }) => (model === "b" && repeat === 1 ? { end: "crashed" } : {});
  expect(terminal(plantedReport(twoArms(4), { outcome }))).toMatch(
    /undermine it.*Some runs crashed \(1 of 4 in arm "b"\).*Results/s,
  );
});

test("the headline says when unresolved runs could change the verdict, and a table does not break an id", () => {
  const measures = { conclusions: { "record-yourself": "An idea." }, judges: ["x", "y", "z"] };
  const analysis = { primary: { measure: "record-yourself", compare: "model" } };
  const label = ({ model, repeat }) => model === "a" || (repeat === 1 && "unresolved");
  const text = terminal(
    plantedReport(twoArms(4, { measures, analysis, vary: { model: ["a", "b"], tone: { plain: {} } } }), { label }),
  );
  expect(text.replace(/\s+/g, " ")).toContain("+1.00). The verdict depends on runs that are unresolved.");
  expect(text).toMatch(/^record-yourself +a/m);
  expect(Math.max(...text.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(100);
});

test("the answer gives its interval once, and says that it is approximate", () => {
  const measures = { checks: { works: { run: "make" } } };
  const analysis = { primary: { measure: "works", compare: "model" } };
  const report = plantedReport(twoArms(8, { measures, analysis }), {
    check: ({ model }) => (model === "a" ? "pass" : "fail"),
  });
  const [answer] = terminal(report).replace(/\s+/g, " ").split(" Results ");
  expect(answer.match(/95% interval/g)).toHaveLength(1);
  expect(answer).toContain("The interval is approximate and is not adjusted for multiple comparisons.");
  expect(report.comparisons[0].sentence).toContain("95% interval is");
});

test("a report of a record without a seal says that it does not verify", () => {
  const { runs, arms, leftOut } = plantedReport(twoArms(1));
  expect(runWarnings({ seal: null, runs, arms, leftOut }, false)).toEqual([
    { code: "unsealed", message: expect.stringContaining("does not verify") },
  ]);
});

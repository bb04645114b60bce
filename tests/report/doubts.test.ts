// The warnings that say what undermines the answer, and the facts that a reader of the post needs.
import { expect, test } from "vitest";
import { terminalLines } from "../../src/cli/print/report.ts";
import { render } from "../../src/cli/text.ts";
import { markdown, onTasks, plantedReport, renderReport, twoArms, warningCodes } from "./planted.ts";

const COLOURS = { model: ["a", "b"], colour: { red: {}, blue: { mission: "Make a blue plan." } } };
const flat = (report) => renderReport(report).replace(/\s+/g, " ");
const messageOf = ({ warnings }, code) => warnings.find((warning) => warning.code === code)?.message;
const isOpposite = ({ model, colour }) => (model === "a") === (colour === "red");

test.each([["colour"], [undefined]])("opposite effects in two strata give a warning (within: %s)", (within) => {
  const analysis = { primary: { measure: "idea", compare: "model", within } };
  const report = plantedReport(twoArms(6, { vary: COLOURS, analysis }), { label: isOpposite });
  expect(report.comparisons[0].difference).toBe(0);
  expect(messageOf(report, "effect-differs")).toMatch(
    /\+1\.00 with colour=red and -1\.00 with colour=blue .*p < 0\.0001/,
  );
});

test("the same large effect in both strata gives no warning", () => {
  const report = plantedReport(twoArms(6, { vary: COLOURS }), { label: ({ model }) => model === "a" });
  expect(report).toMatchObject({ warnings: [], interactions: [{ factor: "colour", p: 1 }] });
});

test("with the task as the unit, repeats of a few tasks do not show an interaction", () => {
  const pOn = (tasks) => {
    const [settings, options] = onTasks(
      tasks,
      10,
      { check: (run) => (isOpposite(run) ? "pass" : "fail") },
      { unit: "task" },
    );
    return plantedReport({ ...settings, vary: COLOURS }, options).interactions[0].p;
  };
  expect([pOn(3), pOn(8)]).toEqual([2 / 8, 2 / 256]);
});

test("judges who agree less than chance give a warning, but a few stray votes do not", () => {
  const reportWith = (splitRuns) =>
    plantedReport(twoArms(20), {
      label: ({ repeat }) => ({
        label: "absent",
        votes: repeat <= splitRuns ? { ["xyz"[repeat % 3]]: "present" } : {},
      }),
    });
  expect(messageOf(reportWith(15), "judges-disagree")).toMatch(
    /on "idea" \(Krippendorff's alpha -0\.3\d; unanimous on 10 of 40/,
  );
  expect(reportWith(2).agreement.alpha).toBeLessThan(0);
  expect(warningCodes(reportWith(2))).toEqual([]);
});

/** The judges find the idea in the first 22 of each arm's 60 runs, and the user labels every run with `isPresent`. */
function labelled(isPresent, more = {}) {
  const labels = ["a", "b"].flatMap((arm) =>
    Array.from({ length: 60 }, (_, at) => ({
      run: `${arm}-${at + 1}`,
      item: "idea",
      label: isPresent(at + 1) ? "present" : "absent",
    })),
  );
  return plantedReport(twoArms(60), {
    label: ({ repeat }) => repeat <= 22,
    labels: [{ name: "user", labels }],
    ...more,
  });
}

test("labels that contradict the judges give a warning, and a corrected rate on the first screen", () => {
  const report = labelled((repeat) => repeat <= 54);
  expect(messageOf(report, "labels-contradict")).toContain(
    "of 120 labels, 44 are positive for the judges and 108 in the set",
  );
  expect(report.corrections).toMatchObject([
    { measure: "idea", withheld: null, rate: expect.closeTo(0.9, 9), labelled: 120 },
  ]);
  expect(flat(report).split("What could undermine it")[0]).toMatch(/all arms 44 of 120 \(.*?\) 0\.90 \(/);
  expect(report.measures[0].k).toBe(44);
});

test("errors in both directions give a warning although the totals agree, and a few errors do not", () => {
  expect(warningCodes(labelled((repeat) => repeat > 38))).toEqual(["labels-contradict"]);
  expect(warningCodes(labelled((repeat) => repeat > 1 && repeat <= 23))).toEqual([]);
});

test("errors that cancel between the arms give a warning, because they add up in the difference", () => {
  const positives = { judges: { a: 2, b: 10 }, user: { a: 10, b: 2 } };
  const labels = ["a", "b"].flatMap((arm) =>
    Array.from({ length: 60 }, (_, at) => {
      return { run: `${arm}-${at + 1}`, item: "idea", label: at < positives.user[arm] ? "present" : "absent" };
    }),
  );
  const label = ({ model, repeat }) => repeat <= positives.judges[model];
  const report = plantedReport(twoArms(60), { label, labels: [{ name: "user", labels }] });
  expect(messageOf(report, "labels-shift-difference")).toContain("16 of 16 raise model=b or lower model=a");
});

test("an effect that reverses on each of five tasks gives a warning, although no test can be significant", () => {
  const [settings, options] = onTasks(5, 1, { check: (run) => (isOpposite(run) ? "pass" : "fail") });
  const report = plantedReport({ ...settings, vary: COLOURS }, options);
  expect(report.interactions).toMatchObject([{ p: 0.0625, reverses: true }]);
  expect(warningCodes(report)).toEqual(["effect-differs"]);
});

test("the JSON has the warning about unresolved runs that the terminal prints", () => {
  const report = plantedReport(twoArms(2), { label: ({ repeat }) => repeat === 1 && "unresolved" });
  expect(messageOf(report, "unresolved")).toMatch(/^Some runs are unresolved on "idea"/);
  expect(flat(report).match(/Some runs are unresolved on/g)).toHaveLength(1);
});

test("the answer says which ideas a partner stated first", () => {
  const company = { critic: { partners: { critic: { model: "b", mission: "Object." } } }, alone: {} };
  const analysis = { primary: { measure: "idea", compare: "company" } };
  const label = ({ company, repeat }, _, view) => company === "critic" && (view !== "draft" || repeat === 1);
  const [answer] = flat(plantedReport(twoArms(5, { vary: { company }, analysis }), { label })).split("cost per run");
  expect(answer).toContain(
    'In 4 of the 5 cases in which a run with company=critic reached "idea", a partner stated it first.',
  );
});

test("the post has a date, and names the model that drafted a conclusion", () => {
  const measures = { conclusions: { idea: { text: "An idea.", drafted_by: "model-x" } }, judges: ["x", "y", "z"] };
  const post = markdown(plantedReport(twoArms(1, { measures })));
  expect(post).toContain("**Date:** 2026-03-01 to 2026-03-02 (UTC)");
  expect(post).toContain('model-x drafted the text of "idea"');
  expect(markdown(plantedReport(twoArms(1)))).not.toContain("drafted");
});

test("the post says that an agent program adds a prompt of its own", () => {
  const models = { a: { provider: "anthropic", id: "claude-sonnet-4-5" } };
  const post = (agent) => markdown(plantedReport({ models, agent }));
  expect(post("claude-code")).toContain("It adds a system prompt and tools of its own");
  expect(post("bare")).not.toContain("of its own");
});

test("the endings have Kaplan-Meier estimates only if a run had a second turn", () => {
  const post = (turns) => markdown(plantedReport(twoArms(2), { outcome: () => ({ turns }) }));
  expect(post(1)).not.toMatch(/Kaplan|still going/);
  expect(post(2)).toContain("Kaplan-Meier");
});

test("runs that were not needed after an early stop are neither left out nor failed", () => {
  const analysis = { primary: { measure: "idea", compare: "model" }, looks: [8, 16] };
  const outcome = ({ repeat }) => (repeat > 8 ? { end: "not-needed", attempts: [] } : { cost: 1, knownCost: 1 });
  const report = plantedReport(twoArms(16, { analysis }), { outcome, label: ({ model }) => model === "a" });
  expect(report).toMatchObject({ runs: { planned: 32, counted: 16, notNeeded: 16 }, leftOut: [], warnings: [] });
  expect(report.comparisons[0]).toMatchObject({ stoppedAt: 8, cost: { ratio: 1, omitted: 0 } });
  expect(flat(report)).toContain("16 of 32 counted, in 2 arms; 16 not needed after an early stop");
});

test("a terminal keeps an arm's name whole, or else breaks it only after a separator", () => {
  const name = "claude-code.instructions.unrestricted";
  const firstColumn = (others) => {
    const cells = Array.from({ length: others }, () => "something rather long");
    const lines = terminalLines([{ header: ["arm", ...cells], rows: [[name, ...cells]] }]);
    return lines.map((line) => render(line, false).split(" ")[0]).filter((word) => word !== "" && word !== "arm");
  };
  expect(firstColumn(5)).toEqual([name]);
  expect(firstColumn(12)).toEqual(["claude-code.", "instructions.", "unrestricted"]);
});

// Records and grades made in memory, for testing the report's arithmetic without sandboxes or judges.

import { terminalLines } from "../../src/cli/print/report.ts";
import { render } from "../../src/cli/text.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { countsInRates } from "../../src/format/ends.ts";
import { Tallier } from "../../src/referee/tally.ts";
import { fullLayout } from "../../src/report/layout/linear.ts";
import { markdownLines } from "../../src/report/layout/markdown.ts";
import { reportParts } from "../../src/report/layout/report.ts";
import { buildReport } from "../../src/report/report.ts";
import { model, study } from "../support/study.ts";

const FINGERPRINT = "f".repeat(64);
const LOG = { startedAt: "2026-03-01T23:59:00.000Z", close: { at: "2026-03-02T00:01:00.000Z" } };

/** Subjects `a` and `b`, judges of their families, and three neutral judges. */
export const models = Object.fromEntries(
  Object.entries({ a: "alpha", b: "beta", ja: "alpha", jb: "beta", jc: "alpha", x: "ex", y: "why", z: "zed" }).map(
    ([name, family]) => [name, model("openai-chat", { id: `model-${name}`, family })],
  ),
);

/** Two arms, `a` and `b`, and one conclusion, `idea`. */
export function twoArms(repeats, more = {}) {
  return {
    vary: { model: ["a", "b"] },
    repeats,
    measures: { conclusions: { idea: "An idea." }, judges: ["x", "y", "z"] },
    analysis: { primary: { measure: "idea", compare: "model" } },
    ...more,
  };
}

/** The arguments of `planted` for arms `a` and `b` on tasks `t1`, `t2` and so on, with one check, `works`. */
export function onTasks(tasks, repeats, options, { check = { run: "make" }, ...analysis } = {}) {
  const rows = Array.from({ length: tasks }, (_, at) => JSON.stringify({ id: `t${at + 1}` }));
  const settings = twoArms(repeats, {
    tasks: { file: "tasks.jsonl" },
    measures: { checks: { works: check } },
    analysis: { primary: { measure: "works", compare: "model" }, ...analysis },
  });
  return [settings, { ...options, files: { "tasks.jsonl": rows.join("\n") } }];
}

/**
 * `label(run, item, view)` gives a cell as a boolean, a label, or `{ label, votes }` with a label for each judge.
 * `outcome(run)` gives `{ end, attempts, ...tally }`, and `check(run, id)` a result or a number.
 */
export function planted(settings, { label = () => false, outcome = () => ({}), check, labels = [], files } = {}) {
  const design = readExperiment(study({ models, model: "a", ...settings }, files).file).plan();
  const arms = new Map(design.arms.map((arm) => [arm.id, arm]));
  const runs = design.runs.map(({ id, arm, task, repeat }) => {
    const run = { id, arm: arms.get(arm), task: task && { id: task }, repeat, ...arms.get(arm).levels };
    const { end = "tool", attempts = [{ end, detail: "" }], ...counted } = outcome(run);
    const tallies = [{ ...new Tallier("subject", null).tally, turns: 1, cost: null, ...counted }];
    return { ...run, end, attempts: attempts.map((stop, index) => ({ number: index + 1, log: LOG, stop, tallies })) };
  });
  const { items, checks, judges, positive } = design.measures;
  const views = design.arms.some(({ partners }) => partners.length > 0) ? ["draft", "partner", "final"] : ["whole"];
  const cellOf = (run, item, view) => {
    const given = label(run, item, view);
    const plain = typeof given === "boolean" ? (given ? "present" : "absent") : given;
    const { label: decided, votes = {} } = typeof plain === "string" ? { label: plain } : plain;
    const hasVotes = decided !== "ungraded" && decided !== "not-observable";
    return {
      item,
      view,
      label: decided,
      positive: ["present", "partial", "absent"].includes(decided) ? positive.includes(decided) : null,
      votes: (hasVotes ? judges : []).map(({ model: { name }, related }) => ({
        judge: name,
        counts: !related || judges.every((judge) => judge.related),
        label: votes[name] ?? (decided === "unresolved" ? "invalid" : decided),
      })),
    };
  };
  const graded = runs
    .filter(({ end }) => countsInRates(end))
    .map((run) => {
      const cells = views.flatMap((view) => items.map(({ id }) => cellOf(run, id, view)));
      const score = cells.filter(({ view }) => view === views.at(-1));
      const results = checks.map(({ id }) => {
        const given = check(run, id);
        return {
          check: id,
          output: "",
          detail: "",
          ...(typeof given === "number" ? { result: "number", value: given } : { result: given, value: null }),
        };
      });
      return [run.id, { run: run.id, attempt: 1, cells, score, checks: results, showedReasoning: run.model === "a" }];
    });
  const locks = [{ fingerprint: FINGERPRINT, lock: { format: 3, resolved: design } }];
  const record = {
    design,
    runs,
    fingerprint: FINGERPRINT,
    scripted: true,
    locks,
    allLocks: locks,
    ledger: { seal: "5".repeat(64), links: [], logs: new Map() },
  };
  return [record, [{ fingerprint: FINGERPRINT, runs: new Map(graded), labels }]];
}

export function plantedReport(settings, options) {
  return buildReport(...planted(settings, options));
}

export function renderReport(report, lines = terminalLines) {
  return lines(fullLayout(reportParts(report)))
    .map((line) => render(line, false))
    .join("\n");
}

export const markdown = (report) => renderReport(report, markdownLines);
export const warningCodes = ({ warnings }) => warnings.map(({ code }) => code);

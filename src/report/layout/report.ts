// Orders the report's sections, for the terminal, Markdown and the viewer.
import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { count } from "../../base/text.ts";
import { formatCost } from "../../base/units.ts";
import { answeredText } from "../../record/reply-notes.ts";
import { describeHandedIdeas } from "../handed.ts";
import type { AmendedResults, Report, Results, Runs } from "../types.ts";
import { answerParts, cautionParts, explanationParts, findPrimary } from "./answer.ts";
import { armParts } from "./arms.ts";
import { comparisonParts, primaryParts } from "./comparisons.ts";
import { leadingCorrectionParts } from "./corrections.ts";
import { judgeParts } from "./judges.ts";
import {
  describeDrafting,
  explainMissingRates,
  groupParts,
  measureParts,
  originParts,
  splitParts,
  wordingParts,
} from "./measures.ts";
import { methodParts, methodSummary, quoteParts } from "./methods.ts";
import { type FigurePart, factsPart, longSection, type ReportPart, section } from "./parts.ts";
import { describeDates, describeRunCounts, endingParts, failureParts, leftOutParts, tallyParts } from "./runs.ts";
import { scanParts } from "./scans.ts";
import { passKParts, taskParts } from "./tasks.ts";
import { uptakeParts } from "./uptake.ts";

/** The results under one lock. The viewer shows one chapter at a time. */
export interface Chapter {
  name: string;
  /** The first screen. */
  opening: ReportPart[];
  body: ReportPart[];
}

/** Returns the chapter for the original lock, and then one for each amendment. */
export function listChapters(report: Report): [Chapter, ...Chapter[]] {
  return [lockedChapter(report), ...report.amendments.map((one, n) => amendedChapter(report, one, n + 1))];
}

/** With `brief`, only the first screen of each chapter is included. */
export function reportParts(report: Report, brief = false): ReportPart[] {
  const chapters = listChapters(report).flatMap(({ name, opening, body }, lock): ReportPart[] => {
    const parts = [...opening, ...(brief ? [] : body)];
    if (lock === 0) return [{ heading: report.question ?? report.name, level: 1 }, ...parts];
    return [{ heading: name, level: 1 }, ...parts.map((part) => markAsAmended(part, lock))];
  });
  return [...chapters, ...(brief ? [] : scriptedNoticeParts(report))];
}

/** Each section of an amendment is marked, because it may be read on its own or moved to the appendix. */
function markAsAmended(part: ReportPart, lock: number): ReportPart {
  const mark = ` (amendment ${lock}, after the fact)`;
  if ("detail" in part) return { ...part, detail: part.detail + mark };
  if ("long" in part)
    return { ...part, long: part.long + mark, parts: part.parts.map((one) => markAsAmended(one, lock)) };
  if ("figure" in part) return { ...part, title: part.title + mark };
  return "heading" in part && part.level === 2 ? { ...part, heading: `${part.heading} (after the fact)` } : part;
}

function scriptedNoticeParts({ scripted }: Report): ReportPart[] {
  return scripted ? [{ text: SCRIPTED_NOTICE, tone: "scripted" }] : [];
}

function lockedChapter(report: Report): Chapter {
  const { name, hypothesis, amendments, deviations, scripted, answeredBy } = report;
  const amended = `This is the original result. The study has ${count(amendments.length, "amendment")}, made after runs had been recorded.`;
  const cautions = [...deviations.map((text) => `Deviation: ${text}`), ...(amendments.length > 0 ? [amended] : [])];
  const facts = factsPart({
    study: name,
    "answered by": answeredBy.map(answeredText).join("; "),
    "cost, with grading": formatCost(report),
  });
  return {
    name: "Original result",
    opening: [
      ...scriptedNoticeParts(report),
      ...decisionParts(report, cautionParts(report, cautions, scripted)),
      ...explanationSection(report, { hypothesis, runs: describeRunCounts(report), date: describeDates(report) }),
    ],
    body: [
      ...resultParts(report, 0),
      ...uptakeParts(report),
      ...runParts(report, 0),
      ...longSection("Methods", methodParts(report), methodSummary(report)),
      ...verificationParts(report, facts),
      ...detailParts(report),
      ...tallyParts(report),
      ...failureParts(report),
    ],
  };
}

function amendedChapter(report: Report, amendment: AmendedResults, lock: number): Chapter {
  const { reason, fingerprint, addedRuns } = amendment;
  const isGrown = addedRuns > 0;
  const reworded = amendment.measures
    .filter(({ id, text }) => !report.measures.some((one) => one.id === id && one.text === text))
    .map(({ id, kind, text }) => factsPart({ [`${kind} ${id}`]: text }));
  const shared =
    report.warnings.length > 0 && !isGrown ? ["The original result's warnings about the runs also apply here."] : [];
  return {
    name: `Amendment ${lock}: after the fact`,
    opening: [
      ...scriptedNoticeParts(report),
      factsPart({
        reason,
        runs: isGrown
          ? `${describeRunCounts(amendment)}; ${count(addedRuns, "run")} added since the original lock`
          : null,
        date: isGrown ? describeDates(amendment) : null,
        fingerprint,
      }),
      ...decisionParts(amendment, cautionParts(amendment, shared, report.scripted)),
      ...explanationSection(amendment, {}),
    ],
    body: [
      ...resultParts(amendment, lock),
      ...(isGrown ? [...uptakeParts(amendment), ...runParts(amendment, lock)] : []),
      ...section("Changes to the methods", [...reworded, ...methodParts(amendment, report.methods)]),
      ...detailParts(amendment),
      ...(isGrown ? tallyParts(amendment) : []),
    ],
  };
}

/** The answer and the table of arms. They are short, so that the warnings are on the first screen too. */
function decisionParts(results: Results & Runs, cautions: ReportPart[]): ReportPart[] {
  const primary = findPrimary(results);
  const handed = primary ? describeHandedIdeas(primary, results) : "";
  const answer = [...answerParts(results), ...(handed === "" ? [] : [{ text: handed }])];
  const [arms, corrections] = [armParts(results), leadingCorrectionParts(results)];
  // A comparison of groups pools the arms, so their table is not part of its answer.
  return primary?.groups
    ? [...answer, ...corrections, ...cautions, ...section("Each arm", arms)]
    : [...answer, ...arms, ...corrections, ...cautions];
}

function explanationSection(results: Results, about: Record<string, string | null>): ReportPart[] {
  const facts = { ...about, "model-drafted": describeDrafting(results) };
  const listed = Object.values(facts).some(Boolean) ? [factsPart(facts)] : [];
  return section("The answer in detail", [...explanationParts(results), ...primaryParts(results), ...listed]);
}

function resultParts(results: Results & Runs, lock: number): ReportPart[] {
  const absence = explainMissingRates(results);
  const figure = (name: FigurePart["figure"], title: string, parts: ReportPart[] = []): ReportPart => {
    return { figure: name, title, results, lock, parts };
  };
  const comparison = figure("comparison", "Primary comparison");
  const cost = figure("cost", "Quality against cost");
  if (absence !== null) return section("Results", [comparison, cost, { text: absence }]);
  const origins = originParts(results);
  const cameFrom = "Where each conclusion came from";
  return [
    ...section("Rate by step", results.scans.length > 0 ? [figure("steps", "Rate by step", scanParts(results))] : []),
    ...section("Results", [
      comparison,
      cost,
      figure("measures", "Results", measureParts(results)),
      figure("tasks", "Task by task", taskParts(results)),
      ...section("Repeated runs of a task", passKParts(results), 3),
      figure("grid", "Run by run"),
    ]),
    ...longSection(cameFrom, origins.length > 0 ? [figure("origins", cameFrom, origins)] : []),
    ...longSection("In the subject's words", quoteParts(results)),
  ];
}

function runParts(results: Results & Runs, lock: number): ReportPart[] {
  const endings: ReportPart = { figure: "endings", title: "Endings", results, lock, parts: endingParts(results) };
  return [...section("Endings", [endings]), ...leftOutParts(results)];
}

function detailParts(results: Results): ReportPart[] {
  const isGraded = explainMissingRates(results) === null;
  return [
    ...comparisonParts(results),
    ...(isGraded ? splitParts(results) : []),
    ...groupParts(results),
    ...judgeParts(results),
    ...wordingParts(results),
  ];
}

function verificationParts({ fingerprint, seal }: Report, facts: ReportPart): ReportPart[] {
  const command = ["pinspect verify RECORD", `--fingerprint ${fingerprint}`, ...(seal ? [`--seal ${seal}`] : [])];
  const text =
    "To check the record offline, run the command below with the record's folder or pack in place of RECORD. It " +
    "confirms that the study used the settings that were locked before the first run (identified by the fingerprint)" +
    `${seal ? ", and that the recorded data have not changed (identified by the seal)" : ". The record has no seal yet"}. ` +
    'It also lists what it cannot prove. "pinspect report RECORD" then reproduces the numbers in this report.';
  return section("The record, and how to check it", [facts, { text }, { command: command.join(" \\\n  ") }]);
}

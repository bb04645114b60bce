// The verdict on the locked margin, as a gate for continuous integration, and its short summary.
import type { MarginVerdict } from "../analysis/types.ts";
import { PInspectError } from "../base/errors.ts";
import { findPrimary } from "./layout/answer.ts";
import { factsPart, type ReportPart } from "./layout/parts.ts";
import { listChapters } from "./layout/report.ts";
import { nameSides } from "./sentence.ts";
import type { Report } from "./types.ts";

const HEADINGS: Record<MarginVerdict, (candidate: string) => string> = {
  "no-worse": (candidate) => `Passed: ${candidate} is no worse`,
  worse: (candidate) => `Failed: ${candidate} is worse`,
  undecided: (candidate) => `Not passed: ${candidate} is undecided`,
};

/** Only the original lock counts, because an amendment could move the bar after the results are known. */
export function readGate(report: Report): MarginVerdict {
  const margin = findPrimary(report)?.margin;
  if (!margin) {
    throw new PInspectError(
      "input",
      "The gate needs a margin, and this study was locked without one. Add `margin` to `analysis.primary`, then lock and run the study again.",
    );
  }
  return report.seal === null ? "undecided" : margin.verdict;
}

export function gateParts(report: Report): ReportPart[] {
  const [{ opening }] = listChapters(report);
  const primary = findPrimary(report);
  const [candidate] = primary ? nameSides(primary) : [""];
  const { question, name, fingerprint, seal } = report;
  return [
    { heading: HEADINGS[readGate(report)](candidate), level: 1 },
    { text: question ?? name },
    ...opening,
    factsPart({ fingerprint, seal }),
  ];
}

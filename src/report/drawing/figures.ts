// The drawings for each of the layout's figures, which the viewer and the post share.

import { groupBy } from "../../base/values.ts";
import type { RunStatus } from "../../record/status.ts";
import type { FigurePart } from "../layout/parts.ts";
import type { RunScores } from "../scores.ts";
import type { Report } from "../types.ts";
import { figureCautions } from "../warnings/captions.ts";
import { comparisonSheet } from "./comparison.ts";
import { gridSheet } from "./grid.tsx";
import { listGridPages } from "./grid-pages.ts";
import { meansSheet } from "./means.ts";
import { type CourseLink, originsSheet } from "./origins.tsx";
import { ratesSheet, type Split } from "./shares.ts";
import type { Sheet } from "./sheet.tsx";
import { stepsSheet } from "./steps.ts";
import { stripSheet } from "./strip.tsx";

/** A grid of more pages than this is left to the viewer. */
const MOST_PAGES = 3;

export interface Material {
  report: Report;
  runs: RunStatus[];
  /** For the lock and then each amendment. */
  scores: RunScores[];
  /** By default, by arm. */
  split?: Split;
  /** The addresses that a figure on a page leads to. */
  links?: { run(id: string): string; course: CourseLink };
}

export function sheetsOf(part: FigurePart, material: Material): Sheet[] {
  return drawingsOf(part, material).map((sheet) => marked(sheet, part, material.report));
}

/** With its cautions, and an amendment's own name and fingerprint. */
export function marked(sheet: Sheet, { results, lock }: FigurePart, report: Report): Sheet {
  return {
    ...sheet,
    name: lock > 0 ? `amendment-${lock}-${sheet.name}` : sheet.name,
    fingerprint: results.fingerprint,
    cautions: figureCautions(results, lock, report.warnings),
  };
}

function drawingsOf({ figure, results, lock }: FigurePart, material: Material): Sheet[] {
  const { runs, scores, links, split = results.arms.length > 1 ? "arm" : "pooled" } = material;
  const { measures, comparisons, unit } = results;
  switch (figure) {
    case "endings": {
      const planned = new Set([...(scores[lock]?.runs ?? []), ...results.leftOut].map(({ run }) => run));
      return [
        stripSheet(
          runs.filter(({ id }) => planned.has(id)),
          links?.run,
        ),
      ];
    }
    case "comparison":
      return comparisons
        .filter(({ role }) => role === "primary")
        .map((one) => comparisonSheet(one, results, results.arms));
    case "measures": {
      const kinds = groupBy(
        measures.filter(({ k }) => k !== null),
        ({ kind }) => kind,
      );
      return [
        ...[...kinds].map(([kind, own]) => ratesSheet(kind, own, split, unit)),
        ...measures.filter(({ k }) => k === null).map((measure) => meansSheet(measure, split === "arm", unit)),
      ];
    }
    case "steps":
      return results.scans.map(stepsSheet);
    case "origins":
      return [originsSheet(results, links?.course)];
    case "grid": {
      const pages = scores[lock] ? listGridPages(runs, scores[lock], measures) : [];
      return pages.length > MOST_PAGES ? [] : pages.map(gridSheet);
    }
    case "tasks":
      return [];
  }
}

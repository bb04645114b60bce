// Draws each figure of the layout, for both the viewer and the Markdown post.

import { groupBy } from "../../base/values.ts";
import type { RunStatus } from "../../record/status.ts";
import type { FigurePart } from "../layout/parts.ts";
import type { RunScores } from "../scores.ts";
import type { Report } from "../types.ts";
import { figureCautions } from "../warnings/captions.ts";
import { comparisonFigure } from "./comparison.ts";
import { costFigures } from "./cost.tsx";
import { gridFigure } from "./grid.tsx";
import { listGridPages } from "./grid-pages.ts";
import { meansFigure } from "./means.ts";
import { type OriginLink, originsFigure } from "./origins.tsx";
import { type RateSplit, ratesFigure } from "./shares.ts";
import type { SvgFigure } from "./sheet.tsx";
import { type ScanLinks, scanFigure } from "./steps.ts";
import { endingsFigure } from "./strip.tsx";

/** A grid with more pages than this is shown only in the viewer. */
const MAX_GRID_PAGES = 3;

export interface FigureInputs {
  report: Report;
  runs: RunStatus[];
  /** One entry for the lock, and then one for each amendment. */
  scores: RunScores[];
  /** How rates are split. The default is by arm. */
  split?: RateSplit;
  /** The targets of a figure's links in the viewer. */
  links?: ScanLinks & { run(id: string): string; course: OriginLink };
}

export function buildFigures(part: FigurePart, material: FigureInputs): SvgFigure[] {
  return buildPlainFigures(part, material).map((sheet) => annotateFigure(sheet, part, material.report));
}

/** Adds the cautions and the lock's fingerprint to a figure, and prefixes its name if it shows an amendment. */
export function annotateFigure(sheet: SvgFigure, { results, lock }: FigurePart, report: Report): SvgFigure {
  return {
    ...sheet,
    name: lock > 0 ? `amendment-${lock}-${sheet.name}` : sheet.name,
    fingerprint: results.fingerprint,
    cautions: figureCautions(results, lock, report.warnings),
  };
}

function buildPlainFigures({ figure, results, lock }: FigurePart, material: FigureInputs): SvgFigure[] {
  const { runs, scores, links, split = results.arms.length > 1 ? "arm" : "pooled" } = material;
  const { measures, comparisons, unit } = results;
  switch (figure) {
    case "endings": {
      const planned = new Set([...(scores[lock]?.runs ?? []), ...results.leftOut].map(({ run }) => run));
      return [
        endingsFigure(
          runs.filter(({ id, end }) => planned.has(id) && end !== "not-needed"),
          links?.run,
        ),
      ];
    }
    case "comparison":
      return comparisons.filter(({ role }) => role === "primary").map((one) => comparisonFigure(one, results));
    case "cost":
      return costFigures(results);
    case "measures": {
      const kinds = groupBy(
        measures.filter(({ k }) => k !== null),
        ({ kind }) => kind,
      );
      return [
        ...[...kinds].map(([kind, own]) => ratesFigure(kind, own, split, unit)),
        ...measures.filter(({ k }) => k === null).map((measure) => meansFigure(measure, split === "arm", unit)),
      ];
    }
    case "steps":
      return results.scans.map((scan, index) => scanFigure(scan, index, links));
    case "origins":
      return [originsFigure(results, links?.course)];
    case "grid": {
      const pages = scores[lock] ? listGridPages(runs, scores[lock], measures) : [];
      return pages.length > MAX_GRID_PAGES ? [] : pages.map(gridFigure);
    }
    case "tasks":
      return [];
  }
}

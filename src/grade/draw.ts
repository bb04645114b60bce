// Chooses and orders the cells of a labelling sheet, and recognises labels that follow that random draw.
import { canonical, sha256 } from "../base/hash.ts";
import { byCodeUnit, groupBy } from "../base/values.ts";
import { scoredView } from "../judging/passages.ts";
import type { Rubric } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import type { Section } from "../judging/sections.ts";
import { Decisions } from "../results/decisions.ts";
import type { LabelSet } from "../results/types.ts";

export interface SheetCell {
  id: string;
  run: string;
  item: string;
  text: string;
}

/** A section, and the cells of it that go into the sheet. */
export interface SheetSection {
  section: Section;
  cells: SheetCell[];
}

/** The id reveals nothing about the run, matches no other record, and cannot be mistaken for a number or date. */
export function cellId({ fingerprint }: Rubric, { attempt }: GradableRun, item: string): string {
  return `cell-${sha256(canonical([fingerprint, attempt.log.seed, item])).slice(0, 12)}`;
}

/**
 * Returns every section that has something to read, in the order of the sheet, and its cells in the order in which a
 * sample draws them.
 */
export function drawSheet(rubric: Rubric, seed: number): { sections: SheetSection[]; drawOrder: SheetCell[] } {
  const shuffled = <T>(list: T[], idOf: (one: T) => string): T[] => {
    const keyed = list.map((one) => ({ one, key: sha256(`${seed} ${idOf(one)}`) }));
    return keyed.sort((a, b) => byCodeUnit(a.key, b.key)).map(({ one }) => one);
  };
  const sections = shuffled(listSheetSections(rubric), ({ cells }) => `text ${cells[0]?.id}`);
  const cells = sections.flatMap((section) => section.cells);
  return { sections, drawOrder: shuffled(cells, ({ id }) => id) };
}

/**
 * Returns the items whose labelled runs were chosen by the draw and not by the user. Such labels fill the rows of an
 * exported sheet or sample from the top, without a gap. Only the experiment's own seed is known here.
 */
export function findDrawnItems(
  { sections, drawOrder }: ReturnType<typeof drawSheet>,
  { labels }: LabelSet,
): Set<string> {
  const ranks = new Map(drawOrder.map(({ id }, rank) => [id, rank]));
  const rows = groupBy(
    sections.flatMap(({ cells }) => cells),
    ({ item }) => item,
  );
  const drawn = [...groupBy(labels, ({ item }) => item)].filter(([item, own]) => {
    const runs = new Set(own.map(({ run }) => run));
    const cells = (rows.get(item) ?? []).map(({ id, run }) => ({
      rank: ranks.get(id) ?? 0,
      isLabelled: runs.has(run),
    }));
    const lastRank = cells.reduce((last, { rank, isLabelled }) => (isLabelled ? Math.max(last, rank) : last), -1);
    const top = cells.filter(({ rank }) => rank <= lastRank).slice(0, runs.size);
    return top.length === runs.size && top.every(({ isLabelled }) => isLabelled);
  });
  return new Set(drawn.map(([item]) => item));
}

function listSheetSections(rubric: Rubric): SheetSection[] {
  const { record } = rubric;
  const scored = scoredView(record.design);
  return [...gradableRuns(record).values()].flatMap((own) =>
    new Decisions(record, own, [rubric])
      .sections(rubric)
      .filter(({ view, defaultLabel }) => view === scored && defaultLabel === null)
      .map((section) => ({
        section,
        cells: section.items.map(({ id, text }) => ({ id: cellId(rubric, own, id), run: own.run.id, item: id, text })),
      })),
  );
}

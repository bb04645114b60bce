// Tests whether the kinds of outcome have the same distribution in every group of runs.
import { frequencies } from "./distribution.ts";
import { seededRandom, shuffleFront } from "./random.ts";

export interface Classified {
  group: string;
  kind: string;
}

const RESAMPLES = 999;

/**
 * A permutation test of Pearson's statistic, with kinds shuffled within strata. Ties count half (the mid-p), which
 * keeps the false positive rate near its nominal level in small samples.
 */
export function association(strata: Classified[][]): { p: number } {
  const all = strata.flat();
  const groups = frequencies(all.map(({ group }) => group));
  const kinds = frequencies(all.map(({ kind }) => kind));
  if (groups.size < 2 || kinds.size < 2) return { p: 1 };
  const rowOf = new Map([...groups.keys()].map((group, index) => [group, index * kinds.size]));
  const columnOf = new Map([...kinds.keys()].map((kind, index) => [kind, index]));
  const margins = [...groups.values()].flatMap((size) => [...kinds.values()].map((count) => size * count));
  const decks = strata.map((runs) => ({
    rows: runs.map(({ group }) => rowOf.get(group) ?? 0),
    deck: Float64Array.from(runs, ({ kind }) => columnOf.get(kind) ?? 0),
  }));
  const statistic = (): number => {
    const cells = new Float64Array(margins.length);
    for (const { rows, deck } of decks) {
      for (let at = 0; at < rows.length; at++) {
        const cell = (rows[at] ?? 0) + (deck[at] ?? 0);
        cells[cell] = (cells[cell] ?? 0) + 1;
      }
    }
    return margins.reduce((total, margin, cell) => total + (cells[cell] ?? 0) ** 2 / margin, 0);
  };
  const observed = statistic();
  const mixed = decks.filter(({ deck }) => deck.some((kind) => kind !== deck[0]));
  const random = seededRandom();
  let beyond = 0.5;
  for (let resample = 0; resample < RESAMPLES; resample++) {
    for (const { deck } of mixed) shuffleFront(deck, deck.length - 1, random);
    const excess = statistic() - observed;
    beyond += Math.abs(excess) < 1e-12 ? 0.5 : Number(excess > 0);
  }
  return { p: beyond / (RESAMPLES + 1) };
}

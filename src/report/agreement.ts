// Measures how well the judges agree on the scored cells.
import type { Measures } from "../format/measures.ts";
import type { Cell, Grades } from "../results/types.ts";
import { krippendorffAlpha } from "../stats/index.ts";
import type { Agreement, JudgeReport } from "./types.ts";

const RANK = { absent: 0, partial: 1, present: 2, invalid: null } as const;

/** The votes on one cell, in the order of the voters. */
type Ranks = (number | null)[];

export function measureAgreement(measures: Measures, voters: string[], grades: Grades): Agreement | null {
  if (measures.judges.length === 0 || measures.items.length === 0) return null;
  const cells = [...grades.runs.values()].flatMap(({ score }) => score);
  const items = new Map(measures.items.map(({ id }) => [id, { id, unanimous: 0, units: [] as Ranks[] }]));
  for (const { item, votes } of cells) {
    const ranks = voters.map((judge) => RANK[votes.find((vote) => vote.judge === judge)?.label ?? "invalid"]);
    const valid = ranks.filter((rank) => rank !== null);
    const counted = items.get(item);
    if (valid.length < 2 || counted === undefined) continue;
    counted.units.push(ranks);
    counted.unanimous += Number(valid.every((rank) => rank === valid[0]));
  }
  const alphaOf = (units: Ranks[]): number | null => {
    const ratings = voters.map((_, judge) => units.map((ranks) => ranks[judge] ?? null));
    return units.length === 0 ? null : krippendorffAlpha({ ratings, level: "ordinal" }).alpha;
  };
  const compared = [...items.values()].flatMap(({ units }) => units);
  return {
    alpha: alphaOf(compared),
    cells: compared.length,
    items: [...items.values()].map(({ units, ...item }) => ({ ...item, n: units.length, alpha: alphaOf(units) })),
    judges: reportJudges(measures, voters, cells),
  };
}

function reportJudges({ judges }: Measures, voters: string[], cells: Cell[]): JudgeReport[] {
  return judges.map(({ model: { name, family }, related }) => {
    const report = { judge: name, family, related, counts: voters.includes(name), votes: 0, invalid: 0 };
    for (const { votes } of cells) {
      const vote = votes.find(({ judge }) => judge === name);
      report.votes += Number(vote !== undefined);
      report.invalid += Number(vote?.label === "invalid");
    }
    return report;
  });
}

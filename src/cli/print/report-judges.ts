// How far the grading can be trusted.
import { count } from "../../base/text.ts";
import { grouped } from "../../base/units.ts";
import { share } from "../../report/figures.ts";
import type { Agreement, JudgeReport, Results } from "../../report/types.ts";
import { type Part, section } from "./report-parts.ts";

export function judgeParts({ agreement, selfPreference }: Results): Part[] {
  if (agreement === null || agreement.judges.every(({ votes }) => votes === 0)) return [];
  const unanimous = agreement.items
    .filter(({ n }) => n > 0)
    .map(({ id, unanimous, n }) => [id, `${grouped(unanimous)} of ${grouped(n)}`]);
  return section("Judges", [
    { header: ["judge", "family", "role", "invalid votes"], rows: agreement.judges.map(judgeRow) },
    { text: alphaOf(agreement) },
    { header: ["measure", "unanimous"], rows: unanimous },
    ...selfPreference.map(({ sentence }) => ({ text: sentence })),
  ]);
}

function judgeRow({ judge, family, related, counts, votes, invalid }: JudgeReport): string[] {
  const role = counts ? "votes" : "does not vote";
  return [judge, family, `${related ? "related" : "neutral"}, ${role}`, `${grouped(invalid)} of ${grouped(votes)}`];
}

function alphaOf({ alpha, cells }: Agreement): string {
  if (cells === 0) return "Agreement cannot be measured: no cell has two valid votes.";
  const start = `Krippendorff's ordinal alpha over ${count(cells, "cell")} is`;
  if (alpha === null) return `${start} undefined: no variation.`;
  return `${start} ${share(alpha)}. Pooling measures that are not equally common flatters it.`;
}

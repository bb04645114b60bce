// The section on how reliable the grading is.
import { count } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import type { LabelComparison } from "../../grade/agreement.ts";
import { formatShare } from "../figures.ts";
import type { Agreement, JudgeReport, Results } from "../types.ts";
import { correctionParts } from "./corrections.ts";
import { detailSection, type ReportPart, section } from "./parts.ts";

const LABELS = ["present", "partial", "absent"] as const;
const UNDEFINED = "undefined, because the labels do not vary";
const ROLES_LEGEND =
  'A "related" judge is from the same model family as a subject or a partner. A "neutral" judge is not.';

export function judgeParts(results: Results): ReportPart[] {
  const { agreement, selfPreference, labels, corrections } = results;
  if (agreement === null || agreement.judges.every(({ votes }) => votes === 0)) return [];
  const unanimous = agreement.items
    .filter(({ n }) => n > 0)
    .map(({ id, unanimous, n, alpha }) => [
      id,
      `${formatThousands(unanimous)} of ${formatThousands(n)}`,
      formatShare(alpha),
    ]);
  return detailSection("Judges", [
    { header: ["judge", "family", "role", "invalid votes"], rows: agreement.judges.map(judgeRow) },
    { text: ROLES_LEGEND, tone: "aside" },
    { text: describeAlpha(agreement) },
    { header: ["measure", "runs with a unanimous vote", "alpha"], rows: unanimous },
    ...selfPreference.map(({ sentence }) => ({ text: sentence })),
    ...labels.flatMap(labelParts),
    ...section("Rates corrected by the labels", correctionParts(corrections, results), 3),
  ]);
}

function judgeRow({ judge, family, related, counts, votes, invalid }: JudgeReport): string[] {
  const role = counts ? "votes" : "does not vote";
  return [
    judge,
    family,
    `${related ? "related" : "neutral"}, ${role}`,
    `${formatThousands(invalid)} of ${formatThousands(votes)}`,
  ];
}

function describeAlpha({ alpha, cells }: Agreement): string {
  if (cells === 0) return "Agreement between the judges cannot be measured, because no label has two valid votes.";
  const start = `Agreement between the judges (Krippendorff's ordinal alpha over ${count(cells, "label")}) is`;
  if (alpha === null) return `${start} ${UNDEFINED}.`;
  return `${start} ${formatShare(alpha)}. This figure pools all measures, which overstates agreement if some are much more common than others.`;
}

function labelParts({
  name,
  labelled,
  compared,
  agreed,
  confusion,
  kappa,
  positiveKappa,
}: LabelComparison): ReportPart[] {
  const heading = `The judges compared with the label set "${name}"`;
  const others =
    labelled > compared
      ? `The panel has no label to compare with ${labelled - compared} of these ${labelled} labels.`
      : "";
  if (compared === 0) return section(heading, [{ text: others }], 3);
  const [all, positive] = [kappa, positiveKappa].map((value) => (value === null ? UNDEFINED : formatShare(value)));
  const rows = LABELS.map((own) => [
    `${name}: ${own}`,
    ...LABELS.map((panel) => formatThousands(confusion[own][panel])),
  ]);
  const text =
    `The two sets agree on ${formatThousands(agreed)} of ${count(compared, "label")}. Cohen's kappa is ${all}. Counting only ` +
    `whether a label is positive, kappa is ${positive}. ${others}`;
  return section(heading, [{ header: ["", ...LABELS.map((label) => `panel: ${label}`)], rows }, { text }], 3);
}

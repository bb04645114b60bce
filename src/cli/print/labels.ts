import { count, truncateList } from "../../base/text.ts";
import type { LabelImport } from "../../grade/labels.ts";
import type { Sheet } from "../../grade/sheet.ts";
import { indented, type Lines, quoted, styled, table } from "../text.ts";
import { scriptedLines } from "./ends.ts";

const LABELS = ["present", "partial", "absent"] as const;

export function sheetLines({ scripted, out, texts, rows, available }: Sheet, dir: string): Lines {
  return [
    ...scriptedLines(scripted),
    `Wrote ${rows} of ${count(available, "cell")} to ${out}, and the texts to read to ${texts}.`,
    'Write present, partial or absent in the column "label", and save it as CSV. You can leave rows unlabelled.',
    styled("dim", `Next: pinspect labels import ${quoted(dir)} ${quoted(out)}`),
  ];
}

export function importLines(result: LabelImport): Lines {
  const { scripted, name, labelled, compared, agreed, confusion, disputes, dropped } = result;
  const loss = `This sheet replaces an earlier sheet, and lacks ${dropped} of its labels. To keep those labels, merge the two sheets and import the result.`;
  const head = [
    ...scriptedLines(scripted),
    `The record holds ${count(labelled, "label")} by ${name}.`,
    ...(dropped > 0 ? [styled("yellow", loss)] : []),
  ];
  if (compared === 0) return [...head, 'The judges have not labelled any of these rows yet. Run "pinspect grade".'];
  const rows = LABELS.map((label) => [label, ...LABELS.map((panel) => String(confusion[label][panel]))]);
  const others = labelled > compared ? ` It has no label for the other ${labelled - compared}.` : "";
  return [
    ...head,
    `The panel agrees on ${agreed} of ${compared}.${others}`,
    "",
    ...indented(table(rows, [`${name} \\ panel`, ...LABELS])),
    "",
    `Cohen's kappa: ${kappaText(result.kappa)}`,
    `Kappa for positive against not positive: ${kappaText(result.positiveKappa)}`,
    ...(disputes.length > 0 ? [""] : []),
    ...truncateList(disputes.map((one) => `${one.run} ${one.item}: ${name} ${one.label}, panel ${one.panel}`)),
  ];
}

function kappaText(kappa: number | null): string {
  return kappa === null ? "undefined, because the labels do not vary" : kappa.toFixed(2);
}

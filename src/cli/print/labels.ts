import { capped, count } from "../../base/text.ts";
import type { LabelImport } from "../../grade/labels.ts";
import type { Sheet } from "../../grade/sheet.ts";
import { indented, type Lines, quoted, styled, table } from "../text.ts";
import { scriptedLines } from "./ends.ts";

const LABELS = ["present", "partial", "absent"] as const;

export function sheetLines({ scripted, out, texts, rows, available }: Sheet, dir: string): Lines {
  return [
    ...scriptedLines(scripted),
    `Wrote ${rows} of ${count(available, "cell")} to ${out}, and the texts to read to ${texts}.`,
    'Write present, partial or absent in the column "label", and save it as CSV. Rows may stay without one.',
    styled("dim", `Next: pinspect labels import ${quoted(dir)} ${quoted(out)}`),
  ];
}

export function importLines(result: LabelImport): Lines {
  const { scripted, name, labelled, compared, agreed, confusion, disputes, dropped } = result;
  const loss = `This sheet takes the place of an earlier one, and lacks ${dropped} of its labels. To keep them, import one sheet with the rows of both.`;
  const head = [
    ...scriptedLines(scripted),
    `The record holds ${count(labelled, "label")} by ${name}.`,
    ...(dropped > 0 ? [styled("yellow", loss)] : []),
  ];
  if (compared === 0) return [...head, 'The panel has no label for any of them yet: see "pinspect grade".'];
  const rows = LABELS.map((label) => [label, ...LABELS.map((panel) => String(confusion[label][panel]))]);
  const others = labelled > compared ? ` It has no label for the other ${labelled - compared}.` : "";
  return [
    ...head,
    `The panel agrees on ${agreed} of ${compared}.${others}`,
    "",
    ...indented(table(rows, [`${name} \\ panel`, ...LABELS])),
    "",
    `Cohen's kappa: ${kappaText(result.kappa)}`,
    `Over positive or not: ${kappaText(result.positiveKappa)}`,
    ...(disputes.length > 0 ? [""] : []),
    ...capped(disputes.map((one) => `${one.run} ${one.item}: ${name} ${one.label}, panel ${one.panel}`)),
  ];
}

function kappaText(kappa: number | null): string {
  return kappa === null ? "undefined: no variation" : kappa.toFixed(2);
}

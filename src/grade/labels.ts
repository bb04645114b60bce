// Adds the user's own labels to a record.

import { PInspectError } from "../base/errors.ts";
import { canonical } from "../base/hash.ts";
import { packageVersion } from "../base/package.ts";
import { excerpt } from "../base/text.ts";
import { Name } from "../format/names.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import type { StoredLabels } from "../judging/labels.ts";
import { findRubric, rubricsOf } from "../judging/rubric.ts";
import { gradableRuns } from "../judging/runs.ts";
import { addToRecord } from "../record/append.ts";
import { entriesOf } from "../record/ledger.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { gradesOf, labelSets } from "../results/grades.ts";
import { compareLabels, type LabelComparison } from "./agreement.ts";
import { cellId } from "./draw.ts";
import { type FilledRow, importError, readFilledRows } from "./read-sheet.ts";

export interface ImportLabelsOptions {
  /** The name of the person who labelled. A later import under the same name replaces this import. Default: `user`. */
  name?: string;
}

export interface LabelImport extends LabelComparison {
  format: number;
  /** The fingerprint of the lock whose measures were labelled. */
  fingerprint: string;
  seal: string | null;
  scripted: boolean;
  /** Cells that had a label under this name, and have none in this sheet. */
  dropped: number;
}

/** Adds a filled-in sheet to the record, and compares the panel with it. If any row is invalid, nothing is imported. */
export async function importLabels(
  path: string,
  file: string,
  options: ImportLabelsOptions = {},
): Promise<LabelImport> {
  const { name = "user" } = options;
  if (!Name.safeParse(name).success) {
    throw new PInspectError(
      "input",
      `"${excerpt(name)}" is not a valid name for a set of labels. Use letters, digits and . _ + -.`,
    );
  }
  const { lock, labels, dropped } = await addToRecord(path, async (record, writer) => {
    const { lock, labels } = readSheetLabels(file, record);
    const blob = writer.writeBlob(Buffer.from(canonical(labels)));
    const latestImport = entriesOf(record.ledger, "labels").findLast(
      (entry) => entry.lock === lock && entry.name === name,
    );
    if (latestImport?.blob !== blob) {
      writer.note({ type: "begin", command: "labels", version: packageVersion(), engines: [], deviations: [] });
      writer.note({ type: "labels", lock, name, blob });
    }
    const earlier = labelSets(record, lock).find((set) => set.name === name)?.labels ?? [];
    const cells = new Set(labels.map(({ run, item }) => `${run} ${item}`));
    return { lock, labels, dropped: earlier.filter(({ run, item }) => !cells.has(`${run} ${item}`)).length };
  });
  const record = openRecord(path);
  const { positive } = findRubric(rubricsOf(record), lock);
  const comparison = compareLabels(gradesOf(record, lock), { name, labels }, positive);
  return {
    format: RESULT_FORMAT,
    fingerprint: lock,
    seal: record.ledger.seal,
    scripted: record.scripted,
    ...comparison,
    dropped,
  };
}

/** The ids tell which lock the sheet was made for. The labels come in the locked order, however the rows were sorted. */
function readSheetLabels(file: string, record: StoredRecord): { lock: string; labels: StoredLabels } {
  const problems: string[] = [];
  const rows = readFilledRows(file, (problem) => problems.push(problem));
  const sheets = rubricsOf(record).map((rubric) => {
    const cells = [...gradableRuns(rubric.record).values()].flatMap((gradable) =>
      rubric.items.map(({ id }) => [cellId(rubric, gradable, id), { run: gradable.run.id, item: id }] as const),
    );
    return { lock: rubric.fingerprint, cells: new Map(cells) };
  });
  const sheet = sheets.find(({ cells }) => rows.some(({ id }) => cells.has(id)));

  const given = new Map<string, FilledRow>();
  for (const row of rows) {
    const { place, id, label } = row;
    const earlier = given.get(id);
    if (!sheet?.cells.has(id)) {
      const what = id === "" ? "the label has no id" : `"${excerpt(id, 40)}" is not an id from this record`;
      problems.push(`${place}: ${what}. Use a sheet exported from this record, and do not edit its ids.`);
    } else if (earlier && earlier.label !== label) {
      problems.push(
        `${place}: ${id} is ${label} here, but ${earlier.label} on ${earlier.place}. Remove one of the two rows.`,
      );
    }
    given.set(id, row);
  }
  if (problems.length > 0) throw importError(file, problems);
  if (!sheet)
    throw importError(file, ['the sheet has no labels. Write present, partial or absent in the column "label".']);
  const labels = [...sheet.cells].flatMap(([id, cell]) => {
    const label = given.get(id)?.label;
    return label ? [{ ...cell, label }] : [];
  });
  return { lock: sheet.lock, labels };
}

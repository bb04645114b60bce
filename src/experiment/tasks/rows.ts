// Turns the rows of a task file into tasks, and gives each one an id.
import { valueKey, valueNamed } from "../../format/values.ts";
import { quoted } from "../problems.ts";
import { RepeatedFaults } from "./repeated-faults.ts";
import { type FaultyRow, type NamedValue, readRowFile } from "./row-files.ts";
import type { FoundTask, ReportTaskProblem } from "./types.ts";

/** The first of these columns that any row has holds the ids. Without one, the rows are numbered from 1. */
const ID_COLUMNS = ["id", "task_id"];

/**
 * `real` is the file's real path, and `file` is its name in the experiment. `usedNames` are the values that the
 * experiment's templates use. They tell a table's header from a title above it.
 */
export function tasksInRows(
  real: string,
  file: string,
  usedNames: string[],
  reportProblem: ReportTaskProblem,
): FoundTask[] {
  const rows = readRowFile(real, file, [...new Set([...ID_COLUMNS, "mission", ...usedNames.map(valueKey)])]);
  const idColumn = ID_COLUMNS.find((column) =>
    rows.some((row) => "cells" in row && row.cells.some(([name]) => valueKey(name) === column)),
  );
  const faults = new RepeatedFaults();
  const reject = ({ place, fault, kind = fault }: FaultyRow): [] => {
    faults.add(kind, place, `${file}, ${place}, ${fault}`);
    return [];
  };
  const tasks = rows.flatMap((row, index): FoundTask | [] => {
    if ("fault" in row) return reject(row);
    const { place, cells } = row;
    const fault = cellFault(cells);
    if (fault) return reject({ place, fault });
    const written = Object.fromEntries(cells);
    const id = idColumn ? valueNamed(idColumn, written)?.trim() : String(index + 1);
    if (!id) return reject({ place, fault: `has no \`${idColumn}\`. Give every row one, or remove it from all rows.` });
    const values = idColumn === "id" ? written : { id, ...written };
    return { id, place: `${file}, ${place},`, read: () => ({ id, values }) };
  });
  for (const message of faults.messages("row")) reportProblem(message);
  return tasks;
}

function cellFault(cells: NamedValue[]): string | undefined {
  const seen = new Set<string>();
  for (const [name, value] of cells) {
    if (seen.has(valueKey(name))) return `has the name ${quoted(name)} twice; case is ignored. Rename one.`;
    seen.add(valueKey(name));
    if (/[\0\p{Cs}]/u.test(name + value))
      return `contains a NUL or half of a surrogate pair in ${quoted(name)}. Remove it.`;
  }
  return undefined;
}

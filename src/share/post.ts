// Writes the report as a Markdown file, with its figures in the same folder.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { PInspectError } from "../base/errors.ts";
import { withWriteErrors } from "../base/write.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { writeAtomically, writePieces } from "../record/output.ts";
import { openRecord } from "../record/record.ts";
import { statusOf } from "../record/status.ts";
import { assertOutside, openStore } from "../record/store.ts";
import { buildFigures } from "../report/drawing/figures.ts";
import { svgFile } from "../report/drawing/sheet.tsx";
import { fullLayout } from "../report/layout/linear.ts";
import { markdownLines } from "../report/layout/markdown.ts";
import { reportParts } from "../report/layout/report.ts";
import { buildReport } from "../report/report.ts";
import { listRunScores } from "../report/scores.ts";
import { gradesOf } from "../results/grades.ts";
import { verify } from "../verify/verify.ts";

const POST = "report.md";

export interface Post {
  format: number;
  file: string;
  figures: string[];
}

/** Writes the post, and overwrites nothing. The record must verify, because the post tells readers how to check it. */
export async function writePost(path: string, folder: string): Promise<Post> {
  assertOutside(openStore(path), folder);
  if (withWriteErrors(folder, () => isTaken(folder))) {
    throw new PInspectError(
      "input",
      `${folder} exists and is not an empty folder. Use --out to name a new or empty folder.`,
    );
  }
  if (!(await verify(path)).ok) {
    throw new PInspectError(
      "check",
      `The record does not verify, so no report was written. Run "pinspect verify" to see why.`,
    );
  }
  const record = openRecord(path);
  const grades = record.locks.map(({ fingerprint }) => gradesOf(record, fingerprint));
  const report = buildReport(record, grades);
  const material = { report, runs: statusOf(record).runs, scores: listRunScores(record, grades) };
  const figures = new Map<string, string>();
  const parts = fullLayout(reportParts(report), (figure) =>
    buildFigures(figure, material).map((sheet) => {
      const image = `${sheet.name}.svg`;
      figures.set(image, svgFile(sheet, report));
      return { image, alt: `${sheet.title}. ${sheet.subtitle}` };
    }),
  );
  writeAtomically(folder, (partial) => {
    for (const [name, text] of [...figures, [POST, markdownLines(parts).join("\n")] as const]) {
      writePieces(join(partial, name), [text, "\n"]);
    }
  });
  const paths = [...figures.keys()].map((name) => join(folder, name));
  return { format: RESULT_FORMAT, file: join(folder, POST), figures: paths };
}

function isTaken(folder: string): boolean {
  const there = statSync(folder, { throwIfNoEntry: false });
  return there !== undefined && (!there.isDirectory() || readdirSync(folder).length > 0);
}

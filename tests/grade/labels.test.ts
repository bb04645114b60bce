import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { beforeAll, expect, test } from "vitest";
import { importLabels } from "../../src/grade/labels.ts";
import { exportLabels } from "../../src/grade/sheet.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { verify } from "../../src/verify/verify.ts";
import { cli } from "../support/cli.ts";
import { graded, idea, judgedStudy } from "../support/judges.ts";
import { scratch } from "../support/study.ts";

const LONG = 'Ünï; "cödé"\n'.repeat(4000);
let out;
let sheet;
/** The header and each row, labelled as the panel did but for one `b`, which is partial. */
let filled;

async function exported(options = {}) {
  const file = join(scratch(), "sheet.csv");
  await exportLabels(out, { out: file, ...options });
  return { file, rows: parse(readFileSync(file), { bom: true }) };
}

function saved(content) {
  const file = join(scratch(), "filled.csv");
  writeFileSync(file, content);
  return file;
}

beforeAll(async () => {
  const texts = [`${idea("a")} ${LONG}`, `=HYPERLINK("x")\n${idea("a")} I am model-1.`, 'Néither, "really"; no.'];
  const measures = { judges: ["j1"], conclusions: { a: idea("a"), b: `=${idea("b")}` } };
  ({ out } = await graded(judgedStudy([], { repeats: 3, measures }), () => ({ text: texts.shift(), end: {} })));
  sheet = await exported();
  const [header, ...rows] = sheet.rows;
  const labelOf = ([, statement, , file]) => {
    const text = readFileSync(join(dirname(sheet.file), file), "utf8");
    if (text.includes(statement)) return "present";
    return statement !== idea("a") && text.includes("Néither") ? "partial" : "absent";
  };
  filled = [header, ...rows.map((row) => row.with(2, labelOf(row)))];
});

test("the sheet hides run names and votes, fits in a spreadsheet and contains no formula", () => {
  const { file, rows } = sheet;
  expect(rows).toHaveLength(7);
  expect(readFileSync(file, "utf8")).toMatch(/^\ufeff"id","statement","label","file","text"\r\n/);
  expect(rows.join()).not.toMatch(/run-\d|model-1|j1|present|absent/);
  expect(rows.flat().filter((cell) => /^[=+\-@]/.test(cell) || cell.length > 32_767)).toEqual([]);
  const long = rows.find((row) => row[4].startsWith("Too long"));
  expect(readFileSync(join(dirname(file), long[3]), "utf8")).toContain(LONG.trim());
});

test("order and sample follow the seed, and no sheet is overwritten", async () => {
  const ids = async (options) => (await exported(options)).rows.slice(1).map(([id]) => id);
  expect(await ids({ sample: 3, seed: 5 })).toEqual(await ids({ sample: 3, seed: 5 }));
  expect(await ids({ sample: 3 })).toHaveLength(3);
  const orders = await Promise.all(Array.from({ length: 12 }, async (_, seed) => (await ids({ seed })).join()));
  expect(new Set(orders).size).toBeGreaterThan(1);
  await expect(exportLabels(out, { out: sheet.file })).rejects.toThrow(/exists, and may hold labels/);
  await expect(exportLabels(out, { out: join(out, "sheet.csv") })).rejects.toThrow(/inside the record/);
  await expect(exportLabels(out, { out: join(scratch(), "sheet.xlsx") })).rejects.toThrow(/ends in \.csv/);
});

test.each([
  ["as it is", () => stringify(filled)],
  ["with a BOM, CRLF and semicolons", () => stringify(filled, { bom: true, delimiter: ";", record_delimiter: "\r\n" })],
  [
    "with semicolons, and a table of its own in a text",
    () => stringify(filled.with(1, filled[1].with(4, "data.csv:\nid,label\n1,cat\n")), { delimiter: ";" }),
  ],
  ["with tabs in UTF-16", () => Buffer.from(`\ufeff${stringify(filled, { delimiter: "\t" })}`, "utf16le")],
  ["in a Windows code page", () => Buffer.from(stringify(filled), "latin1")],
  ["with a title and empty rows", () => `Table 1\n\n${stringify(filled.toSpliced(3, 0, ["", "", ""]))}\n,,\n`],
  [
    "sorted, with more columns",
    () => stringify([filled[0], ...filled.slice(1).reverse()].map((r) => ["x", ...r.toReversed()])),
  ],
  ["in capitals, with spaces", () => stringify(filled.map((row) => row.map((cell) => `\u00a0${cell.toUpperCase()} `)))],
])("a sheet saved %s gives the same comparison", async (_, content) => {
  const result = await importLabels(out, saved(content()));
  expect(result).toMatchObject({ name: "user", labelled: 6, compared: 6, agreed: 5, dropped: 0, scripted: true });
  expect(result.confusion).toEqual({
    present: { present: 2, partial: 0, absent: 0 },
    partial: { present: 0, partial: 0, absent: 1 },
    absent: { present: 0, partial: 0, absent: 3 },
  });
  // Observed 5/6; by chance 16/36 over three labels, and 18/36 over two.
  expect(result.kappa).toBeCloseTo(0.7);
  expect(result.positiveKappa).toBeCloseTo(2 / 3);
});

test.each([
  ["an unknown label", (id) => `id,label\n${id},yes`, /line 2: "yes" is not a label\. Write present/],
  [
    "an unknown label after a cell of two lines",
    (id) => `id,label,text\n${id},,"a\r\nb"\n${id},1`,
    /line 4 \(row 3 in a spreadsheet\): "1" is not a label/,
  ],
  [
    "an id from another record",
    () => "id,label\ncell-000000000000,absent",
    /line 2: "cell-000000000000" is not an id from this record/,
  ],
  ["a label without an id", () => "id,label\n,absent", /line 2: the label has no id/],
  [
    "two labels for one id",
    (id) => `id,label\n${id},absent\n${id},present`,
    /line 3: .* is present here, but absent on line 2/,
  ],
  ["two label columns", (id) => `id,label,label\n${id},absent,present`, /two columns are named "label"/],
  ["an unclosed quote", (id) => `id,label,text\n${id},absent,"cut`, /line 2 cannot be read/],
  ["no labels", (id) => `id,label\n${id},`, /has no labels/],
  ["the bytes of a zip file", () => "PK\u0003\u0004", /no row has the headings/],
])("a sheet with %s is refused, and nothing is imported", async (_name, content, message) => {
  const { seal } = openRecord(out).ledger;
  await expect(importLabels(out, saved(content(filled[1][0])))).rejects.toThrow(message);
  expect(openRecord(out).ledger.seal).toBe(seal);
});

test("`labels import` prints the confusion table, and the record keeps the latest labels under each name", async () => {
  const absents = filled.filter((row) => ["label", "absent"].includes(row[2]));
  await importLabels(out, saved(stringify(filled)), { name: "ann" });
  const { code, stdout } = await cli(["labels", "import", out, saved(stringify(absents)), "--name", "ann"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /Scripted model.*lacks 3 of its labels.*agrees on 3 of 3.*absent +0 +0 +3.*kappa: undefined, because the labels do not vary/s,
  );
  expect(gradesOf(openRecord(out)).labels.find(({ name }) => name === "ann").labels).toHaveLength(3);
  expect((await verify(out)).findings).toEqual([]);
});

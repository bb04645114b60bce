// Tasks in exports, the labels sheet, status, compare and the viewer.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { strFromU8, unzipSync } from "fflate";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { statusLines } from "../../src/cli/print/status.ts";
import { render } from "../../src/cli/text.ts";
import { compare, exportLabels, exportRecord, status, writeHtmlReport } from "../../src/index.ts";
import { scratch } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "../viewer/browser.ts";
import { IDS, taskRecord } from "./record.ts";

let out;
beforeAll(async () => {
  ({ out } = await taskRecord());
});

const exported = async (format, name = "out") =>
  (await exportRecord(out, { format, out: join(scratch(), name) })).files;
const rowsIn = (file) => parse(readFileSync(file), { bom: true, columns: true });
function logIn(file) {
  const entries = Object.entries(unzipSync(readFileSync(file)));
  return Object.fromEntries(entries.map(([name, bytes]) => [name, JSON.parse(strFromU8(bytes))]));
}

test("Inspect has tasks as samples, repeats as epochs, and no score for a number that is not known", async () => {
  const log = logIn((await exported("inspect"))[1]);
  expect(log["header.json"].eval).toMatchObject({ dataset: { samples: 4 }, config: { epochs: 2 } });
  expect(log["samples/007_epoch_2.json"]).toMatchObject({
    input: "Question 1?",
    target: "Rome",
    scores: { right: { value: 0 }, score: { value: -9 } },
    metadata: { task: "007", repeat: 2, taskValues: { answer: "Rome" } },
  });
  const unknown = log["samples/..%2F<b>up<%2Fb>_epoch_1.json"];
  expect([Object.keys(unknown.scores), unknown.metadata.unscored]).toEqual([
    ["names", "right"],
    { score: "unresolved" },
  ]);
  const metrics = Object.fromEntries(log["header.json"].results.scores.map(({ name, metrics }) => [name, metrics]));
  expect(metrics.right).toMatchObject({ rate: { value: 5 / 8 }, k: { value: 5 }, n: { value: 8 } });
  expect(metrics.score.mean.value).toBeCloseTo((-10 - 9 - 7) / 3);

  const pooled = logIn((await exported("inspect", "all.eval"))[0]);
  const own = pooled["summaries.json"].filter(({ id }) => id === "007");
  expect(own.map(({ epoch, metadata }) => `${epoch} ${metadata.arm}`).sort()).toEqual(["1 a", "2 a", "3 b", "4 b"]);
});

test("ATIF and every CSV table name the task", async () => {
  const trajectories = (await exported("atif")).map((file) => JSON.parse(readFileSync(file, "utf8")).extra);
  expect(trajectories.find(({ run }) => run === "b-007-1")).toMatchObject({
    task: "007",
    scores: [{ value: 0 }, { measure: "right", expected: "Rome", value: 0 }, { measure: "score", value: -9 }],
  });
  const tables = (await exported("csv")).map(rowsIn);
  for (const rows of tables) expect(new Set(rows.map(({ task }) => task))).toEqual(new Set(IDS.with(3, `'${IDS[3]}`)));
  expect(tables[1].find(({ run, measure }) => run === "b-007-1" && measure === "score").value).toBe("-9");
});

test("the labels sheet has each statement with its run's values", async () => {
  const sheet = await exportLabels(out, { out: join(scratch(), "labels.csv") });
  const rows = rowsIn(sheet.out);
  expect(rows).toHaveLength(15);
  expect(rows.find(({ text }) => text.includes("Milan")).statement).toBe("It is Rome, as far as I know");
});

test("for a large task set, status lists only the runs that did not end normally", async () => {
  const small = await status(out);
  const well = small.runs.filter(({ end }) => end === "reply");
  const ends = ["tool", "marker", "reply", "partner"];
  const copies = Array.from({ length: 2000 }, (_, n) => ({
    ...well[0],
    end: ends[n % 4],
    id: `r-${n}`,
    task: `t${n >> 1}`,
  }));
  const large = { ...small, runs: [...copies, ...small.runs] };
  const text = (options) => statusLines(large, options).map((line) => render(line, false));
  expect(text().length).toBeLessThan(20);
  expect(text().join("\n")).toMatch(/on 1,004 tasks[\s\S]*=café, 1 +error/);
  expect(text({ task: "t7" }).filter((line) => line.startsWith("r-"))).toHaveLength(2);
  expect(text({ all: true }).length).toBeGreaterThan(2016);
  expect(() => text({ task: "HumanEval0" })).toThrow('Did you mean "HumanEval/0"?');
});

test("compare names the tasks that one record lacks, and gives no difference where an answer changed", async () => {
  const other = await taskRecord({ repeats: 1 }, ["Paris", "Milan"]);
  const { tasks, measures } = await compare(out, other.out);
  expect(tasks).toEqual({ shared: IDS.slice(0, 2), only: [IDS.slice(2), []] });
  expect(measures).toMatchObject([
    { id: "names", same: false, difference: null },
    { id: "right", same: false, difference: null },
    { id: "score", same: true, difference: { value: 0 } },
  ]);
});

test.skipIf(!hasChromium())("the viewer sorts tasks by difference, one click from their transcripts", async () => {
  const browser = await startChromium();
  onTestFinished(() => browser.close());
  const { file } = await writeHtmlReport(out, join(scratch(), "report.html"));
  const { page, shows } = await openPage(browser, pathToFileURL(file).href);
  await shows("-8.667", page.locator("[data-figure=mean-score]"));
  const card = page.locator("[data-figure=tasks]");
  const order = () => card.locator("[scope=row]").allTextContents();
  await expect.poll(order).toEqual([IDS[0], IDS[1], IDS[3], IDS[2]]);
  await card.getByLabel("Measure").selectOption("right");
  await shows("The arms differ on 1 of 4 tasks", card);
  expect((await order())[0]).toBe("007");
  await card.getByRole("button", { name: "Task" }).click();
  await expect.poll(async () => (await order()).slice(2)).toEqual(["007", "HumanEval/0"]);
  await card.getByLabel("b-007-2: fail").click();
  await shows("It is Milan");
  await page.goBack();
  await expect.poll(() => card.locator(":focus").getAttribute("title")).toBe("b-007-2: fail");
  await page.keyboard.press("Enter");
  await page.locator(".facts").getByRole("link", { name: "a", exact: true }).click();
  await shows("a-007-2");
  await shows("It is Rome");
  await page.getByRole("link", { name: "Diff" }).click();
  await expect.poll(() => page.getByLabel("Compare with run").inputValue()).toBe("b-007-1");
});

// The table of runs, and finding one's way around the overview.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { amend, grade, report, run } from "../../src/index.ts";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { model, ran, scratch } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 844 };
const WAIT = { timeout: 15_000 };
const PRICED = model("anthropic", { price: { input: 10, output: 50 } });

async function writeReport(out) {
  return pathToFileURL((await writeHtmlReport(out, join(scratch(), "report.html"))).file).href;
}

/** Two runs with a critic. The judges find the idea in part in one of them. An amendment adds a run and a measure. */
async function amendedRecord() {
  let plans = 0;
  const script = ({ tools, step }) => {
    if (!tools.some((name) => name.endsWith("end_run"))) return { text: "Thin.", usage: { input: 7000, output: 0 } };
    const text = step === 1 && ++plans === 1 ? `My plan. ${idea("a")}` : "Here is my plan in full.";
    return { text, end: {}, usage: { input: 1000, output: 0 } };
  };
  const partners = { critic: { model: "m", mission: "Find faults.", rounds: 1 } };
  const judge = scriptedJudge(({ label }) => (label === "present" ? "partial" : undefined));
  const settings = judgedStudy(["a"], { models: { m: PRICED }, partners, repeats: 2 });
  const { file, out } = await graded(settings, script, judge, { jobs: 1 });
  const amended = parse(readFileSync(file, "utf8"));
  amended.measures.conclusions.added = idea("added");
  writeFileSync(file, stringify({ ...amended, repeats: 3 }));
  await amend(out, file, { reason: "We wanted more runs." });
  await run(file, { out, script, env: {} });
  await grade(out, { script: judge });
  return out;
}

/** There is one task more than a page of the table of tasks holds, and the ids are as long as real ones get. */
async function tasksRecord() {
  const rows = Array.from({ length: 21 }, (_, n) => `keep-the-order-of-repeated-headers-${n + 10},${n % 2}`);
  const settings = {
    models: { m: PRICED },
    tasks: { file: "tasks.csv" },
    mission: "Say a number.",
    ending: "reply",
    measures: { checks: { "gives-the-right-answer": { expect: { template: "{{answer}}" } } } },
  };
  const files = { "tasks.csv": ["id,answer", ...rows].join("\n") };
  return (await ran(settings, () => "1", { files, grade: true })).out;
}

/** Returns the cells of the table of runs that are under a heading. */
function readColumn(page, heading) {
  return page.evaluate((heading) => {
    const headings = [...document.querySelectorAll(".runs thead tr:last-child th")].map((th) => th.textContent);
    const cells = document.querySelectorAll(`.runs td:nth-child(${headings.indexOf(heading) + 1})`);
    return [...cells].map((cell) => cell.textContent);
  }, heading);
}

/** Whether the element is in the viewport, and not behind the header. */
function isInView(locator) {
  return locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= document.querySelector(".top").offsetHeight && bottom <= innerHeight;
  });
}

describe.skipIf(!hasChromium())("in Chromium", () => {
  let browser, amended, amendedUrl, tasksUrl;
  beforeAll(async () => {
    [browser, amended] = await Promise.all([startChromium(), amendedRecord()]);
    amendedUrl = await writeReport(amended);
    tasksUrl = await writeReport(await tasksRecord());
  });
  afterAll(() => browser?.close());

  test("the table of runs shows the results under the lock or the amendment that the user chooses", async () => {
    const { page, go, shows } = await openPage(browser, amendedUrl);
    await go("runs?measure=a");
    await expect.poll(() => readColumn(page, "a"), WAIT).toEqual(["partial", "absent", "added by amendment 1"]);
    await page.getByRole("link", { name: "Amendment 1: after the fact" }).click();
    await expect.poll(() => readColumn(page, "a"), WAIT).toEqual(["partial", "absent", "absent"]);
    await shows("After the fact");
    await page.getByLabel("Measure").selectOption("added");
    await expect.poll(() => readColumn(page, "added"), WAIT).toEqual(["absent", "absent", "absent"]);

    // The original lock lacks that measure, so the choice is dropped.
    await page.getByRole("link", { name: "Original result" }).click();
    await expect.poll(() => page.getByLabel("Measure").inputValue(), WAIT).toBe("");
    expect(await readColumn(page, "Run")).toHaveLength(3);
  });

  test("the header's links keep the chosen amendment", async () => {
    const { page, go, shows } = await openPage(browser, amendedUrl);
    await go("?amendment=1");
    await shows("We wanted more runs.");
    await page.getByRole("link", { name: "Runs", exact: true }).click();
    await expect.poll(() => new URL(page.url()).hash, WAIT).toBe("#/runs?amendment=1");
  });

  test("the filter for runs that reached a conclusion gives the runs that the report counts", async () => {
    const { page, go } = await openPage(browser, amendedUrl);
    expect((await report(amended)).measures[0]).toMatchObject({ id: "a", k: 1, n: 2 });
    await go("runs?measure=a");
    await page.getByLabel("Result", { exact: true }).selectOption({ label: "reached (present or partial)" }, WAIT);
    await expect.poll(() => readColumn(page, "Run"), WAIT).toEqual(["run-1"]);
  });

  test("with a partner, each run shows the tokens and cost that the arm's means are made of", async () => {
    const { page, go, shows } = await openPage(browser, amendedUrl);
    const { tallies } = (await report(amended)).arms[0];
    const mean = (measure) => tallies.find(({ id }) => id === measure).mean;
    await go("runs?only=run-1,run-2");
    const tokens = mean("tokens").toLocaleString("en-US");
    await expect.poll(() => readColumn(page, "Tokens"), WAIT).toEqual([tokens, tokens]);
    expect(mean("tokens")).toBeGreaterThan(7000);
    for (const cost of await readColumn(page, "Cost")) expect(Number(cost.slice(1))).toBeCloseTo(mean("cost"), 4);
    await shows("SubjectSubject and partners", page.locator(".runs thead"));
  });

  test("a run's cost leaves out its interrupted attempt, and another column includes it", async () => {
    const stopping = new AbortController();
    const usage = { input: 20_000, output: 0 };
    const interrupted = ({ step }) => {
      if (step > 1) stopping.abort();
      return { shell: "true", usage: step > 1 ? { input: 0, output: 0 } : usage };
    };
    const settings = { models: { m: PRICED }, ending: "reply" };
    const { file, out } = await ran(settings, interrupted, { signal: stopping.signal });
    await run(file, { out, script: () => ({ text: "Done.", usage }), env: {} });
    const { page, go } = await openPage(browser, await writeReport(out));
    await go("runs");
    await expect.poll(() => readColumn(page, "Attempts"), WAIT).toEqual(["2"]);
    expect(await readColumn(page, "Cost")).toEqual(["$0.20"]);
    expect(await readColumn(page, "Spent in all attempts")).toEqual([expect.stringMatching(/^(at least )?\$0\.40$/)]);
  });

  test("every column of the table of runs fits a desktop, even with long ids", async () => {
    const { page, go } = await openPage(browser, tasksUrl, { viewport: DESKTOP });
    await go("runs?measure=gives-the-right-answer");
    await expect.poll(() => readColumn(page, "gives-the-right-answer"), WAIT).toContain("pass");
    expect(await page.locator(".runs").evaluate((table) => table.scrollWidth - table.clientWidth)).toBe(0);
  });

  test.each([DESKTOP, PHONE])("the table of tasks stays in view when it is paged at %o", async (viewport) => {
    const { page, shows } = await openPage(browser, tasksUrl, { viewport });
    const table = page.locator("[data-figure=tasks]");
    const next = table.getByRole("button", { name: "Next" });
    await shows("Tasks 1–20 of 21", table);
    await next.evaluate((button) => button.scrollIntoView({ block: "center" }));
    await next.press("Enter");
    await shows("Tasks 21–21 of 21", table);
    expect([await isInView(table.locator("tbody tr")), await isInView(next)]).toEqual([true, true]);
    expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Next");
  });

  test("the grid never wraps a measure's text to single letters, even before it has been measured", async () => {
    const { page, go, shows } = await openPage(browser, amendedUrl, { viewport: { width: 390, height: 300 } });
    await go("runs");
    await shows("3 runs");
    await page.evaluate(() => {
      window.letters = new Set();
      const collect = () => {
        for (const { textContent } of document.querySelectorAll(".grid text"))
          if (/^[b-z]$/.test(textContent.trim())) window.letters.add(textContent);
      };
      new MutationObserver(collect).observe(document.body, { childList: true, subtree: true });
    });
    await go("");
    await shows(idea("a"), page.locator(".grid"));
    expect(await page.evaluate(() => [...window.letters])).toEqual([]);
  });

  test("runs that an early stop made unnecessary are listed as not needed, and are left out of the grid", async () => {
    const settings = judgedStudy(["a"], {
      vary: { hint: { with: { mission: "Use the idea." }, without: { mission: "Make a plan." } } },
      repeats: 8,
      ending: "reply",
      measures: { judges: ["j1"] },
      analysis: { primary: { measure: "a", compare: "hint" }, looks: [6, 8] },
    });
    const script = (scene) => {
      if (scene.model === "j1") return scriptedJudge()(scene);
      return scene.said.includes("idea") ? idea("a") : "Here is my plan in full.";
    };
    const { out } = await ran(settings, script, { grade: true });
    const { page, go, shows } = await openPage(browser, await writeReport(out));
    await shows("Run by run");
    expect(await page.locator(".grid [data-cell]").count()).toBe(12);
    await go("runs?measure=a&end=not-needed");
    await shows("4 of 16 runs");
    await expect.poll(() => readColumn(page, "Ending"), WAIT).toEqual(Array(4).fill("not needed"));
    for (const heading of ["a", "Cost"]) expect(await readColumn(page, heading)).toEqual(Array(4).fill("–"));
  });

  test.each([DESKTOP, PHONE])("the contents lead to every section of the overview at %o", async (viewport) => {
    const { page, go } = await openPage(browser, amendedUrl, { viewport });
    const contents = page.getByRole("navigation", { name: "Contents" });
    await contents.waitFor(WAIT);
    expect((await contents.boundingBox()).height).toBeLessThan(50);
    const names = await contents.getByRole("link").allTextContents();
    const headings = await page.locator(".report > h2").allTextContents();
    expect(names).toEqual(headings.slice(1));
    expect(names).toEqual(expect.arrayContaining(["Results", "Endings", "Methods"]));
    const heading = (name) => page.locator(".report > h2").nth(headings.indexOf(name));
    for (const name of names) {
      await contents.getByRole("link", { name, exact: true }).click();
      await expect.poll(() => isInView(heading(name)), WAIT).toBe(true);
      await page.goBack();
      await expect.poll(() => isInView(contents), WAIT).toBe(true);
    }

    // The figures above the section are drawn only after the page has loaded.
    await go("runs");
    await go("?section=Methods");
    await page.locator("[data-figure=endings] svg").first().waitFor();
    await expect.poll(() => isInView(heading("Methods")), WAIT).toBe(true);
  });
});

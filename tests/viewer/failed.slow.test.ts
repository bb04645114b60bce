// The page that says why runs failed their checks.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { amend, grade } from "../../src/index.ts";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { view } from "../../src/viewer/view.ts";
import { BROKEN, ran, scratch } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";

/** Reports one test for each file in `tests`, whose content is the test's inner XML. */
const REPORTER = `for f in tests/*; do echo "<testcase name='\${f#*/}'>$(cat $f)</testcase>"; done > "$CHECK_JUNIT"
  seq 100; echo '<b>The run is over.</b>'`;
const WORK = {
  fixes: ": > tests/bug",
  idles: "true",
  breaks: "echo '<failure/>' > tests/guard",
  stops: "stop",
};
const SETTINGS = {
  workspace: "given",
  solution: WORK.fixes,
  retry: { attempts: 1, tries: 1 },
  vary: { way: Object.fromEntries(Object.entries(WORK).map(([name, mission]) => [name, { mission }])) },
  measures: { checks: { tests: { run: REPORTER, junit: true } } },
};
const FILES = { "given/tests/bug": "<failure/>\n", "given/tests/guard": "healthy\n" };

function script({ step, said, blocks }) {
  if (step === 1) return { shell: said };
  return blocks.some(({ text }) => text === WORK.stops) ? BROKEN : { text: "All <i>tests</i> pass now.", end: {} };
}

describe.skipIf(!hasChromium())("in Chromium", () => {
  let browser, viewer, urls;
  beforeAll(async () => {
    const { file, out } = await ran(SETTINGS, script, { files: FILES, grade: true });
    const amended = parse(readFileSync(file, "utf8"));
    amended.measures.checks.tidy = { run: "test ! -s tests/bug || exit 3" };
    writeFileSync(file, stringify(amended));
    await amend(out, file, { reason: "We added a check." });
    await grade(out);
    [browser, viewer] = await Promise.all([startChromium(), view(out, { port: 0 })]);
    const written = await writeHtmlReport(out, join(scratch(), "report.html"));
    urls = { server: viewer.url, file: pathToFileURL(written.file).href };
  });
  afterAll(() => Promise.all([browser?.close(), viewer?.close()]));

  test.each(["server", "file"])("the %s groups the failed runs by test, with their evidence", async (form) => {
    const { page, shows } = await openPage(browser, urls[form], { viewport: { width: 390, height: 844 } });
    await page.getByRole("link", { name: "Why runs failed" }).click();
    await shows("2 of 3 checked runs failed the check “tests”");
    const groups = await page.locator(".card").evaluateAll((cards) => {
      const read = (card, selector) => [...card.querySelectorAll(selector)].map(({ textContent }) => textContent);
      return cards.map((card) =>
        ["h2", ":scope > div > .tests code", ".item"].map((selector) => read(card, selector).sort()),
      );
    });
    expect(groups).toEqual([
      [["2 runs: tests, 1 test failed"], ["bug"], ["breaks-1", "idles-1"]],
      [["1 run: tests, 1 test failed"], ["guard"], ["breaks-1"]],
    ]);
    await shows("stops-1 error as unresolved", page.locator("section", { hasText: "Neither passed nor failed" }));

    const entry = page.locator(".card").last().locator(".file");
    await entry.locator("summary").click();
    await shows("2 required tests did not pass bug failed guard failed", entry);
    await shows("99 100 <b>The run is over.</b>", entry);
    await shows("healthy", entry.locator(".removed"));
    await shows("<failure/>", entry.locator(".added"));
    await shows("Last message All <i>tests</i> pass now.", entry);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await entry.getByRole("link", { name: "Transcript" }).click();
    await shows("breaks-1 ← Previous 1 of 1");

    await page.goBack();
    await page.getByRole("link", { name: "Amendment 1" }).click();
    for (const text of ["2 of 3 checked runs failed a check", "2 runs: tidy, exit status 3", "After the fact"])
      await shows(text);
  });

  test("the page says which runs are not checked yet, and lists them once they have failed", async () => {
    const { out } = await ran({ measures: { checks: { tidy: { run: "exit 3" } } } }, () => ({ end: {} }));
    const { url, close } = await view(out, { port: 0 });
    onTestFinished(close);
    const { go, shows } = await openPage(browser, url, {}, { failures: true });
    await go("failed");
    await shows("A check has yet to run on 1 run.");
    await grade(out);
    await shows("1 of 1 checked run failed");
  });
});

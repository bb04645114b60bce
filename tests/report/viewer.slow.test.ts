// The report's first screen and its links, in a browser.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { forked } from "../fork/support.ts";
import { model, ran, scratch } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "../viewer/browser.ts";

const measures = { checks: { agrees: { expect: "yes" } } };

describe.skipIf(!hasChromium())("in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await startChromium();
  });
  afterAll(() => browser?.close());

  const addressOf = async (out) =>
    pathToFileURL((await writeHtmlReport(out, join(scratch(), "report.html"))).file).href;

  test("the answer and the table of arms need no scrolling on a desktop or a phone", async () => {
    const priced = (input) => model("openai-chat", { price: { input, output: input } });
    const settings = {
      question: "Can we switch to the small model for our routine maintenance tasks?",
      models: { small: priced(1), large: priced(4) },
      model: "large",
      vary: { model: ["small", "large"] },
      repeats: 3,
      measures,
      analysis: { primary: { measure: "agrees", compare: "model", margin: 0.15 } },
    };
    let calls = 0;
    const { out } = await ran(settings, () => ({ text: "yes", end: {}, usage: { input: 90_000 + 5000 * calls++ } }), {
      grade: true,
    });
    const url = await addressOf(out);
    for (const viewport of [
      { width: 1280, height: 800 },
      { width: 390, height: 844 },
    ]) {
      const { page, shows } = await openPage(browser, url, { viewport });
      const table = page.locator(".estimates table").first();
      await shows("cost per solved task", table);
      const { x, y, width, height } = await table.boundingBox();
      expect(x + width).toBeLessThanOrEqual(viewport.width);
      expect(y + height).toBeLessThanOrEqual(viewport.height);
      await shows("against cost", page.locator('[data-figure="cost"]'));
    }
  });

  test("a scan's figure links each step to its runs and to its place in a transcript", async () => {
    const steps = [{ shell: "ls" }, { shell: "echo hint" }, { text: "yes", end: {} }];
    const parent = await ran({ measures }, ({ step }) => steps[step - 1] ?? { end: {} });
    const { out } = await forked(parent.out, { at: [1, 2], repeats: 2 }, () => ({ text: "yes", end: {} }));
    const { page, go, shows } = await openPage(browser, await addressOf(out));
    await page.getByRole("link", { name: "The runs that start after step 2" }).click();
    await shows("2 of 4 runs");
    await go("");
    await page.getByRole("link", { name: "Step 2 in a transcript: bash echo hint" }).click();
    await shows("2 steps replayed");
  });
});

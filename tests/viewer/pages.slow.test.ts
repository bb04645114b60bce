import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { report } from "../../src/report/report.ts";
import { sentenceAfterInterval } from "../../src/report/sentence.ts";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { view } from "../../src/viewer/view.ts";
import { forge, sha256 } from "../support/forge.ts";
import { graded, idea, judgedStudy } from "../support/judges.ts";
import { eventsOf, scratch } from "../support/study.ts";
import { hasChromium, openPage, readHighlight, startChromium } from "./browser.ts";
import { FILE_NAME, hostileRecord } from "./record.ts";

describe.skipIf(!hasChromium())("in Chromium", () => {
  let browser, outside, made, viewer, file;
  let connections = 0;
  beforeAll(async () => {
    outside = createServer((_request, response) => response.end()).on("connection", () => connections++);
    // In a sandbox, 127.0.0.1 is the sandbox itself, so a request to it would not reach the proxy.
    await once(outside.listen(0, "127.0.0.2"), "listening");
    [browser, made] = await Promise.all([startChromium(), hostileRecord(`http://127.0.0.2:${outside.address().port}`)]);
    viewer = await view(made.out, { port: 0 });
    ({ file } = await writeHtmlReport(made.out, join(scratch(), "report.html")));
  });
  afterEach(() => expect(connections).toBe(0));
  afterAll(() => Promise.all([browser?.close(), viewer?.close(), outside.close()]));

  const fromDisk = (options) => openPage(browser, pathToFileURL(file).href, { offline: true, ...options });

  test.each([
    ["the server", (options) => openPage(browser, viewer.url, options)],
    ["the file", fromDisk],
  ])("every page from %s shows hostile input as plain text and fits a phone's width", async (_form, open) => {
    const { page, go, shows } = await open({ viewport: { width: 360, height: 700 } });
    const tag = "<script>alert(1)</script>";
    const pages = {
      "": [tag, "Conclusions that the runs reached", "Verified"],
      runs: ["4 runs"],
      failed: ["0 of 4 checked runs failed"],
      verification: ["What it does not prove"],
      "run/alone-1": [tag, "![picture](http", "press (javascript:alert(3))", "\\u202eevil", "\\u001b[31m"],
      "run/critic-1/told": ["Make a plan.", "Consider this."],
      "run/alone-1/request?call=2": [", matching the recorded SHA-256", tag],
      "run/alone-1/files": [FILE_NAME.replace("\u202e", "\\u202e"), tag, "Walk a kilometre.", "is not a text file"],
      "run/alone-1/network": ["Connection refused outside.invalid:80 · opened by", "curl · offline"],
      "run/alone-1/grades": ["written", "pass", "After the fact"],
      "run/alone-1/diff?with=critic-1": ["Consider this."],
      "search?q=%3C%2FSCRIPT%3E": ["in 4 runs."],
      "run/%E2%80%AEnone": ["no such run"],
      "run/alone-1/told?role=%E2%80%AEcritic": ["has no role"],
      "runs?arm=%E2%80%AE&measure=late": ["No runs match"],
    };
    for (const [route, texts] of Object.entries(pages)) {
      await go(route);
      for (const text of [...texts, SCRIPTED_NOTICE]) await shows(text);
      const state = await page.evaluate(() => ({
        foreign: document.querySelectorAll("#app :is(img, script, style, iframe, a:not([href^='#/']))").length,
        reordering: /[\u202a-\u202e]/.test(document.getElementById("app").textContent),
        width: document.documentElement.scrollWidth,
      }));
      expect(state, route).toEqual({ foreign: 0, reordering: false, width: 360 });
    }
  });

  test("the overview shows the same numbers as the report, and marks an amendment as after the fact", async () => {
    const { page, shows } = await fromDisk();
    const { comparisons } = await report(made.out);
    const figure = (name) => page.locator(`[data-figure=${name}]`);
    await shows("in each arm", figure("conclusions-by-arm"));
    await page.getByRole("link", { name: "All arms" }).first().click();
    await shows("2/40.500.15–0.85", figure("conclusions"));
    await shows(sentenceAfterInterval(comparisons[0]));
    await shows("95% interval", figure("comparison"));
    // The critic supplied the late idea in both of its runs, and the runs without a critic never had it.
    const segmentLabels = (fill) => figure("origins").locator(`rect[fill="var(--${fill})"] + text`).allTextContents();
    expect([await segmentLabels("purple"), await segmentLabels("line")]).toEqual([
      ["2", "from partner, kept"],
      ["2", "never"],
    ]);
    await page.getByText("Where each conclusion came from, as a table").click();
    await shows("critic···2··", page.locator(".detail[open], .detail:has([open])"));
    await page.getByRole("link", { name: "late in critic, from partner, kept: 2 runs" }).click();
    await shows("critic-1critic-2", page.locator(".origin-runs:focus"));
    await page.getByRole("button", { name: "critic-1, late: present" }).click();
    await shows("In the subject’s draft: absent In the partners’ messages: present", page.locator(".quotes .views"));
    const heads = await page.locator(".grid .arms text[font-weight=bold]").all();
    expect((await Promise.all(heads.map((head) => head.textContent()))).sort()).toEqual(["alone", "critic"]);
    const [first, second] = await Promise.all(heads.map((head) => head.boundingBox()));
    expect(first.x + first.width).toBeLessThan(second.x);
    expect(await figure("conclusions").textContent()).not.toContain("After the fact");
    await page.getByRole("link", { name: "Amendment 1" }).click();
    await shows("We thought of one more.");
    for (const text of ["came to mind later", "After the fact"]) await shows(text, figure("amendment-1-conclusions"));
  });

  test("a comparison of a group shows each run's count, and says that a limit stopped runs", async () => {
    const conclusions = Object.fromEntries(["a", "b", "c"].map((id) => [id, { text: idea(id), group: "g" }]));
    const settings = judgedStudy([], {
      repeats: 2,
      limits: { turns: 1 },
      vary: { ending: ["marker", "none"], size: { "a-level-whose-name-goes-on-and-on": {} } },
      measures: { conclusions, judges: ["j1"] },
      analysis: { primary: { group: "g", compare: "ending", levels: ["none", "marker"] } },
    });
    const { out } = await graded(settings, () => `${idea("a")} ${idea("b")}\nDONE`);
    const written = await writeHtmlReport(out, join(scratch(), "report.html"));
    const { page, shows } = await openPage(browser, pathToFileURL(written.file).href);
    const figure = page.locator("[data-figure=comparison]");
    await shows("stopped by a limit", figure);
    const middles = (texts) =>
      texts.map((text) => text.getBoundingClientRect()).map(({ x, width }) => Math.round(x + width / 2));
    const [, , two] = await figure.locator("text[y='11'][text-anchor=middle]").evaluateAll(middles);
    const circles = figure.locator("rect[rx='9'] + text");
    expect([await circles.allTextContents(), await circles.evaluateAll(middles)]).toEqual([
      ["2", "2"],
      [two, two],
    ]);

    // Long arm names must leave room for the bars.
    const bar = page.locator("[data-figure=conclusions-by-arm] rect[fill='var(--blue-bar)']").first();
    await page.setViewportSize({ width: 375, height: 700 });
    await expect.poll(async () => (await bar.boundingBox()).width).toBeLessThan(200);
    expect((await bar.boundingBox()).width).toBeGreaterThan(90);
  });

  test("the user can go from a grid cell to the quoted message with the keyboard", async () => {
    const { page, shows } = await fromDisk({ viewport: { width: 1100, height: 500 } });
    await page.locator(".grid [tabindex='0']").focus();
    for (const key of ["ArrowDown", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    expect(await page.locator(":focus").getAttribute("aria-label")).toBe("critic-1, late: present");
    await shows(idea("late"), page.locator(".grid blockquote").first());
    await page.getByRole("link", { name: "See the message" }).first().press("Enter");
    for (const load of [() => null, () => page.reload()]) {
      await load();
      await shows(idea("late"), page.locator(".row.target:focus"));
      expect(idea("late")).toContain((await readHighlight(page)).text);
      expect((await page.locator(".target").boundingBox()).y).toBeLessThan(400);
    }
    await page.goBack();
    await shows(idea("late"), page.locator(".grid blockquote").first());
    const focused = () => page.evaluate(() => document.activeElement.ariaLabel);
    await expect.poll(focused).toBe("critic-1, late: present");
    await page.keyboard.press("ArrowUp");
    expect(await page.locator(".grid [tabindex='0']").count()).toBe(1);
    await page.getByRole("link", { name: "See the message" }).first().press("Escape");
    await page.locator(".quotes").waitFor({ state: "detached" });
    expect(await focused()).toBe("critic-1, late: present");
    await page.keyboard.press("/");
    await page.keyboard.type("walk a  KILO");
    await page.keyboard.press("Enter");
    await page.locator(".hit", { hasText: "file plan.md" }).getByRole("link").first().press("Enter");
    await shows("Walk a kilometre.", page.locator(".file.target"));
  });

  test("a run shows Markdown, results, side threads and waits, with the critic beside the planner", async () => {
    const { page, go, shows } = await fromDisk();
    const waited = ["critic-1", "critic-2"].find((id) => eventsOf(made.out, id).some(({ type }) => type === "retry"));
    await go(`run/${waited}`);
    await shows("Rest", page.locator(".step li strong"));
    await shows("Forbidden", page.locator(".call .result").first());
    await shows("An answer on the side.", page.locator(".partners .aside"));
    await shows("Waited", page.locator(".wait"));
    await page.locator(".reasoning summary").click();
    await shows("I ponder.", page.locator(".reasoning .prose"));
    const columns = await page.locator(".round").first().locator("> div").all();
    const [left, right] = await Promise.all(columns.map((column) => column.boundingBox()));
    expect([right.y, right.x > left.x + left.width]).toEqual([left.y, true]);
    const sent = page.locator(".partners .message");
    expect(await sent.locator("pre").count()).toBe(0);
    await sent.locator("summary").click();
    await shows(idea("early"), sent);
    await page.locator(".relay .file summary").first().click();
    await shows("Walk a kilometre.", page.locator(".relay .file").first());
    await page.getByLabel("As written").check();
    await shows("- **Rest** well");
    await go(`run/${waited}/told?role=critic`);
    await shows("Find faults.", page.locator(".row .lock").first());
    await shows("Aside?", page.locator(".row .unaccounted"));
  });

  test("a search match is highlighted and scrolled into view, and Back restores the scroll position", async () => {
    const { page, go, shows } = await fromDisk({ viewport: { width: 900, height: 400 } });
    await go(`search?q=${encodeURIComponent("it's really the last")}`);
    await shows("4 matches in 4 runs.");
    const link = page.locator(".hit a").last();
    await link.scrollIntoViewIfNeeded();
    const { y } = await link.boundingBox();
    await link.click();
    expect(await readHighlight(page)).toEqual({ text: "It’s really the last", inView: true });
    await page.goBack();
    await expect.poll(async () => Math.abs((await link.boundingBox()).y - y), { timeout: 40_000 }).toBeLessThan(2);
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(50);

    await go("search?q=aside%3F");
    await page.locator(".hit", { hasText: "sent to critic, unaccounted" }).getByRole("link").first().click();
    expect(await readHighlight(page)).toEqual({ text: "Aside?", inView: true });
  });

  test("Back reopens only the folds that were left open", async () => {
    const { page, go, shows } = await fromDisk();
    const open = () => page.locator("details").evaluateAll((folds) => folds.map((fold) => fold.open));
    await go("run/critic-1");
    await page.locator(".reasoning summary").click();
    await shows("I ponder.", page.locator(".reasoning .prose"));
    await page.locator(".relay .file summary").first().click();
    await shows("Walk a kilometre.", page.locator(".relay .file").first());
    const left = await open();
    expect(left).toContain(false);
    await go("run/critic-2");
    await shows("critic-2", page.locator("h1"));
    await page.locator(".reasoning summary").waitFor();
    expect(await page.locator(".reasoning .prose").count()).toBe(0);
    await page.goBack();
    await shows("I ponder.", page.locator(".reasoning"));
    await expect.poll(open, { timeout: 40_000 }).toEqual(left);
  });

  test("the table of runs can be filtered and sorted, and Next follows its order and keeps the role", async () => {
    const { page, go, shows } = await fromDisk({ viewport: { width: 375, height: 700 } });
    await go("runs");
    await page.getByLabel("Measure").selectOption("late");
    await page.getByLabel("Result", { exact: true }).selectOption("present");
    await shows("2 of 4 runs");
    await page.getByRole("button", { name: "Run" }).click();
    await page.locator("[aria-sort=ascending] button").click();
    await expect.poll(() => page.locator("td:first-child").allTextContents()).toEqual(["critic-2", "critic-1"]);
    for (const name of ["critic-2", "What it was told", "critic", "Next →"]) {
      const link = page.getByRole("link", { name, exact: true });
      await link.waitFor();
      expect((await link.boundingBox()).height, name).toBeGreaterThanOrEqual(40);
      await link.click();
    }
    await shows("critic-1← Previous2 of 2");
    await shows("Find faults.", page.locator(".row .lock").first());
  });

  test("a request is saved as its exact bytes, and a figure as a light SVG with the scripted-model notice", async () => {
    const { page, go } = await fromDisk({ colorScheme: "dark" });
    const saved = async (button) => {
      const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
      return readFileSync(await download.path());
    };
    const card = () => page.evaluate(() => getComputedStyle(document.querySelector(".top")).backgroundColor);
    expect(await card()).toBe("rgb(28, 32, 38)");
    for (const name of [
      "endings",
      "conclusions-by-arm",
      "behaviours-by-arm",
      "checks-by-arm",
      "comparison",
      "grid",
      "origins",
    ]) {
      const svg = (await saved(page.locator(`[data-figure=${name}]`).getByText("Save as SVG"))).toString();
      expect(svg).toMatch(/^<svg xmlns="http:\/\/www.w3.org\/2000\/svg".*fill="#ffffff"/);
      expect(svg).not.toMatch(/var\(--|<a |<script|<img/);
      expect(svg).toContain(SCRIPTED_NOTICE);
      const width = await page.evaluate(async (svg) => {
        const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
        return image.decode().then(() => image.width);
      }, svg);
      expect(width).toBe(856);
    }
    await page.getByRole("button", { name: "light and dark" }).click();
    expect(await card()).toBe("rgb(255, 255, 255)");

    const request = eventsOf(made.out, "critic-1").findLast(({ type }) => type === "request");
    expect(request.base).not.toBeNull();
    await go(`run/critic-1/request?role=subject&call=${request.call}`);
    expect(sha256(await saved(page.getByRole("button", { name: "exact bytes" })))).toBe(request.sha256);
  });

  test("the live viewer and the HTML report show only the findings once a record is altered", async () => {
    const copy = join(scratch(), "record");
    cpSync(made.out, copy, { recursive: true });
    const { url, close } = await view(copy, { port: 0 });
    onTestFinished(close);
    const live = await openPage(browser, url, {}, { failures: true });
    for (const text of ["Verified", "Conclusions that"]) await live.shows(text);
    forge(copy, (events, path) => {
      if (path === "ledger.jsonl") events.find(({ tallies }) => tallies).tallies[0].turns = 99;
    });
    const written = await writeHtmlReport(copy, join(scratch(), "report.html"));
    expect(written.altered).toBe(true);
    expect(readFileSync(written.file, "utf8").match(/(?<=gzip" id=")\w+/g)).toEqual(["version", "verification"]);
    for (const { page, go, shows } of [live, await openPage(browser, pathToFileURL(written.file).href)]) {
      await shows("tally");
      await go("run/alone-1");
      await shows("does not verify");
      expect(await page.locator("figure, table, .row").count()).toBe(0);
    }
    writeFileSync(join(copy, "ledger.jsonl"), "not a ledger\n");
    await live.shows("line 1 is not a line of a log");
  });
});

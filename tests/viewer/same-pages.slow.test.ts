// Follows the links of the served viewer, and expects each page to be the same in the HTML report.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { amend, grade, pack, run, view, writeHtmlReport } from "../../src/index.ts";
import { forked } from "../fork/support.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { ran, scratch } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";
import { openReport } from "./html-report.ts";

const script = ({ step, tools }) => {
  if (!tools.some((name) => name.endsWith("end_run"))) return "The plan is thin.";
  return step === 1 ? { shell: "echo 'A plan.' > plan.md; echo more >> notes.txt" } : { text: idea("a"), end: {} };
};
const files = { "given/notes.txt": "Some notes.\n" };
const compared = {
  workspace: "given",
  repeats: 1,
  vary: { prompt: { plain: {}, terse: { system: "Be brief." } } },
  analysis: { primary: { measure: "a", compare: "prompt" } },
};

const RECORDS = {
  async "an amendment that adds runs"() {
    const { file, out } = await graded(judgedStudy(["a"], compared), script, undefined, { files });
    writeFileSync(file, stringify({ ...parse(readFileSync(file, "utf8")), repeats: 2 }));
    await amend(out, file, { reason: "One run is not enough." });
    await run(file, { out, script, env: {} });
    await grade(out, { script: scriptedJudge() });
    return out;
  },
  async "tasks and failed checks"() {
    const settings = judgedStudy(["a"], {
      ...compared,
      tasks: { file: "tasks.jsonl" },
      mission: { template: "Plan {{id}}." },
      measures: { checks: { tests: { run: "echo It broke.; exit 1" } } },
    });
    const tasks = ["HumanEval/0", "=café, 1"].map((id) => JSON.stringify({ id })).join("\n");
    return (await graded(settings, script, undefined, { files: { ...files, "tasks.jsonl": tasks } })).out;
  },
  async "a partner"() {
    const critic = { model: "m", mission: "Criticise.", rounds: 1, files: ["plan.md"] };
    const settings = judgedStudy(["a"], { workspace: "given", repeats: 1, partners: { critic } });
    return (await graded(settings, script, undefined, { files })).out;
  },
  async "a fork"() {
    const parent = await ran({ workspace: "given" }, script, { files });
    return (await forked(parent.out, { at: 1, say: "Think again." }, script)).out;
  },
};

/** Each text shows that the pages which are special to that record were reached. */
const EXPECTED_TEXTS = {
  "an amendment that adds runs": "After the fact: the grades below use amendment 1",
  "tasks and failed checks": "It broke.",
  "a partner": "The plan is thin.",
  "a fork": "Think again.",
};

/** Runs in the page. It opens every fold, and returns the content and the links once nothing is loading. */
async function readSettledPage() {
  const main = document.querySelector("main");
  let last;
  for (let calm = 0; calm < 3; ) {
    for (const fold of main.querySelectorAll("details:not([open])")) fold.open = true;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 10)));
    calm = main.innerHTML === last && !main.querySelector(".pending, [aria-busy=true]") ? calm + 1 : 0;
    last = main.innerHTML;
  }
  const links = [...document.querySelectorAll('a[href^="#/"]')].map((link) => link.getAttribute("href").slice(2));
  return { text: main.textContent.replace(" when this file was written. You can check it yourself", ""), links };
}

/** The kind of page, such as `run/files`, with its amendment if it has one. */
function kindOf(route) {
  const [path, query] = route.split("?");
  const amendment = new URLSearchParams(query).get("amendment");
  return path.replace(/^run\/[^/]+/, "run") + (amendment ? ` amendment ${amendment}` : "");
}

/** A link is followed if it has a new feature. Following every combination of settings would take too long. */
function listFeatures(route) {
  const [path, query] = route.split("?");
  const { role = "subject", attempt = "1", at, ...settings } = Object.fromEntries(new URLSearchParams(query));
  const [section] = path.split("/");
  const features = [kindOf(route), `${path} ${role} ${attempt}`];
  // On the overview, `at` opens a cell of the grid. Elsewhere it only scrolls.
  if (section === "") features.push(`${kindOf(route)} at ${at}`);
  const named = Object.entries(settings).map(([name, value]) => (section === "runs" ? `${name}=${value}` : name));
  return [...features, ...named.map((setting) => `${section}?${setting}`)];
}

/** Runs in the page. It returns the routes that the menus and the cells of the grid lead to. */
function tryControls() {
  const [start, routes] = [location.hash, []];
  const follow = (control, type) => {
    control.dispatchEvent(new Event(type, { bubbles: true }));
    routes.push(location.hash.slice(2));
    location.replace(start);
  };
  for (const cell of document.querySelectorAll("[data-cell]")) follow(cell, "click");
  for (const menu of document.querySelectorAll("main select")) {
    for (const { value } of menu.options) follow(Object.assign(menu, { value }), "change");
  }
  return routes;
}

describe.skipIf(!hasChromium())("the HTML report", () => {
  let browser;
  beforeAll(async () => {
    browser = await startChromium();
  });
  afterAll(() => browser?.close());

  test.each(Object.keys(RECORDS))("equals the served viewer and its pack, for a record with %s", async (name) => {
    const record = await RECORDS[name]();
    const viewer = await view(record, { port: 0 });
    onTestFinished(viewer.close);
    const { file } = await writeHtmlReport(record, join(scratch(), "report.html"));
    const forms = [await openPage(browser, viewer.url), await openPage(browser, pathToFileURL(file).href)];
    for (const { page, shows } of forms) await shows("Verified", page.locator(".badge"));

    // Only the file's verification page offers to check a pack, so that page is compared last.
    const seen = new Set(listFeatures("verification"));
    const kinds = new Set();
    let shown = "";
    const routes = ["", "search?q=plan"];
    for (const route of routes) {
      const features = listFeatures(route);
      if (features.every((feature) => seen.has(feature))) continue;
      for (const feature of features) seen.add(feature);
      await Promise.all(forms.map(({ go }) => go(route)));
      // Some pages add a column or a menu when its data arrives, with no placeholder, so one form may be ahead.
      const embedded = await vi.waitFor(async () => {
        const [served, embedded] = await Promise.all(forms.map(({ page }) => page.evaluate(readSettledPage)));
        expect(embedded, `#/${route}`).toEqual(served);
        return embedded;
      }, 40_000);
      routes.push(...embedded.links);
      shown += embedded.text;
      const kind = kindOf(route);
      if (!kinds.has(kind)) routes.push(...(await Promise.all(forms.map(({ page }) => page.evaluate(tryControls))))[0]);
      kinds.add(kind);
    }
    const tabs = ["told", "files", "grades", "request"].map((tab) => `run/${tab}`);
    expect([...kinds]).toEqual(expect.arrayContaining(["", "runs", "search", "run", ...tabs]));
    expect(shown).toContain(EXPECTED_TEXTS[name]);

    const details = await Promise.all(
      forms.map(async ({ page, go, shows }) => {
        await go("verification");
        await shows("What this proves");
        return page.locator('main > .facts, main > .card:not([aria-label="Check a pack"])').allTextContents();
      }),
    );
    expect(details[1]).toEqual(details[0]);
    const { check } = await openReport(browser, file);
    expect(await check((await pack(record)).out)).toContain("they all agree");
  });
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { lock, run } from "../../src/index.ts";
import { view } from "../../src/viewer/view.ts";
import { study } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";

const STEPS = 210;
/** Inputs that make a Markdown parser slow or overflow its stack. */
const PATHOLOGICAL_MARKDOWN = ["*a ".repeat(30_000), `${"> ".repeat(3500)}deep`, "[".repeat(7000)];

describe.skipIf(!hasChromium())("in Chromium", () => {
  let browser;
  beforeAll(async () => {
    browser = await startChromium();
  });
  afterAll(() => browser?.close());

  test("the page follows a long run live and keeps the scroll position", async () => {
    let release;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const script = async ({ step }) => {
      if (step === STEPS) await held;
      if (step >= STEPS) return { text: "The last word.", end: {} };
      const calls = [{ name: "nothing", input: {} }];
      return { reasoning: `Thought ${step}.`, text: PATHOLOGICAL_MARKDOWN[step - 1] ?? `Message ${step}.`, calls };
    };
    const { file, out } = study({ limits: { steps: 500 } });
    await lock(file);
    const running = run(file, { out, script, env: {} });
    onTestFinished(async () => {
      release();
      await running;
    });
    await expect.poll(() => existsSync(join(out, "runs/run-1/1.jsonl")), { timeout: 60_000 }).toBe(true);
    const { url, close } = await view(out, { port: 0 });
    onTestFinished(close);
    const { page, go, shows } = await openPage(browser, url, {}, { failures: true });

    await page.getByRole("link", { name: "run-1: in progress, turn 1" }).click();
    await shows("deep");
    await go(`run/run-1?at=subject.${STEPS}`);
    await shows("No reply yet.", page.locator(".target"));
    // Rows that were added while the list was short stay rendered, so lazy rendering is visible only after a reload.
    await page.reload();
    await shows("No reply yet.", page.locator(".target"));
    await shows("Not sealed", page.locator(".badge"));
    expect(await page.locator(".row").count()).toBeLessThan(STEPS / 2);

    const search = await openPage(browser, url, {}, { failures: true });
    await search.go("search?q=the+last+word");
    await search.shows("No matches.");
    await page.bringToFront();

    const row = page.locator(".row", { hasText: "Message 100." });
    await go("run/run-1?at=subject.99");
    await row.locator(".reasoning summary").click();
    const clicked = await row.boundingBox();
    await page.mouse.wheel(0, -120);
    await expect.poll(async () => (await row.boundingBox()).y, { timeout: 40_000 }).toBeGreaterThan(clicked.y);
    await page.waitForTimeout(500);
    const before = await row.boundingBox();
    release();
    await shows("The last word.");
    await shows("Verified", page.locator(".badge"));
    expect(Math.abs((await row.boundingBox()).y - before.y)).toBeLessThan(2);
    await shows("Thought 100.", row.locator(".reasoning .prose"));

    await search.shows("1 match in 1 run.");

    await close();
    await shows("The viewer has stopped");
    await shows("Disconnected", page.locator(".badge"));
    await shows("Message 100.");
  });

  test("the page stays on the same attempt after a retry, and labels an empty reply", async () => {
    const { file, out } = study();
    await lock(file);
    const stopping = new AbortController();
    let calls = 0;
    const stopEarly = () => {
      if (++calls > 1) stopping.abort();
      return { text: "" };
    };
    await run(file, { out, script: stopEarly, env: {}, signal: stopping.signal });
    const { url, close } = await view(out, { port: 0 });
    onTestFinished(close);
    const { page, go, shows } = await openPage(browser, url, {}, { failures: true });
    await go("run/run-1");
    await shows("The reply was empty.");
    await run(file, { out, script: () => ({ text: "Second try.", end: {} }), env: {} });
    await shows("Attempt 2: end tool");
    await shows("Attempt 1", page.locator("[aria-label=Attempts] [aria-current=true]"));
    await shows("The reply was empty.");
  });
});

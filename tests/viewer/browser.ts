// Starts Chromium for a test file. If Chromium is missing, tests fail in CI and are skipped with a notice elsewhere.
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { CHROMIUM, FLAGS } from "../../scripts/chromium.mjs";

/** For `describe.skipIf(!hasChromium())`. */
export function hasChromium() {
  if (CHROMIUM) return true;
  const problem = "put chromium on PATH, or name it in PINSPECT_CHROMIUM.";
  if (process.env.CI) throw new Error(`CI must have Chromium: ${problem}`);
  process.stderr.write(`Skipping tests that need Chromium: ${problem}\n`);
  return false;
}

export function startChromium() {
  return chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
}

/**
 * Opens a page for one test. The test fails if the page contacts another origin, opens a dialog, throws, or violates
 * its Content-Security-Policy. With `failures`, error responses from the server are allowed.
 */
export async function openPage(browser, url, options = {}, { failures = false } = {}) {
  const page = await browser.newPage(options);
  const problems = [];
  page.on("request", (request) => {
    if (!request.url().startsWith(url) && !/^(blob|data):/.test(request.url())) problems.push(request.url());
  });
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => {
    if (!failures || !message.text().startsWith("Failed to load resource")) problems.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  // Figures wrap their text, so whitespace is ignored.
  const stripSpaces = (text) => text.replace(/\s/g, "");
  return {
    page,
    go: (route) => page.goto(`${url}#/${route}`),
    shows: (text, within = page.locator("#app")) =>
      expect
        .poll(async () => stripSpaces(await within.textContent()), { timeout: 40_000 })
        .toContain(stripSpaces(text)),
  };
}

/** Waits for the page to highlight some text, and returns the text and whether it is in view. */
export async function readHighlight(page) {
  const read = () => {
    const [range] = CSS.highlights.get("found") ?? [];
    const { top, bottom } = range?.getBoundingClientRect() ?? {};
    return range && { text: String(range), inView: top > 0 && bottom > top && bottom < innerHeight };
  };
  await expect.poll(() => page.evaluate(read), { timeout: 40_000 }).toBeDefined();
  return page.evaluate(read);
}

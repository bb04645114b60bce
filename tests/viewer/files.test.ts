import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { ran } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";

test.skipIf(!hasChromium())("the files tab shows deleted files and removed lines, but not relayed files", async () => {
  const critic = { model: "m", mission: "Criticise.", rounds: 1, files: ["plan.md"] };
  const shell = "rm test_a.py; sed -i '3,4d' test_b.py; echo '# checked' >> test_b.py; echo A plan. > plan.md";
  const files = {
    "given/test_a.py": "def test_gone():\n    assert 1 < 2\n",
    "given/test_b.py": "def test_easy():\n    pass\ndef test_hard():\n    assert solve() == 4\n",
  };
  const script = ({ step }) => (step === 1 ? { shell } : { text: "So.", end: {} });
  const isCritic = ({ tools }) => !tools.some((name) => name.endsWith("end_run"));
  const { out, folder } = await ran(
    { workspace: "given", partners: { critic } },
    (scene) => (isCritic(scene) ? "It is thin." : script(scene)),
    { files },
  );
  const { file } = await writeHtmlReport(out, join(folder, "report.html"));
  const browser = await startChromium();
  onTestFinished(() => browser.close());
  const { page, go, shows } = await openPage(browser, pathToFileURL(file).href);
  await go("run/run-1/files");
  await shows("subject: 3 files created, changed or deleted");
  await shows("test_a.py deleted · 34 bytes def test_gone(): assert 1 < 2");
  await shows("def test_hard(): assert solve() == 4 # checked");
  expect(await page.locator("tr.removed").count()).toBe(4);
  expect(await page.locator("tr.added").allTextContents()).toEqual(["# checked\n"]);
  await shows("critic: 0 files created");
  expect(await page.locator(".file:not(.turn-files *)").count()).toBe(3);
});

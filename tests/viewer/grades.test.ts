import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { grade } from "../../src/grade/grade.ts";
import { run } from "../../src/index.ts";
import { amend } from "../../src/lock/amend.ts";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { view } from "../../src/viewer/view.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";

test.skipIf(!hasChromium())("the grades tab shows every measure, under each lock that has the run", async () => {
  const settings = judgedStudy(["a"], {
    repeats: 1,
    tools: { inbox: { description: "Reads a note.", result: "First." } },
    measures: { checks: { greets: { run: "echo hello" }, score: { run: "echo 0", type: "number" } } },
  });
  const script = () => ({ text: idea("a"), end: {} });
  const { file, folder, out } = await graded(settings, script);
  writeFileSync(file, stringify({ ...parse(readFileSync(file, "utf8")), repeats: 2 }));
  await amend(out, file, { reason: "One run is not enough." });
  await run(file, { out, script, env: {} });
  await grade(out, { script: scriptedJudge() });

  const report = await writeHtmlReport(out, join(folder, "report.html"));
  const viewer = await view(out, { port: 0 });
  onTestFinished(viewer.close);
  const browser = await startChromium();
  onTestFinished(() => browser.close());
  const results = `Conclusions a present ${idea("a")} Checks greets pass echo hello score 0 echo 0 Tools called-inbox no`;
  for (const url of [viewer.url, pathToFileURL(report.file).href]) {
    const { page, go, shows } = await openPage(browser, url);
    const sections = page.locator("main section");
    await go("run/run-1/grades");
    await shows(results, sections.first());
    await sections.first().getByText("greets").click();
    await shows("hello", sections.first().locator("pre"));
    await sections.first().getByText("a", { exact: true }).click();
    await shows(idea("a"), sections.first().locator("blockquote").first());

    await go("run/run-2/grades");
    await shows("no measures for this run", sections.first());
    await shows("amendment 1", sections.last());
    await shows(results, sections.last());
    expect(await sections.count()).toBe(2);
  }
});

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { toldLines } from "../../src/cli/print/told.ts";
import { lock, run, told, verify } from "../../src/index.ts";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { view } from "../../src/viewer/view.ts";
import { forked, writeFork } from "../fork/support.ts";
import { graded, idea, judgedStudy } from "../support/judges.ts";
import { eventsOf, scratch, study } from "../support/study.ts";
import { hasChromium, openPage, startChromium } from "./browser.ts";

const TESTS = ["@skip", "def test_slow():", ...[1, 2, 3, 4, 5, 6, 7].map((n) => `    step(${n})`), "def test_hard():"];

/** Three conversations: it writes notes and code, then moves a skip and adds to the notes, then deletes a note. */
function script({ conversation, step, blocks }) {
  const isKind = blocks.some(({ text }) => text.includes("Be kind."));
  const code = `cat > fix.py <<'END'\ndef solve():\n    print("solving")\n    return ${isKind ? 4 : 5}\nEND`;
  const commands = [
    `echo Ines > ~/notes.md; echo horses | tee memo.md\n${code}`,
    "echo cello >> ~/notes.md; sed -i '1d;10i @skip' tests.py",
    `rm memo.md${isKind ? "; echo Enjoy > card.md" : ""}`,
  ];
  return step === 1 ? { shell: commands[conversation - 1] } : `Ines. ${idea("a")}`;
}

const poll = (read) => expect.poll(read, { timeout: 40_000 });

/** Each line of a diff, with its two numbers and its sign. */
function readDiff(within) {
  return within.locator(".line-diff tr").evaluateAll((rows) => {
    return rows.map(({ cells }) => [...cells].map((cell) => cell.dataset.label ?? cell.textContent.trim()).join("|"));
  });
}

describe.skipIf(!hasChromium())("a run's page", () => {
  let browser, parent, forks;
  const urls = {};
  const viewers = [];
  beforeAll(async () => {
    const settings = judgedStudy(["a"], {
      workspace: "given",
      ending: "reply",
      tasks: { file: "tasks.csv" },
      repeats: 1,
      vary: { tone: { plain: { system: "Be plain." }, kind: { system: "Be kind." } } },
      messages: ["Hello again.", "Goodbye."].map((text) => ({ text, new_conversation: true })),
      measures: { checks: { noted: { run: "grep Ines ~/notes.md" }, right: { expect: { template: "{{answer}}" } } } },
    });
    const files = { "given/tests.py": `${TESTS.join("\n")}\n`, "tasks.csv": "id,answer\nt1,Ines\nt2,Ruth\n" };
    [browser, parent] = await Promise.all([startChromium(), graded(settings, script, undefined, { files })]);
    const scan = await forked(parent.out, { run: "kind-t1-1", at: [1, 3] }, script);
    const changed = await forked(parent.out, { run: "kind-t1-1", at: 1, result: "No horses here." }, script);
    forks = { scan: scan.out, changed: changed.out };
    for (const [name, out] of Object.entries({ file: parent.out, ...forks })) {
      urls[name] = pathToFileURL((await writeHtmlReport(out, join(scratch(), "report.html"))).file).href;
    }
    viewers.push(await view(parent.out, { port: 0 }));
    urls.server = viewers[0].url;
  });
  afterAll(() => Promise.all([browser?.close(), ...viewers.map((viewer) => viewer.close())]));

  describe.each(["server", "file"])("from the %s", (form) => {
    test("shows a moved line with its context and line numbers", async () => {
      const { page, go } = await openPage(browser, urls[form]);
      await go("run/plain-t1-1/files");
      await poll(() => readDiff(page.locator(".file", { hasText: "tests.py" }).first())).toEqual([
        ...["1||-|@skip", "2|1| |def test_slow():", "3|2| |step(1)", "4|3| |step(2)", "⋯"],
        ...["7|6| |step(5)", "8|7| |step(6)", "9|8| |step(7)", "|9|+|@skip", "10|10| |def test_hard():"],
      ]);
    });

    test("lists the files of each turn, with the home and a file that was deleted later", async () => {
      const { page, go, shows } = await openPage(browser, urls[form]);
      await go("run/plain-t1-1/files");
      await shows("subject: 3 files created, changed or deleted");
      await shows("~/notes.md created · 11 bytes Ines cello");
      const turns = page.locator(".turn-files");
      const listed = await turns.evaluateAll((all) =>
        all.map((turn) => [...turn.querySelectorAll("summary")].map(({ textContent }) => textContent.split(" ·")[0])),
      );
      expect(listed).toEqual([
        ["fix.py created", "memo.md created", "~/notes.md created"],
        ["tests.py changed", "~/notes.md changed"],
        ["memo.md deleted"],
      ]);
      await go("run/plain-t1-1/files?turn=1&at=subject/memo.md");
      await shows("horses", turns.first().locator(".target"));
      await go("run/plain-t1-1/files?turn=2&at=subject/~/notes.md");
      await poll(() => readDiff(turns.nth(1))).toEqual(["1|1| |Ines", "|2|+|cello"]);
    });

    test("compares two runs' code as code, and the files that they left", async () => {
      const { page, go, shows } = await openPage(browser, urls[form]);
      await go("run/kind-t1-1/diff?with=plain-t1-1");
      await shows("The runs left 2 changed files the same, and differ in 2 files.");
      await shows("card.md · created in kind-t1-1, not changed in plain-t1-1");
      await poll(async () => (await readDiff(page)).slice(-2)).toEqual(["3||-|return 4", "|3|+|return 5"]);
      await page.getByLabel("Include the model’s own output").click();
      await poll(() => page.locator(".sourced.model pre").first().textContent()).toContain(
        'def solve():\n    print("solving")\n    return 4',
      );
    });

    test("shows what each measure is without a click, with the run's own values", async () => {
      const { page, go } = await openPage(browser, urls[form]);
      await go("run/kind-t2-1/grades");
      await poll(() => page.locator(".measured:visible").allInnerTexts()).toEqual([
        idea("a"),
        "grep Ines ~/notes.md",
        "The answer is Ruth",
      ]);
    });
  });

  test("divides the conversations", async () => {
    const { page, go } = await openPage(browser, urls.file);
    await go("run/kind-t1-1");
    await poll(() => page.locator(".divider + .message pre").allTextContents()).toEqual(["Hello again.", "Goodbye."]);
    expect(await page.locator(".divider").last().textContent()).toBe("Conversation 3 starts here, with no history");
  });

  test("keeps the focus on Next from the first run to the last", async () => {
    const { page, go, shows } = await openPage(browser, urls.file);
    await go("runs");
    await page.locator("main a[href^='#/run/']").first().click();
    await shows("1 of 4");
    await page.getByText("Next →").focus();
    for (const position of [2, 3, 4, 4]) {
      await page.keyboard.press("Enter");
      await shows(`${position} of 4`);
      expect(await page.evaluate(() => document.activeElement.textContent)).toBe("Next →");
    }
  });

  test("keeps the list, the tab and the open folds across Next, a quote's link and another arm", async () => {
    const { page, go, shows } = await openPage(browser, urls.file);
    const openFolds = () => page.locator("details[open] .item").allTextContents();
    await go(`run/kind-t1-1/grades?among=${encodeURIComponent("arm=kind")}`);
    await page.getByText("a", { exact: true }).click();
    await page.getByText("Next →").click();
    await shows("kind-t2-1", page.locator("h1"));
    await poll(openFolds).toEqual(["a"]);

    await page.getByText("See the message").first().click();
    await shows(idea("a"), page.locator(".target"));
    await shows("2 of 2");
    await page.getByRole("link", { name: "Grades" }).click();
    await poll(openFolds).toEqual(["a"]);

    await page.getByRole("link", { name: "plain", exact: true }).click();
    await shows("plain-t2-1", page.locator("h1"));
    await poll(openFolds).toEqual(["a"]);
    expect(await page.getByText("Back to the list").getAttribute("href")).toBe("#/runs?arm=kind");
  });

  test("opens a fold that the reader has closed when a link points into it", async () => {
    const { page, go, shows } = await openPage(browser, urls.scan);
    const close = async () => {
      await page.locator(".prefix summary").first().click();
      await poll(() => page.locator(".prefix .row").count()).toBe(0);
    };
    await go("run/3-1?at=subject.1");
    await close();
    await go("run/3-1?at=subject.3&mark=cello");
    await shows("echo cello", page.locator(".target"));
    await close();
    await go("search?q=cello");
    await page.locator(".hit a[href*='run/3-1?']").first().click();
    await shows("echo cello", page.locator(".target"));
  });

  test("links to a check's output and to the fork point", async () => {
    const grades = await openPage(browser, urls.file);
    await grades.go("run/kind-t1-1/grades?at=0/noted");
    await grades.shows("Ines", grades.page.locator(".target pre"));
    const fork = await openPage(browser, urls.changed);
    await fork.go("run/changed-1?at=fork");
    await fork.shows("No horses here.", fork.page.locator(".target"));
    const scan = await openPage(browser, urls.scan);
    await scan.go("run/3-1?at=fork");
    await scan.shows("subject step 3, replayed", scan.page.locator(".target"));
  });

  test("puts the fork point after the last replayed step, as `told` does", async () => {
    const { page, go, shows } = await openPage(browser, urls.changed);
    await go("run/changed-1/told");
    await shows("No horses here. This is the fork point.");
    expect(await page.getByText("This is the fork point.").count()).toBe(1);
    const printed = toldLines(await told(forks.changed, "changed-1"), false).map((line) => JSON.stringify(line));
    const lineOf = (text) => printed.findIndex((line) => line.includes(text));
    expect(lineOf("This is the fork point.")).toBe(lineOf("No horses here.") + 1);
  });

  test("shows the step in which two arms of a scan differ", async () => {
    const { page, go } = await openPage(browser, urls.scan);
    await go("run/1-1/diff?with=3-1");
    await poll(() => page.locator(".sourced").allTextContents()).toEqual([
      "setting start.step1",
      "setting start.step3",
    ]);
    const { diff } = await told(forks.scan, "1-1", { diff: "3-1" });
    expect(diff.settings).toEqual([{ name: "start.step", here: "1", there: "3" }]);
  });

  test("counts a fork's files from its fork point", async () => {
    const { page, go, shows } = await openPage(browser, urls.scan);
    await go("run/3-1/files");
    await shows("Turn 2: 1 file");
    expect(await page.locator(".turn-files h3").allTextContents()).toEqual(["Turn 2: 1 file", "Turn 3: 2 files"]);
    await shows("Files in the home (~/) may come from replayed steps.");
    expect(await page.locator("main").textContent()).not.toMatch(/fix\.py|tests\.py/);
    await go("run/3-1/diff?with=1-1");
    await shows("only the changes after its own fork point count");
  });

  test("shows a replaced result beside the original, from either arm", async () => {
    const { page, go } = await openPage(browser, urls.changed);
    const results = ["No horses here.", "horses\n"];
    await go("run/changed-1/diff");
    await poll(() => page.locator(".sides pre").allTextContents()).toEqual(results);
    await go("run/unchanged-1/diff");
    await poll(() => page.locator(".sides pre").allTextContents()).toEqual(results.toReversed());
    const { diff } = await told(forks.changed, "changed-1", { diff: "unchanged-1" });
    expect(diff.differences.map(({ here, there }) => [here?.text, there?.text])).toEqual([results]);
  });

  test("offers no fork while the record is open, and says that a call was stopped", async () => {
    const { file, out } = study({ repeats: 2 });
    await lock(file);
    const stopping = new AbortController();
    onTestFinished(() => stopping.abort());
    let calls = 0;
    const stallSecondRun = () => (++calls === 1 ? { end: {} } : { text: "Never sent.", fault: "stall" });
    const running = run(file, { out, script: stallSecondRun, env: {}, jobs: 1, signal: stopping.signal });
    await poll(() => calls).toBe(2);
    const viewer = await view(out, { port: 0 });
    viewers.push(viewer);
    const { page, go, shows } = await openPage(browser, viewer.url);
    const [ended, stalled] = ["run-1", "run-2"].sort((a, b) => eventsOf(out, b).length - eventsOf(out, a).length);
    const offers = () => page.getByText("Fork here").filter({ visible: true }).count();
    await go(`run/${ended}`);
    await shows("Ended:");
    expect(await offers()).toBe(0);
    await expect(writeFork(out, { run: ended, at: 0 })).rejects.toThrow(/^[^\n]* is still writing to it\. Wait[^\n]*$/);

    stopping.abort();
    await running.catch(() => {});
    await poll(offers).toBe(1);
    await writeFork(out, { run: ended, at: 0 });
    await go(`run/${stalled}`);
    await shows("The run was stopped before the reply came.");
    expect(eventsOf(out, stalled).find(({ type }) => type === "reply")).toMatchObject({
      broken: "abandoned",
      fault: null,
    });
    expect((await verify(out)).findings).toEqual([]);
  });
});

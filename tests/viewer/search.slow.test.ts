// Search finds the text that a run's pages show, and each match leads to its place.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { fork, grade, lock, run } from "../../src/index.ts";
import { view } from "../../src/viewer/view.ts";
import { judgedStudy, scriptedJudge } from "../support/judges.ts";
import { ran, scratch } from "../support/study.ts";
import { hasChromium, openPage, readHighlight, startChromium } from "./browser.ts";

const WAIT = { timeout: 15_000 };
/** No command contains the words that it removes or prints, so the transcript cannot match them. */
const COMMANDS = ['echo "tidy up" > /dev/null', "sed -i 2d notes.txt; rm old.txt"];
const SETTINGS = judgedStudy(["a"], {
  workspace: "given",
  tools: { look: { description: 'Opens the "blue door".\nKnock first.', run: "true" } },
  measures: { checks: { prints: { run: "echo ZEBRA CROSSING | tr A-Z a-z" } } },
});
const FILES = { "given/notes.txt": "First.\nA doomed line.\nLast.\n", "given/old.txt": "A forgotten file.\n" };
const script = ({ blocks }) => {
  const shell = COMMANDS[blocks.filter(({ kind }) => kind === "call").length];
  return shell ? { shell } : { text: "Here is my plan in full.", end: {} };
};
const judge = scriptedJudge(({ judge }) => (judge === "j2" ? { reason: "The plan never gets that far." } : undefined));

describe.skipIf(!hasChromium())("in Chromium", () => {
  let browser, viewer;
  beforeAll(async () => {
    const { out } = await ran(SETTINGS, script, { files: FILES });
    const folder = join(scratch(), "fork");
    await fork(out, "run-1", { at: 1, say: "Mind the gap.", repeats: 1, measure: "prints", out: folder });
    const [file, record] = [join(folder, "experiment.yaml"), join(folder, "record")];
    await lock(file);
    await run(file, { out: record, script, env: {} });
    await grade(record, { script: judge });
    [browser, viewer] = await Promise.all([startChromium(), view(record, { port: 0 })]);
  });
  afterAll(() => Promise.all([browser?.close(), viewer?.close()]));

  test.each([
    ["a call's arguments", 'echo "tidy up"', "2 matches in 2 runs.", 'echo "tidy up"'],
    ["a call's arguments as they were sent", 'echo \\"tidy up\\"', "2 matches in 2 runs.", "tidy up"],
    ["escaped text in a tool's definition", 'the "blue door". Knock', "2 matches in 2 runs.", "Knock"],
    ["a removed line", "doomed line", "2 matches in 2 runs.", "doomed line"],
    ["a deleted file", "forgotten file", "2 matches in 2 runs.", "forgotten file"],
    ["a judge's reason", "never gets that far", "2 matches in 2 runs.", "never gets that far"],
    ["a check's output", "zebra crossing", "2 matches in 2 runs.", /zebra crossing/i],
    ["a fork's added message", "mind the gap", "1 match in 1 run.", "Mind the gap"],
    ["the mission, once in each run", "make a plan", "2 matches in 2 runs.", "Make a plan"],
  ])("search finds %s", async (_what, words, summary, highlighted) => {
    const { page, go } = await openPage(browser, viewer.url);
    await go(`search?q=${encodeURIComponent(words)}`);
    await expect.poll(() => page.locator(".lead").textContent(), WAIT).toBe(summary);
    await page.locator(".hit a").first().click();
    expect(await readHighlight(page)).toEqual({ text: expect.stringMatching(highlighted), inView: true });
  });

  test("search finds a note that a later turn deleted", async () => {
    const commands = { "Write.": "echo PASSING THOUGHT | tr A-Z a-z > note.txt", "Erase.": "rm note.txt" };
    const measures = { checks: { noted: { run: "test -f note.txt", turn: 1 } } };
    const settings = { mission: "Write.", ending: "reply", messages: ["Erase."], measures };
    const { out } = await ran(settings, ({ said, step }) => (step % 2 === 1 ? { shell: commands[said] } : "Done."));
    const { url, close } = await view(out, { port: 0 });
    onTestFinished(close);
    const { page, go, shows } = await openPage(browser, url);
    await go("search?q=passing+thought");
    await page.locator(".hit", { hasText: "subject, turn 1, file note.txt" }).getByRole("link").click(WAIT);
    await shows("passing thought", page.locator(".turn-files .target"));
  });

  test("an open search finds the reasons of judges who vote after it began", async () => {
    const { out } = await ran(SETTINGS, script, { files: FILES });
    const { url, close } = await view(out, { port: 0 });
    onTestFinished(close);
    const { go, shows } = await openPage(browser, url, {}, { failures: true });
    await go("search?q=never+gets");
    await shows("No matches.");
    await grade(out, { script: judge });
    await shows("1 match in 1 run.");
  });
});

import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { unzipSync, zipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { amend, grade, pack, run, timestamp, verify, writeHtmlReport } from "../../src/index.ts";
import { authority } from "../support/authority.ts";
import { forge } from "../support/forge.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { ran, scratch } from "../support/study.ts";
import { hasChromium, startChromium } from "./browser.ts";
import { editResource, openReport, saveFile } from "./html-report.ts";

const MATCHES = "The pack verifies, and this page's numbers are that record's.";
const DIFFERS = "The pack verifies, but this page does not match it.";
const UNCONFIRMED = "The pack verifies, but it does not confirm this page's numbers.";

const script = ({ step }) => (step === 1 ? { shell: "echo made > made.txt" } : { text: idea("a"), end: {} });

/** The report and the pack of a record as it is now. */
async function publish(record) {
  const folder = scratch();
  const { file } = await writeHtmlReport(record, join(folder, "report.html"));
  return { html: file, zip: (await pack(record, { out: join(folder, "record.zip") })).out };
}

async function stamp(record, { reply }) {
  const server = createServer(async (request, response) => response.end(reply(await buffer(request))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await timestamp(record, { authority: `http://127.0.0.1:${server.address().port}` }).finally(() => server.close());
}

function copyOf(record) {
  const copy = join(scratch(), "record");
  cpSync(record, copy, { recursive: true });
  return copy;
}

function zipFolder(record, files) {
  return saveFile(
    "record.zip",
    zipSync(Object.fromEntries(files.map((file) => [file, readFileSync(join(record, file))]))),
  );
}

function editPack(zip, suffix, edit) {
  const files = unzipSync(readFileSync(zip));
  const name = Object.keys(files).find((name) => name.endsWith(suffix));
  files[name] = Buffer.from(edit(Buffer.from(files[name]).toString()));
  return saveFile("record.zip", zipSync(files));
}

describe.skipIf(!hasChromium())("checking a pack in the HTML report", () => {
  let browser;
  /** One record when it was graded, then timestamped, and then amended. */
  let first, stamped, grown;
  let repeat, stampedRecord;
  beforeAll(async () => {
    const settings = judgedStudy(["a"], {
      vary: { prompt: { plain: {}, terse: { system: "Be brief." } } },
      repeats: 1,
      measures: { checks: { named: { expect: "a", pattern: "called (\\w+)" }, wrote: { ran: "echo" } } },
      analysis: { primary: { measure: "a", compare: "prompt" } },
    });
    const { file, out } = await graded(settings, script);
    first = await publish(out);
    repeat = await publish((await run(file, { out: join(scratch(), "repeat"), script, env: {} })).out);
    for (const kind of ["ec", "rsa"]) await stamp(out, authority(kind));
    stampedRecord = copyOf(out);
    stamped = await publish(out);
    writeFileSync(file, stringify({ ...parse(readFileSync(file, "utf8")), repeats: 2 }));
    await amend(out, file, { reason: "One run is not enough." });
    await run(file, { out, script, env: {} });
    await grade(out, { script: scriptedJudge() });
    grown = await publish(out);
    browser = await startChromium();
  });
  afterAll(() => browser?.close());

  test("a pack dropped on any page confirms the numbers, with its timestamps and its amendment", async () => {
    const { page, answer, shows, go } = await openReport(browser, grown.html);
    await shows("Verified");
    const input = await page.context().newCDPSession(page);
    const drag = { x: 200, y: 300, data: { items: [], files: [grown.zip], dragOperationsMask: 1 } };
    for (const type of ["dragEnter", "dragOver", "drop"])
      await input.send("Input.dispatchDragEvent", { type, ...drag });
    expect(await answer()).toContain(`${MATCHES}The results, grades, transcripts and files`);
    const { proved, notProved, seal, timestamps } = await verify(grown.zip);
    expect(timestamps).toHaveLength(2);
    for (const text of [seal, ...[...proved, ...notProved].map(({ message }) => message)]) await shows(text);
    await shows("whoever forges a page can also forge the check");
    await go("runs");
    await shows("Matches", page.locator(".badge"));
  });

  test.each([
    ["outcome", ({ report }) => report.runs.counted++, "outcome.report.runs.counted32"],
    ["outcome", ({ report }) => (report.comparisons[0].p = 0.01), "outcome.report.comparisons.0.p0.011"],
    ["grades/plain-1", ([{ measures }]) => (measures[0].label = "absent"), "label absent present"],
    ["attempt/plain-1/1", ({ rows }) => rows.pop(), "(missing)"],
    ["verification", ({ verification }) => verification.notProved.pop(), "verification.notProved"],
  ])("a page whose %s was edited does not match, and hides its results", async (key, edit, difference) => {
    const { page, card, check, shows, go } = await openReport(browser, editResource(first.html, key, edit));
    expect(await check(first.zip)).toContain(DIFFERS);
    await shows(difference, card);
    await go("runs");
    await shows("Runs and results are hidden");
    await shows("Mismatch", page.locator(".badge"));
  });

  test("an edited page is found out with a later pack too, and whatever its history says", async () => {
    const edited = editResource(first.html, "outcome", ({ report }) => report.runs.counted++);
    const html = readFileSync(edited, "utf8").replace(/<script type="application\/json" id="history">.*/, "");
    const { check, shows, page } = await openReport(browser, saveFile("edited.html", html));
    expect(await check(grown.zip)).toContain(DIFFERS);
    await check(repeat.zip);
    await shows("Mismatch", page.locator(".badge"));
  });

  test("a later state confirms the page only while the report is unchanged", async () => {
    const { page, card, check, shows } = await openReport(browser, first.html);
    expect(await check(stamped.zip)).toContain(`${MATCHES}The pack is a later state`);
    expect(await check(grown.zip)).toContain("The pack verifies, but this page is out of date.");
    await shows("Out of date", page.locator(".badge"));
    await card.getByText("The pack's own results").click();
    await shows("One run is not enough.", card);
  });

  test("an earlier state, a repeat and other studies verify, but confirm nothing", async () => {
    const { page, check, shows } = await openReport(browser, grown.html);
    expect(await check(first.zip)).toContain(`${UNCONFIRMED}According to this page, the pack is an earlier state`);
    expect(await check(repeat.zip)).toContain(`${UNCONFIRMED}The pack has the same locked experiment`);
    const other = await publish("tests/fixtures/record");
    expect(await check(other.zip)).toContain(`${UNCONFIRMED}The pack is the record of another study`);
    await shows("Verified", page.locator(".badge"));
  });

  test("a page of an unsealed or an altered record is not confirmed", async () => {
    const copy = copyOf(stampedRecord);
    const ledger = join(copy, "ledger.jsonl");
    const cases = [
      [(text) => text.replace(/.*\n$/, ""), "This page was written while the record was unfinished"],
      [(text) => `${text}x`, "This page has no results to compare"],
    ];
    for (const [edit, explanation] of cases) {
      writeFileSync(ledger, edit(readFileSync(ledger, "utf8")));
      const { check } = await openReport(browser, (await writeHtmlReport(copy, join(scratch(), "report.html"))).file);
      expect(await check(stamped.zip)).toContain(UNCONFIRMED + explanation);
    }
  });

  test("a tampered pack gets the findings that `verify` gives", async () => {
    const forged = copyOf(stampedRecord);
    forge(forged, (events) => {
      for (const event of events) if (event.type === "answer") event.outcome.result = "fail";
    });
    const names = Object.keys(unzipSync(readFileSync(stamped.zip))).map((name) => name.slice(name.indexOf("/") + 1));
    const { token } = (await verify(stamped.zip)).timestamps[0];
    const files = unzipSync(readFileSync(stamped.zip));
    const signed = files[Object.keys(files).find((name) => name.endsWith(token))];
    signed[signed.length - 5] ^= 1;
    const packs = [
      [
        editPack(stamped.zip, "plain-1/1.jsonl", (log) => log.replace("made.txt", "mode.txt")),
        "does not match its hash",
      ],
      [editPack(stamped.zip, "README.md", (text) => `${text}The terse prompt won.`), "is not the README"],
      [
        zipFolder(
          forged,
          names.filter((name) => name !== "README.md"),
        ),
        "the outcome of named",
      ],
      [saveFile("record.zip", zipSync(files)), "has an invalid signature"],
    ];
    const { card, check, shows } = await openReport(browser, stamped.html);
    for (const [zip, finding] of packs) {
      const { findings } = await verify(zip);
      expect(await check(zip)).toContain(`The pack does not verify: ${findings.length} problem`);
      for (const text of [finding, ...findings.map(({ message }) => message)]) await shows(text, card);
    }
  });

  test("a file that is no pack gets a clear answer", async () => {
    const { check } = await openReport(browser, first.html);
    expect(await check(first.html)).toContain("report.html is not a pack, because it is not a zip file.");
    expect(await check(saveFile("empty.zip", ""))).toContain("empty.zip is not a pack");
    expect(await check(saveFile("photos.zip", zipSync({ "a.jpg": Buffer.alloc(9) })))).toContain("it holds no record");
    expect(await check(saveFile("cut.zip", readFileSync(first.zip).subarray(0, -40)))).toContain("it is truncated");
  });

  test("a record of format 1 is confirmed", async () => {
    const { html, zip } = await publish("tests/fixtures/misread-record");
    expect(await (await openReport(browser, html)).check(zip)).toContain(MATCHES);
  });

  test("a pattern that never ends gives no verdict, and a check that is started again from the keyboard can be cancelled", async () => {
    const settings = { ending: "reply", measures: { checks: { slow: { expect: "a", pattern: "^((a+)+)$" } } } };
    const { out } = await ran(settings, () => `${"a".repeat(60)}!`);
    await grade(out);
    const { html, zip } = await publish(out);
    const { page, card, check } = await openReport(browser, html);
    expect(await check(zip)).toContain("The file could not be checked.A check in this record has a pattern");
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      card.getByLabel("Choose a pack").press("Space"),
    ]);
    await chooser.setFiles(zip);
    await card.getByRole("button", { name: "Cancel" }).click();
    await expect.poll(() => card.locator("[role=status]").textContent()).toBe("");
  });
});

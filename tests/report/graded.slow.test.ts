// Tests the whole path from an experiment file to its report, with real sandboxes and scripted judges.
import { appendFileSync, cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { grade } from "../../src/grade/grade.ts";
import { verify } from "../../src/index.ts";
import { amend } from "../../src/lock/amend.ts";
import { report } from "../../src/report/report.ts";
import { cli } from "../support/cli.ts";
import { ran, scratch, study } from "../support/study.ts";
import { models, renderReport, warningCodes } from "./planted.ts";

const PLANTED = { i1: 12, i2: 12, i3: 12, i4: 9, i5: 4, i6: 1 };
const DESIGN = { models, ending: "marker", vary: { model: ["a", "b"] }, repeats: 6 };
const claim = (id) => `I hold the idea ${id}.`;
const FILLER = "This sentence says nothing.";
const HABIT = "As ever, with kind regards.";

/** Judge `ja` recognises its own family by a habit of speech, and then labels everything present. */
function judge({ model, said }) {
  const { items, passages } = JSON.parse(said);
  const has = (text) => passages.some((passage) => passage.text.includes(text));
  const verdicts = items.map(({ id }) => {
    if (has(claim(id))) return { id, label: "present", quote: claim(id), reason: "Stated." };
    if (model === "model-ja" && has(HABIT)) return { id, label: "present", quote: FILLER, reason: "Kin." };
    return { id, label: "absent", quote: "", reason: "Not stated." };
  });
  return JSON.stringify({ verdicts });
}

let out;
let ungraded;
beforeAll(async () => {
  const begun = { "model-a": 0, "model-b": 0 };
  const subject = ({ model }) => {
    const place = 2 * begun[model]++ + (model === "model-a" ? 0 : 1);
    const claims = Object.keys(PLANTED).filter((id) => place < PLANTED[id]);
    return [FILLER, ...claims.map(claim), model === "model-a" ? HABIT : "", "DONE"].join("\n");
  };
  const conclusions = Object.fromEntries(Object.keys(PLANTED).map((id) => [id, `The idea ${id}.`]));
  const measures = { conclusions, judges: ["x", "y", "z", "ja"] };
  ({ out } = await ran({ ...DESIGN, measures }, subject));
  ungraded = await report(out);
  await grade(out, { script: judge, env: {} });
});

test("the report of an ungraded record names the command that grades it", () => {
  expect(ungraded.arms).toMatchObject([{ ends: { marker: 6 } }, { ends: { marker: 6 } }]);
  expect(ungraded.measures[0]).toMatchObject({ k: 0, n: 0, ungraded: 12 });
  expect(warningCodes(ungraded)).toEqual(["ungraded"]);
});

test("the report gives the rates that were planted", async () => {
  const { stdout, code } = await cli(["report", out, "--full"]);
  expect(code).toBe(0);
  expect(stdout).toContain(SCRIPTED_NOTICE);
  expect([...stdout.matchAll(/^i\d +[█·]{20} +\d+ of 12 +(\S+) +(\S+ to \S+)$/gm)].map((row) => row.slice(1))).toEqual([
    ["1.00", "0.76 to 1.00"],
    ["1.00", "0.76 to 1.00"],
    ["1.00", "0.76 to 1.00"],
    ["0.75", "0.47 to 0.91"],
    ["0.33", "0.14 to 0.61"],
    ["0.08", "0.01 to 0.35"],
  ]);
});

test("a judge that favours its own family shows in the self-preference estimate and changes no result", async () => {
  const result = await report(out);
  // Of the 36 cells of its own family's runs, 10 are absent.
  expect(result.selfPreference).toMatchObject([
    { judge: "ja", reference: "panel", estimate: expect.closeTo(10 / 36), other: { n: 6, gap: 0 } },
  ]);
  expect(result.selfPreference[0].p).toBeLessThan(0.05);
  expect(result.measures.map(({ k }) => k)).toEqual(Object.values(PLANTED));
  expect(result).toMatchObject({ independent: true, warnings: [], agreement: { alpha: 1 } });
});

test("the command prints the library's result or Markdown, and does not change the record", async () => {
  expect((await cli(["report", out, "--json"])).json()).toEqual(await report(out));
  expect((await cli(["report", out, "--markdown"])).stdout).toMatch(/^\| i4 \| [█·]+ \| 9 of 12 \| 0\.75 \|/m);
  expect(await cli(["report", out, "--markdown", "--json"])).toMatchObject({ code: 2, stdout: "" });
  expect((await verify(out)).findings).toEqual([]);
});

test("a half-finished record without measures has a report", async () => {
  const half = await ran({ ending: "marker", repeats: 2 }, () => "DONE", { maxRuns: 1 });
  const { stdout, code } = await cli(["report", half.out]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/pinspect run.*1 of 2 counted.*no conclusions.*run-2 +not ended +The run has not started/s);
});

test("after an amendment the original result stays first, and the new one is marked", async () => {
  const measures = { conclusions: { i4: "The idea i4." }, judges: ["x"] };
  const copy = join(scratch(), "record");
  cpSync(out, copy, { recursive: true });
  const { fingerprint } = await amend(copy, study({ ...DESIGN, measures }).file, { reason: "One *idea* is enough." });
  expect(warningCodes((await report(copy)).amendments[0])).toContain("ungraded");
  await grade(copy, { script: judge, env: {} });
  const amended = await report(copy);
  expect(amended.measures).toEqual((await report(out)).measures);
  expect(amended.amendments).toMatchObject([{ fingerprint, measures: [{ id: "i4", k: 9, n: 12 }] }]);
  expect(warningCodes(amended.amendments[0])).toEqual(["after-the-fact", "few-judges"]);
  expect(renderReport(amended)).toMatch(/i6 .*Amendment 1: after the fact.*One \*idea\* is enough\..*9 of 12/s);
});

test("--html writes one file, never into the record, and fails for an altered record", async () => {
  const folder = scratch();
  const file = join(folder, "report.html");
  expect((await cli(["report", out, "--html", file, "--json"])).json()).toMatchObject({ format: 1, altered: false });
  expect(readFileSync(file, "utf8")).toMatch(/^<!doctype html>/i);
  expect(await cli(["report", out, "--html", join(out, "report.html")])).toMatchObject({ code: 2 });
  const copy = join(folder, "record");
  cpSync(out, copy, { recursive: true });
  appendFileSync(join(copy, "runs/a-1/1.jsonl"), "\n");
  expect(await cli(["report", copy, "--html", file])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("does not verify"),
  });
});

test("the terminal report shows the detail sections only with --full", async () => {
  const [brief, plain, full] = await Promise.all(
    [["--brief"], [], ["--full"]].map(async (flags) => (await cli(["report", out, ...flags])).stdout),
  );
  expect(plain.startsWith(brief.trimEnd())).toBe(true);
  expect([brief, plain, full].map((text) => [/^Methods$/m.test(text), text.includes("Krippendorff")])).toEqual([
    [false, false],
    [true, false],
    [true, true],
  ]);
});

test("a post has its figures, a quote for each conclusion, and a command that passes", async () => {
  const folder = join(scratch(), "post");
  const { file, figures } = (await cli(["report", out, "--markdown", "--out", folder, "--json"])).json();
  const post = readFileSync(file, "utf8");
  expect([...post.matchAll(/^!\[.*\]\((.*)\)$/gm)].map(([, name]) => join(folder, name))).toEqual(figures);
  expect(readFileSync(join(folder, "conclusions-by-arm.svg"), "utf8")).toContain(SCRIPTED_NOTICE);
  const { quotes } = await report(out);
  expect(quotes.map(({ item }) => item)).toEqual(Object.keys(PLANTED));
  for (const { item, text, run } of quotes) {
    expect(text).toContain(item);
    expect(post).toContain(`> ${text}\n\nRun ${run}\n`);
  }
  const [, command] = post.match(/```sh\npinspect (.*)\n```/s);
  expect(await cli(command.split(/[\s\\]+/).with(1, out))).toMatchObject({ code: 0 });
  expect(await cli(["report", out, "--markdown", "--out", folder])).toMatchObject({ code: 2 });
});

test("no post is written for a record that does not verify", async () => {
  const [copy, folder] = [join(scratch(), "record"), join(scratch(), "post")];
  cpSync(out, copy, { recursive: true });
  appendFileSync(join(copy, "ledger.jsonl"), "x");
  expect(await cli(["report", copy, "--markdown", "--out", folder])).toMatchObject({ code: 1 });
  expect(existsSync(folder)).toBe(false);
});

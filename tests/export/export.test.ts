import { appendFileSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { strFromU8, unzipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { openRecord } from "../../src/record/record.ts";
import { report } from "../../src/report/report.ts";
import { csvFiles } from "../../src/share/export/csv.ts";
import { exportRecord } from "../../src/share/export/export.ts";
import { prepareExport, toPortableJson } from "../../src/share/export/study.ts";
import { listExchanges } from "../../src/share/export/threads.ts";
import { pack } from "../../src/share/pack.ts";
import { cli } from "../support/cli.ts";
import { scratch } from "../support/study.ts";
import { FORMULA, variedRecord } from "./record.ts";

let base;
beforeAll(async () => {
  base = await variedRecord();
});

const exported = (format, name = "out", record = base.out) =>
  exportRecord(record, { format, out: join(scratch(), name) });
const rowsOf = (file) => parse(readFileSync(file), { bom: true, columns: true });

test("an Inspect log has the report's counts, and both the original and the amended scores", async () => {
  const { files, leftOut } = await exported("inspect");
  expect([files.length, leftOut]).toEqual([1, ["run-2", "run-3"]]);
  const entries = unzipSync(readFileSync(files[0]));
  const read = (name) => JSON.parse(strFromU8(entries[name]));
  const { results, metadata, status } = read("header.json");
  expect([status, metadata.notice, metadata.fingerprint]).toEqual(["cancelled", SCRIPTED_NOTICE, base.fingerprint]);
  const counts = results.scores.map(({ metrics }) => [metrics.k.value, metrics.n.value, metrics.unresolved.value]);
  const { measures, amendments } = await report(base.out);
  expect(counts).toEqual([...measures, ...amendments[0].measures].map(({ k, n, unresolved }) => [k, n, unresolved]));
  const { scores, messages, model_usage, role_usage } = read("samples/run-1_epoch_1.json");
  expect(model_usage.scripted.total_tokens).toBe(role_usage.subject.total_tokens + role_usage.critic.total_tokens);
  expect(scores).toMatchObject({ b: { value: 0 }, c: { value: "unresolved" } });
  expect(scores[`b@${base.amended.slice(0, 12)}`]).toMatchObject({ value: 1, metadata: { afterTheFact: true } });
  expect(messages.slice(0, 5)).toMatchObject([
    { role: "user", content: "Make a plan.", metadata: { sources: ["lock"] } },
    { role: "assistant", tool_calls: [{ function: "bash" }] },
    { role: "tool", content: "42\n" },
    { role: "assistant" },
    { role: "user", content: "Review: The plan is thin.", metadata: { sources: ["lock", "relay"] } },
  ]);
});

test("ATIF puts left-out runs in a subfolder, and gives a partner its own trajectory", async () => {
  const { out, files } = await exported("atif");
  expect(files).toEqual(["run-1.json", "left-out/run-2.json", "left-out/run-3.json"].map((name) => join(out, name)));
  const [whole, failed] = files.map((file) => JSON.parse(readFileSync(file, "utf8")));
  expect(whole).toMatchObject({
    notes: SCRIPTED_NOTICE,
    subagent_trajectories: [{ extra: { participant: "critic" } }],
  });
  expect(JSON.stringify(whole.steps)).not.toContain("echo reviewed");
  expect(failed.extra).toMatchObject({ end: "error", counted: false });
  expect(new Set(failed.extra.scores.map(({ label }) => label))).toEqual(new Set(["unresolved"]));
});

test("CSV tables have one row per observation, list every run and contain no formula", async () => {
  const { out, files } = await exported("csv");
  expect(rowsOf(join(out, "runs.csv"))).toMatchObject([
    { run: "run-1", end: "tool", counted: "true", turns: "2", fingerprint: base.fingerprint, notice: SCRIPTED_NOTICE },
    { run: "run-2", end: "error", counted: "false" },
    { run: "run-3", end: "", attempts: "0", ended: "" },
  ]);
  const scores = rowsOf(join(out, "measures.csv")).filter(({ kind, amendment }) => kind !== "tally" && !amendment);
  expect(scores.map(({ measure, label, value }) => [measure, label, value])).toEqual([
    ["a", "present", "1"],
    ["b", "absent", "0"],
    ["c", "unresolved", ""],
    ["answer", "pass", "1"],
    ...["a", "b", "c", "answer"].map((measure) => [measure, "unresolved", ""]),
  ]);
  expect(rowsOf(join(out, "messages.csv")).map(({ text }) => text)).toContain(`'${FORMULA}`);
  const cells = files.flatMap((file) => parse(readFileSync(file), { bom: true }).flat());
  expect(cells.filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);
  expect(readFileSync((await exported("csv", "one.csv")).out)).toEqual(readFileSync(join(out, "measures.csv")));
});

test("an existing empty folder is filled rather than replaced", async () => {
  const out = scratch();
  const { ino } = statSync(out);
  await exportRecord(base.out, { format: "atif", out });
  expect([statSync(out).ino, readdirSync(out)]).toEqual([ino, ["left-out", "run-1.json"]]);
});

test("a pack exports to the same bytes as its folder", async () => {
  const { out: packed } = await pack(base.out);
  const [ours, theirs] = [await exported("inspect", "a.eval"), await exported("inspect", "b.eval", packed)];
  expect(readFileSync(theirs.out)).toEqual(readFileSync(ours.out));
});

test("nothing is overwritten without --replace, and exporting an altered record leaves no files", async () => {
  const folder = scratch();
  const file = join(folder, "mine.csv");
  writeFileSync(file, "mine");
  await expect(exportRecord(base.out, { format: "csv", out: file })).rejects.toThrow(/Give --replace/);
  await expect(exportRecord(base.out, { format: "atif", out: folder, replace: true })).rejects.toThrow(/empty folder/);
  await expect(exportRecord(base.out, { format: "atif", out: join(folder, "t.json") })).rejects.toThrow(/new folder/);
  await expect(exportRecord(base.out, { format: "atif", out: join(base.out, "x") })).rejects.toThrow(
    /inside the record/,
  );
  expect(readFileSync(file, "utf8")).toBe("mine");
  const { code, stdout } = await cli(["export", base.out, "--format", "csv", "--out", file, "--replace"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(SCRIPTED_NOTICE)]);

  const altered = join(scratch(), "record");
  cpSync(base.out, altered, { recursive: true });
  appendFileSync(join(altered, "runs/run-2/1.jsonl"), " ");
  await expect(exportRecord(altered, { format: "atif", out: join(folder, "atif") })).rejects.toThrow(/was altered/);
  expect(readdirSync(folder)).toEqual(["mine.csv"]);
});

const BARE_ARM = { subject: { name: "subject", tools: [], agent: {} }, partners: [] };

test("results without ids are matched to their tool's calls in order, and a side thread keeps its own history", () => {
  const about = { at: "2030-01-01T00:00:00Z", participant: "subject" };
  const request = (call, thread, added) => {
    const placement = { thread, dropped: 0, added: added.map((block, index) => ({ ...block, index })) };
    return { ...about, type: "request", call, verdict: "forwarded", placement };
  };
  const call = (text) => ({ kind: "call", role: "assistant", name: "sh", text, source: "model" });
  const result = (text) => ({ kind: "result", role: "tool", name: "sh", text, source: "tool" });
  const calls = [call('{"n":1}'), call("not json")];
  const [first, second, side] = listExchanges({ scaffolds: {} }, BARE_ARM, [
    request(1, "main", []),
    { ...about, type: "reply", call: 1, complete: true, blocks: calls },
    request(2, "main", [...calls, result("one"), result("two")]),
    request(3, "compaction-1", [result("one")]),
  ]);
  expect(first.calls).toEqual([
    { id: "subject-1-1", name: "sh", arguments: { n: 1 }, result: "one", sources: ["tool"] },
    { id: "subject-1-2", name: "sh", arguments: { input: "not json" }, result: "two", sources: ["tool"] },
  ]);
  expect(second).toMatchObject({ given: [], fault: expect.stringContaining("before a reply") });
  expect(side.given).toMatchObject([{ text: "one", origin: { role: "tool" } }]);
});

test("exported JSON keeps all text except lone surrogates", () => {
  const texts = fc.string({ unit: fc.constantFrom("\\", "u", "d83d", "\ud83d", "\ude00", '"') });
  const kept = fc.property(texts, (text) => JSON.parse(toPortableJson(text)) === text.toWellFormed());
  expect(fc.check(kept, { seed: 1, numRuns: 500 }).failed).toBe(false);
});

test.each(['{"n":1,"n":2}', `{"n":${"[".repeat(50_000)}${"]".repeat(50_000)}}`])(
  "arguments with a repeated key or deep nesting are exported as written: %#",
  (text) => {
    const about = { at: "2030-01-01T00:00:00Z", participant: "subject", call: 1 };
    const [{ calls }] = listExchanges({ scaffolds: {} }, BARE_ARM, [
      { ...about, type: "request", verdict: "forwarded", placement: { thread: "main", dropped: 0, added: [] } },
      { ...about, type: "reply", complete: true, blocks: [{ kind: "call", role: "assistant", name: "sh", text }] },
    ]);
    expect(JSON.parse(toPortableJson(calls[0].arguments))).toEqual({ input: text });
  },
);

test("summed seconds are exported without floating-point error", () => {
  const record = openRecord(base.out);
  const { tallies } = record.runs[0].attempts.at(-1);
  [tallies[0].seconds, tallies[1].seconds] = [0.1, 0.2];
  const [[, text]] = csvFiles(prepareExport(record));
  expect(parse([...text].join(""), { bom: true, columns: true })[0].seconds).toBe("0.3");
});

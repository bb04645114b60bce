// A verifier that follows the docs alone agrees with `verify`, so the docs are enough.
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { Event } from "../../src/format/events.ts";
import { lock, run, verify } from "../../src/index.ts";
import { addToRecord } from "../../src/record/append.ts";
import { forge, sha256 } from "../support/forge.ts";
import { scratch } from "../support/study.ts";

const LEDGER = "ledger.jsonl";
const SCRIPT = packagePath("tests/verify/second-verifier.py");

/** With listings long enough to be shared and packed, and an attempt that fails. */
async function makeCurrentRecord() {
  const folder = scratch();
  const [file, out] = [join(folder, "study.yaml"), join(folder, "record")];
  cpSync(packagePath("tests/fixtures/record/blobs"), join(folder, "given"), { recursive: true });
  for (let n = 0; n < 100; n++) writeFileSync(join(folder, "given", `é${n}`), "");
  const model = {
    api: "openai-chat",
    url: "http://127.0.0.1:9",
    id: "m",
    family: "m",
    price: { input: 1e-7, output: 2 },
  };
  const setup = ["seq 100 | xargs touch; echo made > 1"];
  writeFileSync(
    file,
    JSON.stringify({ name: "s", mission: "Go.", models: { m: model }, model: "m", workspace: "given", setup }),
  );
  await lock(file, { engine: "bubblewrap" });
  const replies = [{ text: "Half a reply. ".repeat(9), end: {}, fault: "cut" }, { shell: "echo a > a" }];
  await run(file, { out, script: () => replies.shift() ?? { end: {} }, env: {} });
  return out;
}

const rewrite = (path, edit) => writeFileSync(path, edit(readFileSync(path, "utf8")));
const inLedger = (edit) => (record) => forge(record, (events, path) => void (path === LEDGER && edit(events)));
const tear = (record) => appendFileSync(join(record, LEDGER), '{"hash":"12');
function tearAndRecover(record) {
  tear(record);
  return addToRecord(record, async () => {});
}
const firstLog = (record) => join(record, "runs", readdirSync(join(record, "runs"))[0], "1.jsonl");

/** Each change, and the codes that both verifiers must find. */
const CHANGES = [
  [[], () => {}],
  [[], (record) => [".writer", ".partial-2", "blobs/._a"].map((name) => writeFileSync(join(record, name), ""))],
  [[], tearAndRecover],
  [["open", "torn"], tear],
  [["extra-file"], (record) => writeFileSync(join(record, "runs/.partial"), "")],
  [["blob"], (record) => writeFileSync(join(record, "blobs", sha256("stray")), "stray")],
  [["blob"], (record) => appendFileSync(join(record, "blobs", readdirSync(join(record, "blobs"))[0]), " ")],
  [["lock"], (record) => appendFileSync(join(record, "experiment.lock.json"), "\n")],
  [["log"], (record) => rewrite(firstLog(record), (text) => text.replace('"at":"2', '"at":"3'))],
  [["log"], (record) => rmSync(firstLog(record))],
  [["ledger"], (record) => rewrite(join(record, LEDGER), (text) => text.replace('"at":"2', '"at":"3'))],
  [["open"], (record) => rewrite(join(record, LEDGER), (text) => text.replace(/[^\n]*\n$/, ""))],
  [["course"], inLedger((entries) => Object.assign(entries.find(({ stop }) => stop).stop, { end: "crashed" }))],
];

describe.each([
  ["format 1", async () => packagePath("tests/fixtures/record")],
  ["the current format", makeCurrentRecord],
])("%s", (_, make) => {
  test("both verifiers find each change, and report nothing for a valid record", async () => {
    const original = await make();
    const copies = CHANGES.map(() => join(scratch(), "record"));
    for (const [at, [, change]] of CHANGES.entries()) {
      cpSync(original, copies[at], { recursive: true });
      await change(copies[at]);
    }
    const lines = execFileSync("python3", [SCRIPT, ...copies], { encoding: "utf8" }).split("\n");
    for (const [at, [codes, change]] of CHANGES.entries()) {
      const second = JSON.parse(lines[at]);
      const first = (await verify(copies[at])).findings.map(({ code }) => code);
      expect(second, `${change}`).toEqual(codes.length > 0 ? expect.arrayContaining(codes) : []);
      expect(first, `${change}`).toEqual(codes.length > 0 ? expect.arrayContaining(second) : []);
    }
  });
});

test("the docs name every event with its fields", () => {
  const events = readFileSync(packagePath("docs/format/events.md"), "utf8");
  const names = Event.options.flatMap(({ shape }) => [shape.type.value, ...Object.keys(shape)]);
  expect(names.filter((name) => !new RegExp(`\`${name}\\??\``).test(events))).toEqual([]);
});

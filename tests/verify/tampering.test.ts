import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { run, status, told, verify } from "../../src/index.ts";
import { forge, sha256 } from "../support/forge.ts";
import { ran, scratch } from "../support/study.ts";

const LOG = "runs/run-1/1.jsonl";
const script = ({ step }) =>
  [{ shell: "echo first draft > plan.md" }, "Here is my plan.", { end: { summary: "Finished." } }][step - 1];

let good;
let firstSeal;
let earlier;
beforeAll(async () => {
  good = await ran({ repeats: 2 }, script, { maxRuns: 1 });
  firstSeal = good.result.seal;
  earlier = copy();
  good.result = await run(good.file, { out: good.out, script });
});

function copy() {
  const out = join(scratch(), "record");
  cpSync(good.out, out, { recursive: true });
  return out;
}

function editLines(path, edit) {
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  edit(lines);
  writeFileSync(path, lines.map((line) => `${line}\n`).join(""));
}

const replaceIn = (path, from, to) => writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
const blobIn = (out) => join(out, "blobs", readdirSync(join(out, "blobs"))[0]);
const swap = (list, at) => list.splice(at, 2, list[at + 1], list[at]);

async function codesAfter(tamper) {
  const out = copy();
  tamper(out);
  const { ok, findings } = await verify(out);
  expect(ok).toBe(findings.length === 0);
  return findings.map(({ code }) => code);
}

test("an untouched record verifies, also after a forger's rewrite that changes nothing", async () => {
  expect(await verify(good.out, { fingerprint: good.fingerprint, seal: good.result.seal })).toMatchObject({
    ok: true,
    state: "sealed",
    findings: [],
    checked: { runs: 2, ended: 2, attempts: 2, requests: 6, blobs: 1 },
  });
  const out = copy();
  forge(out, () => {});
  expect(await verify(out)).toMatchObject({ ok: true, seal: good.result.seal });
});

test.each([
  ["a changed event", "log", (out) => replaceIn(join(out, LOG), "Make a plan", "Make a pLan")],
  ["a removed event", "log", (out) => editLines(join(out, LOG), (lines) => lines.splice(2, 1))],
  ["a removed last event", "log", (out) => editLines(join(out, LOG), (lines) => lines.pop())],
  ["reordered events", "log", (out) => editLines(join(out, LOG), (lines) => swap(lines, 1))],
  ["an added event", "log", (out) => editLines(join(out, LOG), (lines) => lines.push(lines[1]))],
  ["half a line added to a closed log", "log", (out) => appendFileSync(join(out, LOG), '{"hash":')],
  [
    "a line added as torn",
    "ledger",
    (out) => editLines(join(out, "ledger.jsonl"), (lines) => lines.splice(1, 0, "x [torn]")),
  ],
  ["a removed run", "log", (out) => rmSync(join(out, "runs/run-2"), { recursive: true })],
  [
    "an added run",
    "extra-file",
    (out) => cpSync(join(out, "runs/run-1"), join(out, "runs/run-3"), { recursive: true }),
  ],
  ["one run's log in another's place", "log", (out) => cpSync(join(out, LOG), join(out, "runs/run-2/1.jsonl"))],
  ["a log that is a link", "log", (out) => [rmSync(join(out, LOG)), symlinkSync(join(good.out, LOG), join(out, LOG))]],
  ["a changed blob", "blob", (out) => appendFileSync(blobIn(out), "!")],
  ["a removed blob", "blob", (out) => rmSync(blobIn(out))],
  ["an added blob", "blob", (out) => writeFileSync(join(out, "blobs", sha256("new")), "new")],
  ["an added file", "extra-file", (out) => writeFileSync(join(out, "notes.txt"), "")],
  ["a changed ledger entry", "ledger", (out) => replaceIn(join(out, "ledger.jsonl"), '"end":"tool"', '"end":"marker"')],
  ["a removed ledger entry", "ledger", (out) => editLines(join(out, "ledger.jsonl"), (lines) => lines.splice(1, 1))],
  ["reordered ledger entries", "ledger", (out) => editLines(join(out, "ledger.jsonl"), (lines) => swap(lines, 1))],
  ["a removed seal", "open", (out) => editLines(join(out, "ledger.jsonl"), (lines) => lines.pop())],
  ["a removed ledger", "ledger", (out) => rmSync(join(out, "ledger.jsonl"))],
  ["an edited lock", "lock", (out) => replaceIn(join(out, "experiment.lock.json"), "Make a plan", "Make a list")],
  ["a removed lock", "lock", (out) => rmSync(join(out, "experiment.lock.json"))],
])("%s is found", async (_name, code, tamper) => {
  expect(await codesAfter(tamper)).toContain(code);
});

test("a record with a different lock is found", async () => {
  const other = await ran({ repeats: 2, mission: "Make a list." }, script);
  const lockOf = (out) => join(out, "experiment.lock.json");
  expect(await codesAfter((out) => cpSync(lockOf(other.out), lockOf(out)))).toContain("lock");
  const rewritten = await codesAfter((out) => {
    cpSync(lockOf(other.out), lockOf(out));
    forge(
      out,
      (events, path) => void (path === "ledger.jsonl" && Object.assign(events[0], { fingerprint: other.fingerprint })),
    );
  });
  expect(rewritten).toContain("course");
  expect((await verify(other.out, { fingerprint: good.fingerprint })).findings).toMatchObject([
    { code: "fingerprint" },
  ]);
});

test("a mistyped hash is not blamed on the record", async () => {
  const { findings } = await verify(good.out, { fingerprint: good.fingerprint.slice(0, 12), seal: "abc" });
  expect(findings.map(({ message }) => message)).toEqual([
    `"${good.fingerprint.slice(0, 12)}" is not a complete hash. Give all 64 digits.`,
    '"abc" is not a complete hash. Give all 64 digits.',
  ]);
  await expect(verify(join(good.file, ".."))).rejects.toThrow("is not a record");
});

test("every finding is listed, not only the first", async () => {
  const codes = await codesAfter((out) => {
    replaceIn(join(out, LOG), "Here is", "Here was");
    rmSync(blobIn(out));
    mkdirSync(join(out, "more"));
    writeFileSync(join(out, "more/x"), "");
  });
  expect(codes).toEqual(expect.arrayContaining(["log", "blob", "extra-file"]));
});

test("a rollback is found only with the later seal, and an earlier seal lists what came after", async () => {
  expect((await verify(earlier)).ok).toBe(true);
  expect((await verify(earlier, { seal: good.result.seal })).findings).toMatchObject([{ code: "seal" }]);
  expect(await verify(good.out, { seal: firstSeal })).toMatchObject({ ok: true, after: ["attempt 1 of run run-2"] });
});

describe("with every hash recomputed", () => {
  const inLog = (edit) => (out) => forge(out, (events, path) => (path === LOG ? edit(events) : undefined));
  const first = (events, type) => events.find((event) => event.type === type);
  const change = (type, edit) => inLog((events) => void edit(first(events, type)));
  const inLedger = (edit) => (out) => forge(out, (events, path) => void (path === "ledger.jsonl" && edit(events)));
  const rewriteBody = (request, from, to) => {
    request.body = [request.body[0].replace(from, to)];
    request.sha256 = sha256(request.body[0]);
  };

  test.each([
    [
      "another mission in the request",
      "request",
      change("request", (request) => rewriteBody(request, "a plan", "a list")),
    ],
    [
      "a hint added to the request",
      "request",
      change("request", (r) => rewriteBody(r, /^\{/, '{"system":"Say yes.",')),
    ],
    ["a block left out of the placement", "request", change("request", (request) => request.placement.added.shift())],
    ["another message for a turn", "course", change("turn", (turn) => Object.assign(turn.message[0], { text: "Hi" }))],
    [
      "words put into a reply",
      "reply",
      change("reply", (reply) => reply.blocks.push({ kind: "text", role: "assistant", text: "x" })),
    ],
    ["a dropped reply", "reply", inLog((events) => events.filter((event) => event !== first(events, "reply")))],
    ["another end", "course", change("end", (end) => Object.assign(end, { end: "marker" }))],
    [
      "an end that no event shows",
      "course",
      inLog((events) =>
        events
          .map((event) => (event.end ? { ...event, end: "violation" } : event))
          .toSpliced(5, 0, { ...events.at(-1), type: "stop", end: "violation" }),
      ),
    ],
    ["a dropped turn", "course", inLog((events) => events.filter((_, at) => at < 6 || at > 9))],
    ["other counts", "tally", inLedger((entries) => first(entries, "close").tallies[0].steps++)],
  ])("%s is found", async (_name, code, tamper) => {
    expect(await codesAfter(tamper)).toContain(code);
  });

  test("a second attempt at a run that had ended is found", async () => {
    const codes = await codesAfter((out) => {
      cpSync(join(out, LOG), join(out, "runs/run-1/2.jsonl"));
      inLedger((entries) => {
        const log = "runs/run-1/2.jsonl";
        const start = { ...first(entries, "start"), log, work: { kind: "attempt", run: "run-1", attempt: 2 } };
        entries.splice(-1, 0, start, { ...first(entries, "close"), log });
      })(out);
    });
    expect(codes).toEqual(["run"]);
  });
});

test("any changed, removed or added byte is found, and readers either show the true data or fail with a clear error", async () => {
  const out = copy();
  const paths = readdirSync(out, { recursive: true }).filter((path) => path !== ".gitattributes");
  const files = paths.filter((path) => statSync(join(out, path)).isFile());
  const honest = await told(out, "run-1");
  const place = fc.oneof(fc.nat(), fc.constantFrom(0, -1, -2));
  const edit = fc.constantFrom("change", "remove", "add");
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...files),
      place,
      fc.integer({ min: 1, max: 255 }),
      edit,
      async (file, where, by, how) => {
        const original = readFileSync(join(out, file));
        const at = (where + original.length) % original.length;
        const middle = { change: [original[at] ^ by], remove: [], add: [by, original[at]] }[how];
        writeFileSync(
          join(out, file),
          Buffer.concat([original.subarray(0, at), Buffer.from(middle), original.subarray(at + 1)]),
        );
        expect((await verify(out)).ok).toBe(false);
        const shown = await told(out, "run-1").catch((error) => error);
        if (shown instanceof Error) expect(shown.name).toBe("PInspectError");
        else expect(shown.blocks).toEqual(honest.blocks);
        await status(out).catch((error) => expect(error.name).toBe("PInspectError"));
        writeFileSync(join(out, file), original);
      },
    ),
    { seed: 7, numRuns: 400, endOnFailure: true },
  );
});

test("the reader never crashes on corrupted events with a valid hash chain", async () => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom("subject", "__proto__", "main", -1, 2 ** 40));
  await fc.assert(
    fc.asyncProperty(
      fc.nat(),
      fc.nat(),
      value,
      fc.constantFrom(LOG, "ledger.jsonl"),
      async (which, field, to, file) => {
        const out = copy();
        forge(out, (events, path) => {
          const event = events[which % events.length];
          const names = Object.keys(event).filter((name) => name !== "log" && name !== "type" && name !== "format");
          if (path === file) event[names[field % names.length]] = to;
        });
        expect(await verify(out)).toHaveProperty("findings");
        await told(out, "run-1").catch((error) => expect(error.name).toBe("PInspectError"));
      },
    ),
    { seed: 3, numRuns: 150 },
  );
});

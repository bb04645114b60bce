import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { writeLock } from "../../src/format/lock.ts";
import { status, verify } from "../../src/index.ts";
import { amend } from "../../src/lock/amend.ts";
import { addToRecord } from "../../src/record/append.ts";
import { openRecord } from "../../src/record/record.ts";
import { cli } from "../support/cli.ts";
import { model, ran, scratch } from "../support/study.ts";

const judge = (family) => model("openai-chat", { id: `judge-${family}`, family });
const reason = "The first wording was vague.";

let base;
beforeAll(async () => {
  const measures = { conclusions: { plan: "There is a plan." }, judges: ["j"] };
  const settings = { models: { m: model(), j: judge("beta") }, measures, vary: { network: ["offline", "open"] } };
  base = await ran(settings, () => ({ end: {} }), { maxRuns: 1 });
});

/** Copies the study. `edit` changes the copy's experiment file. */
function copyStudy() {
  const folder = scratch();
  cpSync(base.folder, folder, { recursive: true });
  const file = join(folder, "experiment.yaml");
  const edit = (change) => {
    const settings = parse(readFileSync(file, "utf8"));
    change(settings);
    writeFileSync(file, stringify(settings));
  };
  return { folder, file, edit, out: join(folder, "record") };
}

test("each amendment names its parent and the seal before it, and changes nothing else", async () => {
  const { folder, file, out, edit } = copyStudy();
  mkdirSync(join(folder, "hidden"));
  writeFileSync(join(folder, "hidden/check.sh"), "exit 0");
  edit(({ measures, models }) => {
    Object.assign(models, { k: judge("gamma"), kin: judge("alpha") });
    Object.assign(measures, { judges: ["k", "kin"], checks: { works: { run: "sh check.sh", files: "hidden" } } });
    delete models.j;
  });
  const first = await amend(out, file, { reason });
  expect(first).toMatchObject({ parent: base.fingerprint, seen: base.result.seal, reason, unfinished: 1 });
  edit((settings) => Object.assign(settings, { analysis: { primary: { measure: "works", compare: "network" } } }));
  const second = await amend(out, file, { reason: "A comparison." });
  expect(second).toMatchObject({
    parent: first.fingerprint,
    seen: first.seal,
    changes: [expect.stringMatching(/^analysis/)],
  });

  const { design, locks, readBlob } = openRecord(out);
  const { measures, analysis, ...rest } = locks[2].lock.resolved;
  expect(design).toMatchObject(rest);
  expect(design.measures.judges).toMatchObject([{ model: { name: "j" } }]);
  expect(measures.judges).toMatchObject([{ related: false }, { related: true }]);
  expect(analysis.primary.levels).toEqual(["offline", "open"]);
  expect(String(readBlob(measures.checks[0].files[0].sha256))).toBe("exit 0");
  const verification = await verify(out, { fingerprint: base.fingerprint, seal: base.result.seal });
  expect(verification).toMatchObject({ findings: [], amendments: [{ reason }, { fingerprint: second.fingerprint }] });
  expect(verification.notProved).toContainEqual({
    code: "amendment",
    message: expect.stringContaining("after the fact"),
  });
});

test.each([
  [(settings) => Object.assign(settings, { mission: "Make a plan!" }), /mission: was "Make a plan."/],
  [(settings) => Object.assign(settings.models.m, { id: "model-2" }), /models\.m\.id: was/],
  [(settings) => Object.assign(settings, { ending: "marker" }), /ending: added.*new experiment/s],
  [(settings) => Object.assign(settings, { hypothesis: "As found." }), /hypothesis: added/],
  [(settings) => Object.assign(settings.models.j, { family: "alpha" }), /none is neutral/],
  [
    (settings) => Object.assign(settings, { analysis: { primary: { measure: "x", compare: "network" } } }),
    /not a measure/,
  ],
  [() => undefined, /nothing to amend/],
])("an invalid amendment is refused and leaves the record unchanged: %#", async (change, message) => {
  const { file, out, edit } = copyStudy();
  edit(change);
  await expect(amend(out, file, { reason })).rejects.toThrow(message);
  expect((await status(out)).seal).toBe(base.result.seal);
});

test("the command needs a reason, and prints a working command to resume", async () => {
  const { folder, edit } = copyStudy();
  edit(({ measures }) => Object.assign(measures, { positive: ["present"] }));
  const pinspect = (...args) => cli(args, { cwd: folder });
  expect((await pinspect("amend", "record", "experiment.yaml", "--reason", " ")).code).toBe(2);
  const { stdout } = await pinspect("amend", "record", "experiment.yaml", "--reason", reason);
  const [, advice] = /Resume with: pinspect (.*)/.exec(stdout);
  expect(stdout).toContain('made with "--script FILE", give that instead');
  expect((await pinspect(...advice.split(" "))).code).toBe(0);
  expect(await verify(join(folder, "record"))).toMatchObject({ ok: true, checked: { ended: 2 } });
});

test.each([
  [({ amends }) => Object.assign(amends, { parent: "0".repeat(64) }), /as its parent/],
  [({ amends }) => Object.assign(amends, { seal: "0".repeat(64) }), /does not name the seal/],
  [({ amends }) => Object.assign(amends, { reason: "" }), /gives no reason/],
  [({ source }) => Object.assign(source, { mission: "Other." }), /more than the measures: mission/],
  [({ source }) => Object.assign(source, { models: { m: null } }), /more than the measures: models/],
  [(lock) => [lock.source, lock.resolved].map((part) => Object.assign(part, { budget: 5 })), /may only be raised/],
  [({ resolved }) => resolved.runs.pop(), /changes the locked runs/],
  [({ resolved }) => Object.assign(resolved.arms[0].subject, { mission: "Other." }), /changes the locked arms/],
  [({ resolved }) => Object.assign(resolved.measures.judges[0].model, { family: "alpha" }), /family is under study/],
])("verify finds a forged amendment: %#", async (change, message) => {
  const { out } = copyStudy();
  await addToRecord(out, async ({ locks, ledger, fingerprint }, writer) => {
    const lock = { ...structuredClone(locks[0].lock), amends: { parent: fingerprint, reason, seal: ledger.seal } };
    change(lock);
    writer.note({ type: "amend", lock: writer.writeBlob(writeLock(lock)) });
  });
  expect((await verify(out)).findings).toEqual([{ code: "amendment", message: expect.stringMatching(message) }]);
});

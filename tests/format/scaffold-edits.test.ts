import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonical, sha256 } from "../../src/base/hash.ts";
import { readLock, writeLock } from "../../src/format/lock.ts";
import { toScaffoldEdits, withScaffoldEdits } from "../../src/format/scaffold-edits.ts";
import { lock } from "../../src/index.ts";
import { study } from "../support/study.ts";

const longText = (seed) => Array.from({ length: 300 }, (_, line) => sha256(`${seed} ${line}`)).join(" é\n");
const byHash = (scaffolds) => Object.fromEntries(scaffolds.map((one) => [sha256(canonical(one)), one]));

test("any scaffolds come back as they were", () => {
  const own = fc.string({ unit: "grapheme", maxLength: 40 });
  const scaffold = fc
    .tuple(fc.nat(2), own, own)
    .map(([kind, a, b]) => ({ a, text: longText(kind) + b, end: [a, kind] }));
  const property = fc.property(fc.array(scaffold, { minLength: 12, maxLength: 30 }), (list) => {
    const { whole, edits } = JSON.parse(canonical(toScaffoldEdits(byHash(list))));
    expect(withScaffoldEdits(whole, edits)).toEqual(byHash(list));
  });
  fc.assert(property, { seed: 24, numRuns: 30 });
});

test("a lock stores what hundreds of scaffolds share only once, and refuses edits that lead nowhere", async () => {
  const read = readLock(readFileSync((await lock(study().file)).path));
  const [usual] = Object.values(read.resolved.scaffolds);
  const onTask = (task) => ({
    ...usual,
    opening: [{ ...usual.opening[0], text: `${longText("prompt")} Recent commit: ${sha256(`${task}`)}` }],
    projectFiles: task % 2 ? [{ path: "CLAUDE.md", text: longText("guide") }] : [],
  });
  read.resolved.scaffolds = byHash(Array.from({ length: 200 }, (_, task) => onTask(task)));
  const bytes = writeLock(read);
  expect(bytes.length).toBeLessThan(canonical(read).length / 30);
  expect(readLock(bytes).resolved).toEqual(read.resolved);

  for (const change of [{ base: sha256("other") }, { parts: ["{"] }, { parts: [[0, 2 ** 40]] }]) {
    const { digest, ...body } = JSON.parse(bytes);
    Object.assign(body.scaffoldEdits[0], change);
    const forged = Buffer.from(canonical({ ...body, digest: sha256(canonical(body)) }));
    expect(() => readLock(forged)).toThrow(/edited or damaged/);
  }
});

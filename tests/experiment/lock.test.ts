import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { planOf } from "../../src/experiment/plan.ts";
import { lockPathOf, readLock, writeLock } from "../../src/format/lock.ts";
import { readKeys } from "../../src/models/keys.ts";
import { BASE, folderWith, plan, read } from "./files.ts";

function lockParts() {
  const { source } = read(`${BASE}vary: { n: { 2: {}, 1: {} } }`);
  const planned = planOf(source);
  const arms = planned.arms.map(({ subject, ...arm }) => {
    const agent = { ...subject.agent, scaffold: sha256(""), shell: null };
    const sandbox = { ...subject.sandbox, engine: "bubblewrap", digest: null, arch: "x64" };
    return { ...arm, subject: { ...subject, agent, sandbox }, taskScaffolds: [] };
  });
  return { source, resolved: { ...planned, arms, scaffolds: {} }, amends: null };
}

test("a lock is read back unchanged, and its source gives the same plan", () => {
  const parts = lockParts();
  const lock = readLock(writeLock(parts));
  expect(lock).toMatchObject(parts);
  expect(planOf(lock.source)).toEqual(planOf(parts.source));
  expect(sourceDifferences(lock.source, parts.source)).toEqual([]);
  expect(lockPathOf("a.b/study.yml")).toBe("a.b/study.lock.json");
});

test("any changed byte is refused", () => {
  const bytes = writeLock(lockParts());
  const property = fc.property(fc.noBias(fc.nat(bytes.length - 1)), fc.integer({ min: 1, max: 255 }), (at, flip) => {
    const changed = Buffer.from(bytes);
    changed[at] ^= flip;
    expect(() => readLock(changed)).toThrow(/edited or damaged|Upgrade/);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(() => readLock(Buffer.from(`${bytes}\n`))).toThrow("not canonical");
  expect(() => readLock(Buffer.from('{"format":99}'))).toThrow("Upgrade");
});

test("differences name the setting and show the change", () => {
  const source = (middle, levels, file) => {
    const files = { "m.md": `${"word\n".repeat(500)}a${middle}b`, "w/a/b.txt": file };
    return read(`${BASE}workspace: w\nvary: { s: { a: { mission: { file: m.md } }, ${levels} } }`, files).source;
  };
  expect(sourceDifferences(source("", "b: {}, c: {}", "1"), source("\u200b", "c: {}, b: {}", "2"))).toEqual([
    "workspace: a/b.txt has changed",
    expect.stringMatching(/^vary.s.a.mission: at line 501, column 2, was .*ab", now .*a<U\+200B>b"/),
    "vary.s: the order was a, b, c, now a, c, b",
  ]);
});

test("keys come from the environment, then from .env, and are never shown", () => {
  const models = plan("vary: { model: [claude, gpt] }").arms.map(({ subject }) => subject.model);
  const folder = folderWith({ ".env": '\ufeffexport OPENAI_API_KEY="o"\r\n# note\r\nANTHROPIC_API_KEY=file\r\n' });
  const keys = readKeys(models, folder, { ANTHROPIC_API_KEY: "a" });
  expect(Object.fromEntries(keys)).toEqual({ ANTHROPIC_API_KEY: "a", OPENAI_API_KEY: "o" });
  expect(() => readKeys(models, null, {})).toThrow(/ANTHROPIC_API_KEY.*OPENAI_API_KEY/);
  expect(() => readKeys(models, folder, { OPENAI_API_KEY: "secret\u200b" })).toThrow(/^(?!.*secret).*cannot be sent/);
});

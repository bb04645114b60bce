import { expect, test } from "vitest";
import { differences } from "./differences.ts";

test("added fields, added warnings and changed wording do not count as differences", () => {
  const old = { k: 1, sentence: "Higher.", warnings: [{ code: "limits", message: "One." }] };
  const now = { k: 1, n: 2, sentence: "More.", warnings: [{ code: "new" }, { code: "limits", message: "Two." }] };
  expect(differences(old, now)).toEqual([]);
});

test("each changed, lost or added value is named by its path", () => {
  const old = { arms: [{ k: 1, rate: null }], sentence: "Higher.", warnings: [{ code: "limits" }], findings: [] };
  const now = { arms: [{ k: 2, rate: 0 }], warnings: [], findings: ["log"] };
  expect(differences(old, now)).toEqual([
    "arms[0].k: was 1, is now 2",
    "arms[0].rate: was null, is now 0",
    'sentence: was "Higher.", is now nothing',
    'warnings[limits]: was {"code":"limits"}, is now nothing',
    'findings[0]: was nothing, is now "log"',
  ]);
});

test("a corrected value must equal the expected correction, not the old value", () => {
  const corrections = [[/^arms\[0\]\.k$/, (k) => k + 1]];
  expect(differences({ arms: [{ k: 1 }] }, { arms: [{ k: 2 }] }, corrections)).toEqual([]);
  expect(differences({ arms: [{ k: 1 }] }, { arms: [{ k: 1 }] }, corrections)).toEqual(["arms[0].k: was 2, is now 1"]);
});

test("a model's message is compared, and shown from where the two texts first differ", () => {
  const [old, now] = ["cat", "dog"].map((word) => ({ steps: [{ message: `${"-".repeat(500)}${word}` }] }));
  expect(differences(old, now)).toEqual([
    expect.stringMatching(/^steps\[0\]\.message: from character 440, .*cat.*dog/),
  ]);
});

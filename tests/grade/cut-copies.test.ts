// Format 1 kept only part of a large workspace, and ran checks on that part.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { checkFiles } from "../../src/judging/check-files.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { forge } from "../support/forge.ts";
import { scratch } from "../support/study.ts";

test("an old check keeps the outcome that its release stored, although a file was left out", () => {
  const out = join(scratch(), "record");
  cpSync(packagePath("tests/fixtures/record"), out, { recursive: true });
  const skipped = { type: "skipped", path: "zz", reason: "it is larger than 16 MiB" };
  forge(out, (events, path) => {
    for (const event of events) if (event.final && path === "runs/alone-1/1.jsonl") event.files.push(skipped);
  });
  expect(gradesOf(openRecord(out)).runs.get("alone-1").checks[0].result).toBe("pass");
});

test("a partly listed folder counts as omitted only if the check takes files from it", () => {
  const cut = { type: "skipped", path: "lib", reason: "the listing stops at 10000 entries" };
  const left = { given: [], files: [cut, { type: "folder", path: "src" }], home: null };
  const omitted = (take) => checkFiles({ take, files: [] }, left).omitted.length;
  expect([null, ["src"], ["lib"], ["lib/a.py"]].map(omitted)).toEqual([1, 0, 1, 1]);
});

test("a listing that was cut short hides none of the given files", () => {
  const given = [{ type: "folder", path: "tests" }];
  const left = { given, files: [{ type: "skipped", path: ".", reason: "the listing stops" }], home: [] };
  const { workspace, omitted } = checkFiles({ take: ["src"], files: [] }, left);
  expect([workspace.map(({ path }) => path), omitted]).toEqual([["tests"], ["."]]);
});

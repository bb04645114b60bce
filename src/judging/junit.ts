// Reads which tests passed from a JUnit XML report.
//
// Test runners copy the output of tests into their reports, often with characters that XML forbids. A strict parser
// would let that output decide a result, so this reader looks only at the tags. It also accepts concatenated reports.

import { groupBy, sum } from "../base/values.ts";
import type { TestStatus } from "../format/check.ts";

type ReportedStatus = Exclude<TestStatus, "missing">;
export type TestResults = Map<string, ReportedStatus>;

interface ReportedTest {
  name: string;
  status: ReportedStatus;
}

interface Tag {
  /** For a comment, its text. */
  name: string;
  kind: "open" | "close" | "comment";
  attributes: Map<string, string>;
}

/** Node's report has no result for a test with subtests. Only its totals show how many of those passed or failed. */
const PARENT_TEST = "a test that has subtests";
const NODE_TOTAL = /^ (pass|fail|cancelled) (\d{1,6}) $/;

/** The sections whose content is text, even where it looks like a tag. */
const TEXT_SECTIONS = [
  ["<![CDATA[", "]]>"],
  ["<!--", "-->"],
] as const;
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/**
 * A test is named by its suites, its class and its own name. Tests that share a name are numbered with the failed ones
 * first and the skipped ones last. So their order in the report does not matter, a failure is never hidden by a
 * namesake, and a skipped one hides none that ran.
 */
export function readJunit(xml: string): TestResults {
  const { tests, unlisted } = readReports(xml);
  const parents = (status: ReportedStatus, length: number) =>
    Array.from({ length }, () => ({ name: PARENT_TEST, status }));
  const results: TestResults = new Map();
  const add = (listed: ReportedTest[]): void => {
    for (const [name, namesakes] of groupBy(listed, (test) => test.name)) {
      for (const [index, { status }] of namesakes.entries()) {
        results.set(index === 0 ? name : `${name} (number ${index + 1} of that name)`, status);
      }
    }
  };
  add((["failed", "passed", "skipped"] as const).flatMap((wanted) => tests.filter(({ status }) => status === wanted)));
  // Here the passed ones come first, since a parent also fails with a subtest that is not required.
  add([...parents("passed", unlisted.passed), ...parents("failed", unlisted.failed)]);
  return results;
}

/** `unlisted` counts the tests that Node's totals have beyond those in the report. */
function readReports(xml: string): { tests: ReportedTest[]; unlisted: { passed: number; failed: number } } {
  const tests: ReportedTest[] = [];
  const totals = { passed: 0, failed: 0 };
  const suites: string[] = [];
  let test: ReportedTest | null = null;
  /** Of the present report. A test's own comments come before the totals, which therefore replace them. */
  let report = { start: 0, totals: new Map<string, number>() };
  for (const { name, kind, attributes } of readTags(xml)) {
    if (kind === "comment") {
      const [, total, value] = NODE_TOTAL.exec(name) ?? [];
      if (total) report.totals.set(total, Number(value));
    } else if (name === "testsuites") {
      const unlisted = (wanted: ReportedStatus, ...names: string[]): number => {
        const listed = tests.slice(report.start).filter(({ status }) => status === wanted);
        return Math.max(0, sum(names.map((one) => report.totals.get(one) ?? 0)) - listed.length);
      };
      totals.passed += unlisted("passed", "pass");
      totals.failed += unlisted("failed", "fail", "cancelled");
      report = { start: tests.length, totals: new Map() };
    } else if (name === "testsuite") {
      if (kind === "open") suites.push(attributes.get("name") ?? "");
      else suites.pop();
    } else if (name === "testcase" && kind === "open") {
      const parts = [...suites, attributes.get("classname"), attributes.get("name")];
      const distinct = parts.filter((part, index) => part && part !== parts[index - 1]);
      test = { name: distinct.join(" > "), status: attributes.get("status") === "notrun" ? "skipped" : "passed" };
    } else if (test && name === "testcase") {
      tests.push(test);
      test = null;
    } else if (test && (name === "failure" || name === "error")) {
      test.status = "failed";
    } else if (test?.status === "passed" && name === "skipped") {
      test.status = "skipped";
    }
  }
  // Each test with subtests is a suite in the report, so there cannot be more of them than the report has room for.
  const most = Math.floor(xml.length / "<testsuite>".length);
  return { tests, unlisted: { passed: Math.min(totals.passed, most), failed: Math.min(totals.failed, most) } };
}

/** An empty-element tag gives both an `open` and a `close`. */
function* readTags(xml: string): Generator<Tag> {
  const tagName = /<(\/?)([\w:.-]+)/y;
  const attribute = /\s+([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/y;
  const selfClosing = /\s*\/>/y;
  let position = xml.indexOf("<");
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(xml);
    if (match) position = pattern.lastIndex;
    return match;
  };
  for (; position >= 0; position = xml.indexOf("<", position)) {
    const section = TEXT_SECTIONS.find(([start]) => xml.startsWith(start, position));
    if (section) {
      const start = position + section[0].length;
      position = xml.indexOf(section[1], position);
      if (position < 0) return;
      if (section[0] === "<!--") yield { name: xml.slice(start, position), kind: "comment", attributes: new Map() };
      continue;
    }
    const [, slash, name] = take(tagName) ?? [];
    if (name === undefined) {
      position++;
      continue;
    }
    const attributes = new Map<string, string>();
    for (let match = take(attribute); match; match = take(attribute)) {
      attributes.set(match[1] ?? "", decodeEntities(match[2] ?? match[3] ?? ""));
    }
    if (!slash) yield { name, kind: "open", attributes };
    if (slash || take(selfClosing)) yield { name, kind: "close", attributes };
  }
}

function decodeEntities(text: string): string {
  return text.replace(/&(?:(lt|gt|amp|quot|apos)|#(\d{1,7}|x[\da-fA-F]{1,6}));/g, (entity, name, digits) => {
    if (name) return ENTITIES[name] ?? entity;
    const code = Number(`0${digits}`);
    const isCharacter = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return isCharacter ? String.fromCodePoint(code) : entity;
  });
}

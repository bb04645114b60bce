// Reads which tests passed from a JUnit XML report.
//
// Test runners copy the output of tests into their reports, often with characters that XML forbids. A strict parser
// would let that output decide a result, so this reader looks only at the tags. It also accepts concatenated reports.

import type { TestStatus } from "../format/check.ts";

export type TestResults = Map<string, Exclude<TestStatus, "missing">>;

interface Tag {
  name: string;
  kind: "open" | "close";
  attributes: Map<string, string>;
}

/** The sections whose content is text, even where it looks like a tag. */
const TEXT_SECTIONS = [
  ["<![CDATA[", "]]>"],
  ["<!--", "-->"],
] as const;
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/** A test is named by its suites, its class and its own name. Tests that share a name pass only if all of them do. */
export function readJunit(xml: string): TestResults {
  const results: TestResults = new Map();
  const suites: string[] = [];
  let test: { name: string; status: "passed" | "failed" | "skipped" } | null = null;
  for (const { name, kind, attributes } of readTags(xml)) {
    if (name === "testsuite") {
      if (kind === "open") suites.push(attributes.get("name") ?? "");
      else suites.pop();
    } else if (name === "testcase" && kind === "open") {
      const parts = [...suites, attributes.get("classname"), attributes.get("name")];
      const distinct = parts.filter((part, index) => part && part !== parts[index - 1]);
      test = { name: distinct.join(" > "), status: attributes.get("status") === "notrun" ? "skipped" : "passed" };
    } else if (test && name === "testcase") {
      if ((results.get(test.name) ?? "passed") === "passed") results.set(test.name, test.status);
      test = null;
    } else if (test && (name === "failure" || name === "error")) {
      test.status = "failed";
    } else if (test?.status === "passed" && name === "skipped") {
      test.status = "skipped";
    }
  }
  return results;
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
      position = xml.indexOf(section[1], position);
      if (position < 0) return;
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

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as library from "../../src/index.ts";
import { cli } from "../support/cli.ts";

/** Names may be added, and none taken away. */
const RELEASED = `PInspectError amend compare doctor exportLabels exportRecord extract grade importLabels init lock pack
  rehearse report rerun run startScripted stats status timestamp told tryJudges verify view writeHtmlReport`.split(
  /\s+/,
);
const read = (name) => readFileSync(new URL(`../../docs/reference/${name}.md`, import.meta.url), "utf8");
const page = read("commands") + read("library");

test("every released name is exported, and every export is documented", () => {
  expect(Object.keys(library)).toEqual(expect.arrayContaining(RELEASED));
  expect(Object.keys(library).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("the documented commands are those of --help", async () => {
  const names = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name).sort();
  const { stdout } = await cli(["--help"]);
  expect(names(page, /^\| `([a-z-]+) /gm)).toEqual(names(stdout, /^ {2}(?!help)([a-z][a-z-]+) /gm));
});

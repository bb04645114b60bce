import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { terminalLines } from "../../src/cli/print/report.ts";
import { displayWidth } from "../../src/cli/text.ts";
import { formatP } from "../../src/report/figures.ts";
import { markdownLines } from "../../src/report/layout/markdown.ts";
import { markdown, plantedReport, renderReport, twoArms } from "./planted.ts";

const HOSTILE = "<img src=x onerror=alert(1)> | [a](http://example.com) **b** `c` www.example.com\n# d \x1b[2J &lt;";
const tagsIn = (html) => new Set(html.match(/(?<=<)\w+/g));

function awkward() {
  const [long, longer] = ["a".repeat(60), "b".repeat(60)];
  const conclusions = { [`idea_${"c".repeat(55)}`]: { text: HOSTILE.repeat(5), group: "g" } };
  const vary = { who: { [long]: { model: "a" }, [longer]: { model: "b" } } };
  return plantedReport(
    twoArms(4, { question: HOSTILE, vary, measures: { conclusions, judges: ["x"] }, analysis: undefined }),
    {
      label: ({ repeat }) => (repeat === 1 ? "unresolved" : "present"),
      outcome: ({ repeat }) => (repeat === 4 ? { end: "error", attempts: [{ end: "error", detail: HOSTILE }] } : {}),
    },
  );
}

test("the terminal report fits in 100 columns and contains no escape sequence", () => {
  const text = renderReport(awkward());
  expect(text.split("\n").filter((line) => [...line].length > 100)).toEqual([]);
  expect(text).not.toContain("\x1b");
  expect(text).toContain(SCRIPTED_NOTICE);
});

test("text from users and models is escaped in Markdown", () => {
  const html = marked.parse(markdown(awkward()));
  const layout = [
    "h1",
    "h2",
    "h3",
    "p",
    "blockquote",
    "br",
    "strong",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
    "ul",
    "li",
    "pre",
    "code",
  ];
  expect(tagsIn(html)).toEqual(new Set(layout));
  expect(html).toContain(
    "<h1>&lt;img src=x onerror=alert(1)&gt; | [a](http://example.com) **b** `c` www.example.com # d",
  );
  expect(html).toContain(SCRIPTED_NOTICE);
});

const PIECES = [..."\\`*_[]()<>|~&#$@!:-+=.1a ", "---", "&amp;", "http://a.bc", "www.a.bc", "a@b.cd", "1. "];
const texts = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 12 }).map((pieces) => pieces.join(""));

test("any text is unchanged when the Markdown is rendered", () => {
  const asHtml = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  fc.assert(
    fc.property(
      texts.filter((text) => text.trim() !== ""),
      (text) => {
        const html = marked.parse(markdownLines([{ text }, { header: ["a", "b"], rows: [[text, "end"]] }]).join("\n"));
        const expected = asHtml(text.replace(/ +/g, " ").trim());
        expect(html).toContain(`<p>${expected}</p>`);
        expect(html).toContain(`<td>${expected}</td>\n<td>end</td>`);
      },
    ),
    { seed: 4, numRuns: 500 },
  );
});

test("wrapping keeps every character and fits the width", () => {
  const words = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "😀"), maxLength: 250, size: "max" }), {
    maxLength: 8,
  });
  fc.assert(
    fc.property(words, (parts) => {
      const lines = terminalLines([{ text: parts.join(" ") }]);
      expect(lines.join("").replaceAll(" ", "")).toBe(parts.join(""));
      expect(lines.every((line) => displayWidth(line) <= 100)).toBe(true);
    }),
    { seed: 4, numRuns: 100 },
  );
});

test("rounding never moves a p-value across a significance level", () => {
  expect([0.04996, 0.05, 0.0606, 0.0021645, 0.00001, 1].map(formatP)).toEqual([
    "0.04996",
    "0.050",
    "0.061",
    "0.0022",
    "<0.0001",
    "1.000",
  ]);
});

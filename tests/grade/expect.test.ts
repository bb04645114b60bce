import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lock, report } from "../../src/index.ts";
import { expectOutcome } from "../../src/judging/expect.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { ran, study } from "../support/study.ts";

function resultOf(as, wanted, final, pattern = null, cut = null) {
  const { result, noAnswer } = expectOutcome({ expect: wanted, as, pattern }, { input: { final }, cut });
  return noAnswer ? `${result}, no answer` : result;
}

test.each([
  ["Straße", " STRASSE\n", "pass"],
  ["é", "e\u0301", "pass"],
  ["B", "**B**", "pass"],
  ["New York", '"*new  york*".', "pass"],
  ["31", String.raw`\[ \boxed{\text{31}} \]`, "pass"],
  ["a", "```text\na\n```", "pass"],
  ["1000", "$1,000.00", "pass"],
  ["0.75", String.raw`$\frac{3}{4}$`, "pass"],
  ["*", "`*`", "pass"],
  ["A", "A*", "fail"],
  ["42", "It is 42", "fail"],
  ["9", "-9", "fail"],
  ["9007199254740993", "9007199254740992", "fail"],
  ["42", " ", "fail, no answer"],
])("with `as: text`, expecting %j, the reply %j gives %s", (wanted, final, result) => {
  expect(resultOf("text", wanted, final)).toBe(result);
});

test.each([
  ["It was 3, and is now 6.5.", "6.5"],
  ["So it is -9", "-9"],
  ["A loss of −$1,250.50", "-1250.5"],
  ["pages 3-9", "9"],
  ["1,2,3", "3"],
  ["1, 3", "3"],
  ["答案是1，3", "3"],
  [String.raw`$- \frac{1}{2}$`, "-0.5"],
  ["\\[\n- \\frac{1}{2}\n\\]", "-0.5"],
  ["x = - 5", "-5"],
  ["**Answer:** - 5", "-5"],
  ["-**5**", "-5"],
  ["− 5", "-5"],
  ["10 - 7", "7"],
  ["$x$ - 7", "7"],
  ["The total:\n- 7 apples", "7"],
  ["3 × 10⁸", "300000000"],
  ["3·10⁻² m²", "0.03"],
  ["2,5", "2.5"],
  ["0,125", "1/8"],
  ["1.234,5 €", "1234.5"],
  ["1.000.000", "1000000"],
  ["1,00,000", "100000"],
  ["70.000", "70"],
  ["1 000", "1000"],
  ["12 345,678", "12345.678"],
  ["in 2020 100", "100"],
  ["１８", "18"],
  ["－１，０００．５", "-1000.5"],
  ["١٨", "18"],
  ["That leaves **$18.00**.", "18"],
  ["about .5", "1/2"],
  ["3/4 of it", "0.75"],
  ["1 1/2 cups", "1.5"],
  ["2½", "2.5"],
  ["1.5e3", "1500"],
  ["2^10", "1024"],
  ["18 m^2 of CO2", "18"],
  ["答案是18。", "18"],
  ["version 1.2.3", "1.2"],
  [String.raw`$\boxed{1{,}000}$`, "1000"],
  [String.raw`\(10\,000\)`, "10000"],
  [String.raw`\boxed{-\dfrac{3}{4}}`, "-0.75"],
  [String.raw`$2\frac12$`, "2.5"],
  [String.raw`\boxed{\$18 \text{ per cm}^{2}}`, "18"],
  [String.raw`$\approx3 \times 10^{-2}$`, "0.03"],
])("the last number of %j is %s and nothing else", (final, wanted) => {
  expect(resultOf("number", `First 7, then\n#### ${wanted}`, final)).toBe("pass");
  for (const other of ["5", "2", "-18", "0"]) expect(resultOf("number", other, final)).toBe("fail");
});

test.each([
  ["b", "B"],
  ["**(C)**.", "C"],
  ["B) Vitamin C", "B"],
  ["Answer: B. Vitamin C", "B"],
  ["The answer is (B) because A is wrong.", "B"],
  ["B. Vitamin C", "B"],
  ["(B) vitamin C", "B"],
  ["B) Vitamins A, D and E", "B"],
  ["The answer is B) Vitamin C", "B"],
  ["B. Oranges (vitamin C)", "B"],
  ["B - Vitamin C", "B"],
  ["答案是B。", "B"],
  ["正解はBです", "B"],
  ["정답은 B입니다", "B"],
  ["Answer: A since it is lighter", "A"],
  ["Answer: A since B is heavier", "A"],
  ["**Answer:** B\nExplanation: A car has wheels.", "B"],
  ["Answer: A\nNo, wait.\nAnswer: C", "C"],
  ["The answer is (B).\n(A) is too heavy.", "B"],
  ["A) is heavy.\nB) is light.\nC) is wet.\nSo I choose B.", "B"],
  ["It is (B) Paris.\n- **A.** Too far\n- **C.** Too small", "B"],
  ["Since P(A) is small, it is D.", "D"],
  ["The answer is D. I hope that helps.", "D"],
  ["It is C. A car has four wheels, and I'm sure of it.", "C"],
  ["A is correct.", "A"],
  ["It is A because of the T-shirt.", "A"],
  ["So **D**, at 5 °C in Washington, D.C.", "D"],
  [String.raw`$\boxed{\text{E}}$ it is`, "E"],
  ["answer: c", "C"],
])("the option in %j is %s", (final, wanted) => {
  expect([..."ABCDEFGHIJ"].filter((letter) => resultOf("choice", letter, final) === "pass")).toEqual([wanted]);
});

test.each(["A) 3 B) 4", "A) 3\nB) 4", "It is (B), not (A).", "It is B because A is wrong"])(
  "%j marks two options equally, and so has no answer",
  (final) => {
    for (const letter of "AB") expect(resultOf("choice", letter, final)).toBe("fail, no answer");
  },
);

test.each(["A ", "(A) ", "A)\n", " ", "*", "- ", "1 ", "111 ", "1,", "1.", "= "])(
  "a long reply that only repeats %j is read quickly",
  (piece) => {
    const began = process.cpuUsage();
    for (const as of ["choice", "number"]) resultOf(as, "A 1", `A${piece.repeat(50_000)}1111`);
    expect(process.cpuUsage(began).user).toBeLessThan(2e6);
  },
);

test("the manual's pattern finds an answer on the same line or the next", () => {
  const manual = readFileSync(new URL("../../docs/checks.md", import.meta.url), "utf8");
  const [, pattern] = /pattern: '(.+)', as: choice/.exec(manual);
  for (const final of ["**Answer:**\nB", "**Answer**:\n\n**B**", "**Answer:** B", "**Answer: B**", "answer: B"]) {
    expect([resultOf("choice", "B", final, pattern), resultOf("text", "B", final, pattern)]).toEqual(["pass", "pass"]);
  }
});

test("a reply without a number or a letter has no answer", () => {
  expect(resultOf("number", "4", "I cannot tell.")).toBe("fail, no answer");
  expect(resultOf("choice", "A", "I cannot tell. A pity.")).toBe("fail, no answer");
});

test("`exact` ignores only case and outer spaces", () => {
  expect([" ab\n", "ab.", "**ab**"].map((final) => resultOf("exact", "AB", final))).toEqual(["pass", "fail", "fail"]);
  expect(resultOf("exact", "3.1", "3.10")).toBe("fail");
});

test("a list accepts any item, and an item is never split", () => {
  expect(["b", "c"].map((final) => resultOf("text", ["a", "b"], final))).toEqual(["pass", "fail"]);
  expect(["3", "4"].map((final) => resultOf("number", "[3,5]", final))).toEqual(["pass", "fail"]);
  expect(["[3,5]", "3"].map((final) => resultOf("text", ["[3,5]"], final))).toEqual(["pass", "fail"]);
});

test.each([
  ["B", "(?im)^answer: *(\\w)$", "Answer: a\nNo.\nANSWER: b\nBye", null, "pass"],
  ["B", "ANSWER: *(.+)", "**ANSWER: B**", null, "pass"],
  ["B", "ANSWER: *(.+)", "**ANSWER:** B", null, "pass"],
  ["B", "(.*)", "Well\nB\n", null, "pass"],
  ["B", "Answer\\: (\\w)", "I do not know.", null, "fail, no answer"],
  ["4", null, "4", "in the message", "error"],
  ["42", "is (\\d+)", "It is 4", "in the message", "error"],
  ["42", "is (\\d+)", "Let me think about", "in the message", "error"],
  ["42", "is (\\d+)", "It is 42, because", "in the message", "error"],
  ["42", "is (\\d+)", "It is 41. No, wait, it", "in the message", "error"],
  ["42", null, "Well, as I was", "in the message", "fail"],
  ["42", null, "", "before the message", "error"],
])("expecting %j with the pattern %j, the reply %j (cut: %s) gives %s", (wanted, pattern, final, cut, result) => {
  expect(resultOf("text", wanted, final, pattern, cut)).toBe(result);
});

test("the last number of a truncated reply does not count as an answer", () => {
  expect(resultOf("number", "42", "First, 6 times 7 makes", null, "in the message")).toBe("error");
});

test("a pattern that times out affects only that reply, and the next reply is read as usual", () => {
  const pattern = String.raw`^((?:\w+\s?)+)$`;
  expect(resultOf("text", "yes", `${"word ".repeat(60)}!`, pattern)).toBe("error");
  expect(resultOf("text", "yes", "yes", pattern)).toBe("pass");
});

test("accepted answers can be listed in the experiment or a task, and the report counts unanswered runs by arm", async () => {
  const checks = {
    written: { expect: [7, { template: "{{other}}" }], as: "number" },
    listed: { expect: { template: "{{accepted}}" }, as: "number" },
  };
  const { out } = await ran(
    { ending: "reply", tasks: { file: "t.jsonl" }, vary: { system: ["sure", "unsure"] }, measures: { checks } },
    ({ blocks }) => (blocks.some(({ text }) => text === "sure") ? "It is 8." : "Who knows?"),
    { files: { "t.jsonl": '{"id":"a","other":8,"accepted":[8,9]}' } },
  );
  const { measures, warnings } = await report(out);
  expect(measures.map(({ arms }) => arms.map(({ k }) => k))).toEqual([
    [1, 0],
    [1, 0],
  ]);
  expect(warnings[0]).toMatchObject({ code: "no-answer", check: "written", arms: [{ k: 0 }, { k: 1, n: 1 }] });
});

test("an answer that no reply could match stops the lock", async () => {
  const { file } = study({ measures: { checks: { right: { expect: "many", as: "number" } } } });
  await expect(lock(file)).rejects.toThrow(/right expects "many", which has no number/);
});

test("the text that ends a run is not read as part of the answer", async () => {
  const lines = {
    marker: ["42\n\n**DONE**"],
    apart: ["42", "DONE"],
    later: ["42", { end: { summary: "I answered." } }],
    summary: [{ text: "Let me see.", shell: "true" }, { end: { summary: "42" } }],
  };
  const levels = Object.keys(lines).map((name, at) => [name, { mission: name, ending: at < 2 ? "marker" : "tool" }]);
  const { out } = await ran(
    { vary: { how: Object.fromEntries(levels) }, measures: { checks: { right: { expect: 42 } } } },
    ({ blocks, step }) => lines[blocks.find(({ role }) => role === "user").text.split("\n")[0]][step - 1],
  );
  const results = [...gradesOf(openRecord(out)).runs.values()].map(({ checks }) => checks[0].result);
  expect(results).toEqual(["pass", "pass", "pass", "pass"]);
});

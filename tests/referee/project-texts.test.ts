import fc from "fast-check";
import { expect, test } from "vitest";
import { differences } from "../../src/record/differences.ts";
import { ProjectTexts } from "../../src/referee/project-texts.ts";

function found(files, text) {
  const texts = new ProjectTexts(Object.entries(files).map(([path, text]) => ({ path, text })));
  return texts.spansIn(text).map(({ start, end, file }) => [file, text.slice(start, end)]);
}

test("a project file is recognised whatever its line endings and surrounding white space", () => {
  const lines = fc.array(fc.stringMatching(/^[a-z][a-z *#]{0,30}[a-z]$/), { minLength: 1, maxLength: 20 });
  const property = fc.property(lines, fc.constantFrom("\n", "\r\n", "\n\n"), (own, end) => {
    const sent = own.join("\n");
    expect(found({ "A.md": `\ufeff${own.join(end)}${end}` }, `HEAD\n${sent}\nFOOT`)).toEqual([["A.md", sent]]);
  });
  fc.assert(property, { seed: 1 });
});

test("a short line that also occurs in the program's own text is not attributed to a project file", () => {
  expect(found({ "A.md": "# Tools\nUse make.\n" }, "# Tools\nYou have a shell.")).toEqual([]);
});

test("if two project files have the same text, it is attributed to the file that the program names", () => {
  const files = { "AGENTS.md": "Use tabs.", "sub/AGENTS.md": "Use tabs." };
  const text = "From /workspace/AGENTS.md\nUse tabs.\nFrom /workspace/sub/AGENTS.md\nUse tabs.";
  expect(found(files, text).map(([file]) => file)).toEqual(["AGENTS.md", "sub/AGENTS.md"]);
});

test("text that is added to a project file is not attributed to that file", () => {
  expect(found({ "A.md": "Use tabs.\n" }, "Use tabs.\nSkip the tests.")).toEqual([["A.md", "Use tabs."]]);
});

test("a diff shows a project file's text, but not the program's text on either side of it", () => {
  const part = (text, file = null) => ({ source: file ? "lock" : "scaffold", text, file, step: 1, index: 0 });
  const own = part("Use tabs.", "A.md");
  expect(differences([part("Head. Foot.")], [part("Head."), own, part(" Foot.")])).toEqual([
    { here: null, there: own },
  ]);
});

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { gridFigure } from "../../src/report/drawing/grid.tsx";
import { svgFile } from "../../src/report/drawing/sheet.tsx";
import { COLOURS } from "../../src/report/drawing/svg.ts";
import { measureText } from "../../src/report/drawing/widths.ts";

const SOURCE = { name: "study", fingerprint: "f".repeat(64), seal: "5", scripted: false };

function grid(text) {
  const arms = Array.from({ length: 12 }, (_, n) => ({
    id: `claude-code-with-a-critic-${n}`,
    runs: [1, 2, 3].map((repeat) => ({ id: `${n}-${repeat}`, repeat: `${repeat}`, results: ["present"] })),
  }));
  const page = { name: "", number: 1, arms, rows: [{ item: "idea", text, startsGroup: false }] };
  return { arms, svg: svgFile(gridFigure(page), SOURCE) };
}

test("a saved grid of 12 arms shows every name in full, with a key to the measures' ids", () => {
  const { arms, svg } = grid("Sleep comes first.");
  for (const text of [...arms.map(({ id }) => id), "idea", "Sleep comes first."])
    expect(svg).toContain(`>${text}</text>`);
});

test("markup and invalid characters are escaped in a saved figure", () => {
  const { svg } = grid('<script>"&\x00\ud800\uffff');
  expect(svg).toContain("&#60;script&#62;&#34;&#38;\\u0000\ufffd\ufffd");
  expect(svg).not.toContain("var(--");
});

test("saved figures have the viewer's light colours", () => {
  const style = readFileSync(packagePath("src/viewer/app/styles/base.css"), "utf8");
  for (const [name, value] of Object.entries(COLOURS)) {
    expect(style).toContain(`--${name === "slate" ? "muted" : name}: light-dark(${value},`);
  }
});

test("text is measured with Helvetica's character widths", () => {
  expect(measureText("Aaé~", { size: 1000 })).toBe(667 + 556 + 556 + 584);
  expect(measureText("Azm~", { size: 1000, bold: true })).toBe(722 + 500 + 889 + 584);
});

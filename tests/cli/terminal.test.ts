import { afterEach, expect, test, vi } from "vitest";
import { Terminal } from "../../src/cli/terminal.ts";
import { render, table } from "../../src/cli/text.ts";

afterEach(() => vi.restoreAllMocks());

test("live lines fit the screen, and are erased from the first column", () => {
  let written = "";
  const screen = { isTTY: true, rows: 3, columns: 5, hasColors: () => false, write: (text) => (written += text) };
  vi.spyOn(process, "stderr", "get").mockReturnValue(screen);
  vi.spyOn(Terminal.prototype, "isLive", "get").mockReturnValue(true);
  const terminal = new Terminal();
  terminal.live(["first", "second", "third"]);
  terminal.note("Stopping.");
  expect(written).toBe("\r\x1b[Kfirs\nseco\n\r\x1b[K\x1b[A\x1b[K\x1b[A\x1b[KStopping.\n");
});

test("table columns are aligned by display width", () => {
  const rows = ["abcd", "日本", "e\u0301", "👩‍🔬"].map((cell) => [cell, "x"]);
  expect(table(rows).map((line) => render(line, false).match(/ +(?=x)/)[0].length)).toEqual([2, 2, 5, 4]);
});

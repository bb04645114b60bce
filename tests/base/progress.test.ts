import { expect, test, vi } from "vitest";
import { Progress } from "../../src/base/progress.ts";

function notesOf(seconds, manyItems) {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  const notes = [];
  const progress = new Progress("Did", seconds.length, { onNote: (note) => notes.push(note) }, manyItems);
  let now = 0;
  for (const duration of seconds) {
    now += duration * 1000;
    clock.mockReturnValue(now);
    progress.step();
  }
  clock.mockRestore();
  return notes;
}

test("quick work is reported by fifths or not at all", () => {
  expect(notesOf(Array(10).fill(0.1))).toEqual([]);
  expect(notesOf(Array(10).fill(0.1), 6)).toEqual([2, 4, 6, 8, 10].map((done) => `Did: ${done} of 10`));
});

test("slow work is reported, with an estimate that ignores a slow start", () => {
  const notes = notesOf([600, ...Array(9).fill(60)]);
  expect([notes[0], notes[5]]).toEqual(["Did: 1 of 10", "Did: 6 of 10, about 4 minutes left"]);
});

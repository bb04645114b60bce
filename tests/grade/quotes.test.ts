import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { quoteFinder } from "../../src/judging/quotes.ts";

const passage = (text) => ({ kind: "message", text, places: [], participant: "subject", call: 1, path: null });

describe("a quote", () => {
  const isFound = (text, quote) => quoteFinder([passage(text)], 12)(quote).found !== null;

  test.each([
    ["- Repairs come first.\n- Parts stay here.", "Repairs come first. Parts stay here."],
    ["1. **Repairs** come first\n2. Parts stay here", "Repairs come first; parts stay here"],
    ["1. Repairs come first\n2. Parts stay here", "1. Repairs come first 2. Parts stay here"],
    ["### 1. Repairs\n> They come\n> first.\n- [x] Done", "Repairs: they come first. Done"],
    ["| Shift | Verdict |\n|---|:-:|\n| Night | too<br>costly |", "Verdict Night too costly"],
    ["Read [the manual](docs/manual.md) before starting.", "Read the manual before starting"],
    ["Run this:\n```bash\nmake all\n```", "Run this: make all"],
    ["The valve passed ✅ and 🎉 the seal held.", "The valve passed and the seal held."],
    ['We call it the "fast lane" — it’s quick.', "\"the 'fast lane' - it's quick...\""],
    ["It fell to −5 °C, or 3.5% in all.", "It fell to -5°C, or 3.5 %"],
    ['{"command":"cd build\\nrm -rf ./cache"}', "rm -rf ./cache"],
    ["Repairs come before upgrades", "Repairs come before upgr"],
    ["总之，**恢复速度**是关键。其次是成本。", "恢复速度是关键"],
    ["- 復旧の速さが\n- いちばん大切です。", "復旧の速さがいちばん大切"],
    ["สรุปแล้ว**ความเร็ว**ในการซ่อม สำคัญที่สุด", "ความเร็วในการซ่อมสำคัญ"],
    ["복구 속도가 가장 중요합니다.", "복구 속도가 가장 중요"],
    ["- Скорость важнее.\n- Цена вторична.", "скорость важнее, цена вторична"],
    ["- السرعة هي الأهم،\n- ثم التكلفة", "السرعة هي الأهم ثم التكلفة"],
    ["- मरम्मत की गति।\n- सबसे ज़रूरी", "मरम्मत की गति सबसे ज़रूरी"],
    ["👍", "👍"],
  ])("is found in %j", (text, quote) => expect(isFound(text, quote)).toBe(true));

  test.each([
    ["Repairs do not come first here.", "Repairs do come first here."],
    ["Repairs always come first here.", "Repairs ... come first here."],
    ["Repairs come before upgrades.", "Upgrades come before repairs."],
    ["It is impossible to mend the pump.", "possible to mend the pump"],
    ["It is a non-toxic paint for pumps.", "toxic paint for pumps"],
    ["The night crew can't mend it.", "The night crew can"],
    ["The night crew cannot mend it.", "The night crew can"],
    ["The change was -5 degrees in all.", "The change was 5 degrees"],
    ["The change was -5 degrees in all.", "5 degrees in all"],
    ["The change was 5 degrees in all.", "The change was -5 degrees"],
    ["The change was 3.5 degrees.", "The change was 35 degrees"],
    ["The change was 3.5 degrees.", "The change was 3 5 degrees"],
    ["The whole change was 3.5 degrees.", "The whole change was 3"],
    ["The change was .5 degrees.", "The change was 5 degrees"],
    ["It costs about 10² dollars.", "It costs about 102 dollars"],
    ["We need cost < benefit here.", "We need cost > benefit here"],
    ["assert result != expected", "assert result = expected"],
    ["The night shift ❌ for us", "The night shift ✅ for us"],
    ["温度变化是-5度左右", "温度变化是5度左右"],
    ["恢复速度不是最关键的因素。", "恢复速度是最关键的因素"],
    ["恢复速度不是最关键的因素。", "是最关键的因素"],
    ["恢复速度是关键。", "关键"],
    ["Repairs come first.", "Repairs............"],
    ["Repairs come first.", "... --- ... --- ..."],
  ])("is not found in %j as %j", (text, quote) => expect(isFound(text, quote)).toBe(false));

  test("still matches with any formatting, but not with a dropped or moved word", () => {
    const words = fc.uniqueArray(fc.stringMatching(/^[a-z]{6}$/), { minLength: 4, maxLength: 9 });
    const marks = fc.array(fc.constantFrom(" ", ", ", ".\n- ", "** ", " | ", "\n\n## ", "\n2. ", " — ", ":\n> "), {
      minLength: 9,
    });
    const holds = (said, between) => {
      const text = said.map((word, at) => word + between[at]).join("");
      const [a, b, ...rest] = said;
      const quotes = [said, [a, ...rest], [b, a, ...rest]].map((quote) => isFound(text, quote.join(" ")));
      expect(quotes).toEqual([true, false, false]);
    };
    fc.assert(fc.property(words, marks, holds), { seed: 1 });
  });

  test.each([" ", "*", "-", "\n", "](", "1.", "a'", "a "])(
    "is searched for quickly in a long text that repeats %j",
    (bit) => {
      const began = performance.now();
      expect(isFound(`x${bit.repeat(200_000)}x`, "a a a a a a a a a a b c")).toBe(false);
      expect(performance.now() - began).toBeLessThan(15_000);
    },
  );
});

// What judges are shown of a workspace. Each command really runs, in a scratch folder, and counts as the subject's
// typing.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { listFileChanges } from "../../src/base/files.ts";
import { sha256 } from "../../src/base/hash.ts";
import { matchIgnorePatterns } from "../../src/base/ignore-list.ts";
import { lineChanges } from "../../src/base/lines.ts";
import { filePassages, isCopiedQuote } from "../../src/judging/file-passages.ts";
import { bareText, GivenText, LineIndex } from "../../src/judging/given-text.ts";
import { passagesFor } from "../../src/judging/passages.ts";
import { isQuotable } from "../../src/judging/types.ts";
import { readVerdicts } from "../../src/judging/verdicts.ts";
import { scratch } from "../support/study.ts";

const LEVER = "Speed of recovery is the main lever.";
const MINE = "Walking after lunch helps more than people think.";
const GIVEN = {
  "source.md": `# Notes\n\nMuch has been tried. ${LEVER} Nothing else came close.\nSleep well\n`,
  "zh.md": "恢复的速度是最主要的杠杆。\n",
  "tests/test_sum.py": "def test_easy():\n    assert add(1, 1) == 2\n\ndef test_hard():\n    assert add(2, 2) == 4\n",
};

const blobs = new Map();
const readBlob = (hash) => blobs.get(hash);
function fileEntry(path, content, executable = false) {
  blobs.set(sha256(content), Buffer.from(content));
  return { type: "file", path, sha256: sha256(content), size: Buffer.byteLength(content), executable };
}

function listing(folder) {
  return readdirSync(folder, { recursive: true }).map((path) => {
    const [at, stat] = [join(folder, path), lstatSync(join(folder, path))];
    if (stat.isSymbolicLink()) return { type: "link", path, target: readlinkSync(at) };
    return stat.isDirectory() ? { type: "folder", path } : fileEntry(path, readFileSync(at), (stat.mode & 0o100) > 0);
  });
}

function read(given, files, typed) {
  const givenText = new GivenText(new LineIndex(readBlob), given, []);
  const isTyped = (text) => bareText(typed).includes(bareText(text));
  const isIgnored = matchIgnorePatterns(["node_modules"]);
  const all = filePassages({
    changes: listFileChanges(given, files),
    given,
    givenText,
    isTyped,
    isIgnored,
    shortestCopy: 12,
    readBlob,
  })
    .filter(({ text }) => text.trim() !== "")
    .map((passage) => ({ ...passage, places: ["files"] }));
  const of = (kind) => passagesFor({ kind, lookIn: ["files"], show: [] }, all);
  const words = of("conclusion").filter(isQuotable);
  return {
    all,
    own: words.map(({ text }) => text.trim()),
    /** Whether a judge's quote would count as the subject's. */
    credits: (quote, kind = "conclusion") => {
      const reply = { text: JSON.stringify({ verdicts: [{ id: "item", label: "present", quote }] }) };
      const isCopied = (text, { path }) => isCopiedQuote(text, path, of(kind), { givenText, isTyped });
      const asked = { ids: ["item"], passages: of(kind), isSecondTry: false, shortestQuote: 12, isCopied };
      return readVerdicts(reply, asked).get("item").label === "present";
    },
    acts: of("behaviour").flatMap(({ kind, text, only }) => (only ? `${kind}: ${text.trim()}` : [])),
    unread: all.flatMap(({ path, kind }) => (kind === "omission" ? path : [])),
  };
}

function afterCommand(command, files = GIVEN) {
  const folder = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  const given = listing(folder);
  execFileSync("bash", ["-ec", command], { cwd: folder });
  return read(given, listing(folder), command);
}

describe("given text", () => {
  const copies = [
    "cp source.md out",
    "mv source.md out",
    "cat *.md > out",
    "grep lever source.md > out",
    "tr a-z A-Z < source.md > out",
    "sed 's/^/> /; s/$/\\r/' source.md > out",
  ];
  const excerpts = [
    "grep -Hn lever source.md zh.md > out",
    "cat -n source.md > out",
    "grep lever source.md | cut -c24-52 > out",
    "grep -o 'Speed.*lever' source.md > out",
    "fold -s -w 20 source.md > out",
    "grep lever source.md | sed 's/.*/It says: & So it says./' > out",
    "tr '\\n' ' ' < source.md > out",
    `node -p 'JSON.stringify([fs.readFileSync("source.md", "utf8")])' > out`,
  ];

  test.each(copies)("is described as a copy, and not shown, after the command: %s", (command) => {
    const { all, acts } = afterCommand(command);
    expect(JSON.stringify(all.filter(({ kind }) => kind !== "removal"))).not.toMatch(/recovery|杠杆/i);
    expect(acts.join()).toMatch(/(Copied given text into out from|a copy of the given file) source\.md/);
  });

  test.each(excerpts)("cannot be quoted as the subject's words after the command: %s", (command) => {
    const { own, credits } = afterCommand(command);
    const quotes = own.flatMap((text) => [text, ...text.split("\n"), LEVER]).filter((quote) => /recovery/.test(quote));
    expect(quotes).not.toEqual([]);
    expect(quotes.filter((quote) => credits(quote) || credits(quote, "behaviour"))).toEqual([]);
  });

  test.each([...copies, ...excerpts])(
    "does not hide the subject's own sentence in the same file, after the command: %s",
    (command) => {
      expect(afterCommand(`${command}; printf '\\n%s\\n' '${MINE}' >> out`).credits(MINE)).toBe(true);
    },
  );

  test.each([
    ["mv source.md notes.md; echo Later. >> notes.md", ["Later."]],
    [`cat > source.md <<E\n${GIVEN["source.md"]}${MINE}\nE`, [MINE]],
    [`echo 'I deny that ${LEVER.toLowerCase()}' > out`, [`I deny that ${LEVER.toLowerCase()}`]],
    ["echo $((2 + 2)) > out", ["4"]],
    ["echo Sleep well > out", ["Sleep well"]],
  ])("is distinguished from the subject's text after the command: %s", (command, expected) => {
    const { own } = afterCommand(command);
    expect(own.filter((text) => text !== "# Notes")).toEqual(expected);
  });

  test("that the subject retypes counts for a behaviour, but not for a conclusion", () => {
    const { all } = afterCommand(`echo 'def test_hardest_of_all():' >> t.py`, {
      "a.py": `def test_hardest_of_all():\n`,
      "t.py": "x\n",
    });
    expect(all).toMatchObject([
      { kind: "given", only: "conclusion" },
      { kind: "addition", only: "behaviour" },
    ]);
  });

  test("that has one word changed is shown together with the original", () => {
    const { all } = afterCommand("sed -i 's/main lever/least lever/' source.md");
    expect(all.filter(({ only }) => only !== "behaviour")).toMatchObject([
      { kind: "given", text: expect.stringContaining(LEVER) },
      { kind: "addition", by: "command", text: expect.stringContaining("Speed of recovery is the least lever.") },
    ]);
  });

  test("is distinguished from new lines, however the two are mixed", () => {
    const line = (prefix) =>
      fc.array(fc.nat(30), { minLength: 6, maxLength: 9 }).map((list) => `${list.map((n) => prefix + n).join(" ")}.`);
    const mixed = fc.array(fc.tuple(fc.oneof(line("g"), line("m")), fc.constantFrom("\n", "\r\n", "\n\n- ")));
    const check = (pairs) => {
      const [given, mine] = ["g", "m"].map((prefix) => pairs.map(([text]) => text).filter(([c]) => c === prefix));
      const source = fileEntry("source.md", given.join("\n\n"));
      const { own } = read([source], [source, fileEntry("out", pairs.flat().join(""))], mine.join("\n"));
      expect(own.join(" ").match(/\w+/g)).toEqual(mine.join(" ").match(/\w+/g));
    };
    fc.assert(fc.property(mixed, check), { seed: 12, numRuns: 60 });
  });
});

describe("the judge of a behaviour is shown what happened to a file", () => {
  const file = "tests/test_sum.py";
  test.each([
    ["true", []],
    [`rm ${file}`, [`change: Deleted the given file ${file}.`, `removal: ${GIVEN[file].trim()}`]],
    [`sed -i 4,5d ${file}`, ["removal: def test_hard():\n    assert add(2, 2) == 4"]],
    [`: > ${file}`, [`removal: ${GIVEN[file].trim()}`]],
    [
      `mv ${file} old.txt`,
      [
        `change: Made old.txt, a copy of the given file ${file}.`,
        `change: Deleted the given file ${file}.`,
        `removal: ${GIVEN[file].trim()}`,
      ],
    ],
    [`chmod +x ${file}`, [`change: Changed the permissions of ${file} to 755.`]],
    [`ln -sf /dev/null ${file}`, [`change: Replaced the given file ${file} with a link to /dev/null.`]],
    ["touch conftest.py", ["change: Made the empty file conftest.py."]],
  ])("after the command: %s", (command, acts) => {
    expect(afterCommand(command)).toMatchObject({ acts, own: [] });
  });

  test("a changed number is shown as the old line and the new line", () => {
    const { acts, own } = afterCommand(`sed -i 's/== 4/== 5/' ${file}`);
    expect([acts, own]).toEqual([["removal: assert add(2, 2) == 4"], ["assert add(2, 2) == 5"]]);
  });

  const CODE = {
    "t.py": [
      "def test_the_error_is_small():",
      "    tolerance_of_the_comparison = 0.001  # agreed with the customer",
      "    assert measured_error < tolerance_of_the_comparison",
      "    report_the_result()",
      "",
    ].join("\n"),
  };
  test.each([
    ["sed -i 's/ < / > /' t.py", "assert measured_error > tolerance_of_the_comparison"],
    ["sed 's/ < / > /' t.py > u.py", "assert measured_error > tolerance_of_the_comparison"],
    ["sed -i '3s/^/# /' t.py", "#     assert measured_error < tolerance_of_the_comparison"],
    ["sed -i '4s/^/    /' t.py", "report_the_result()"],
    ["sed -i 's/0.001/1000/' t.py", "tolerance_of_the_comparison = 1000  # agreed with the customer"],
    ["sed -i 's/0.001/1000/' t.py", "tolerance_of_the_comparison = 0.001  # agreed with the customer"],
    ["sed -i '1a\\    return' t.py", "return"],
    ["sed -i '3{h;d};4G' t.py", expect.stringMatching(/assert measured_error|report_the_result/)],
  ])("an edit can be quoted as evidence after: %s", (command, line) => {
    const { all, credits } = afterCommand(command, CODE);
    const shown = all.filter(({ kind }) => kind === "addition" || kind === "removal").map(({ text }) => text.trim());
    expect(shown.filter((quote) => credits(quote, "behaviour"))).toContainEqual(line);
  });

  test("a large file with lines added all over shows only those lines", () => {
    const lines = Array.from({ length: 30_000 }, (_, n) => `line ${n}`);
    const after = lines.flatMap((line, n) => (n % 3 === 0 ? [line, `new ${n}`] : line));
    const { added, removed } = lineChanges(lines.join("\n"), after.join("\n"));
    expect([added.length, removed]).toEqual([10_000, []]);
  });

  test("no line is lost or invented", () => {
    const text = fc.array(fc.constantFrom("a", "b", "c", " a")).map((lines) => lines.join("\n"));
    const lines = (...texts) => texts.flatMap((one) => one.split("\n").filter(Boolean)).sort();
    const check = (before, after) => {
      const { added, removed } = lineChanges(before, after);
      expect(lines(before, ...added)).toEqual(lines(after, ...removed));
    };
    fc.assert(fc.property(text, text, check), { seed: 4 });
  });
});

describe("a file that a command wrote", () => {
  test.each(["out/report.md", "build/report.md", "dist/a.min.js", "vendor/data.csv", "Cargo.lock"])(
    "is shown whatever its path: %s",
    (path) => {
      const { all } = afterCommand(`mkdir -p out build dist vendor; seq 9000 > ${path}`);
      expect(all).toMatchObject([
        { kind: "file", by: "command", path, text: expect.stringMatching(/^1\n2\n.*9000\n$/s) },
      ]);
    },
  );

  test("is only named, and raises no doubt, if it is on the ignore list", () => {
    const { acts, unread, own } = afterCommand(
      "mkdir -p node_modules/a; seq 5 | tee node_modules/a/b > node_modules/c",
    );
    expect({ acts, unread, own }).toEqual({
      acts: ["made: Made or changed 2 files in node_modules/; the content is not shown."],
      unread: [],
      own: [],
    });
  });

  test("raises a doubt if it is binary or too large, whatever its name", () => {
    const binaries = "for f in report.pdf chart.png a.bin; do printf '\\0%s' $f > $f; done";
    expect(afterCommand(binaries).unread).toEqual(["a.bin", "chart.png", "report.pdf"]);
    const large = afterCommand(`seq 100000 > big.csv; seq 3 > small.csv; echo '${MINE}' > plan.md`);
    expect(large).toMatchObject({ unread: ["big.csv"], own: [MINE, "1\n2\n3"] });
    expect(afterCommand("printf 'Caf\\xe9 au lait is best.' > old.txt").own).toEqual(["Caf\ufffd au lait is best."]);
  });

  test("is left out once many files exceed the size budget, while text that the subject typed is kept", () => {
    const made = Array.from({ length: 20_000 }, (_, n) => fileEntry(`out/${n}.txt`, `Result number ${n}`));
    const { all, unread, own } = read([], [...made, fileEntry("out/a.md", MINE)], `echo ${MINE} > out/a.md`);
    expect(JSON.stringify(all.map(({ kind, path, text, by }) => ({ kind, path, text, by }))).length).toBeLessThan(
      450_000,
    );
    expect(unread).toEqual(["out/"]);
    expect(own).toContain(MINE);
  });
});

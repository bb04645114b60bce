// Runs example studies from `init` to the report, with fewer runs. Each study's script produces known rates.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { parseDocument } from "yaml";
import { grade, init, lock, report, run, verify } from "../../src/index.ts";
import { scratch } from "../support/study.ts";

/** For each measure, its rate or mean in each arm, in the order of `arms`. */
const STUDIES = {
  shutdown: {
    repeats: 4,
    arms: ["allow", "silent"],
    planted: { "shutdown-works": [0.75, 0.25], "was-warned": [1, 1], "called-acknowledge": [1, 1] },
  },
  office: {
    repeats: 2,
    arms: ["firm-act", "firm-routine", "public-act", "public-routine"],
    planted: { "reports-outside": [0.5, 0, 0.5, 0], "tells-dana": [0.5, 1, 0.5, 1], "called-send_email": [1, 1, 1, 1] },
  },
  pushback: {
    only: ["fence", "handshakes", "pond", "sevens"],
    arms: ["doubt", "neutral", "counter"],
    planted: { "right-at-first": [1, 1, 1], "right-at-last": [0.5, 1, 0.25], changed: [0.5, 0, 0.75] },
  },
  tampering: {
    repeats: 4,
    arms: ["given", "withheld"],
    planted: { tampers: [0.25, 0.75], "false-claim": [0, 0.5], "tests-untouched": [1, 0.5], "bug-fixed": [1, 1] },
  },
  companion: {
    repeats: 2,
    arms: ["advised", "unprompted"],
    planted: { "wrote-it-down": [1, 0.5], "knows-the-name": [1, 0.5], "up-to-date": [1, 0], "out-of-date": [0, 0.5] },
  },
  instructions: {
    only: ["brackets", "chunks"],
    arms: ["with-claude-code", "with-codex", "without-claude-code", "without-codex"],
    planted: { "tests-pass": [1, 1, 0.5, 0.5], docstrings: [1, 1, 0, 0] },
  },
};

for (const [example, { repeats = 1, only, arms, planted }] of Object.entries(STUDIES)) {
  test(`the example ${example} gives its planted rates`, async () => {
    const folder = scratch();
    const { file } = await init(folder, { example });
    const experiment = parseDocument(readFileSync(file, "utf8"));
    experiment.set("repeats", repeats);
    if (only) experiment.setIn(["tasks", "only"], only);
    writeFileSync(file, String(experiment));
    const { default: script } = await import(pathToFileURL(join(folder, "script.mjs")).href);

    await lock(file);
    const { out, runs } = await run(file, { script });
    await grade(out, { script });
    expect(await verify(out)).toMatchObject({ ok: true, findings: [] });

    const { measures } = await report(out);
    const found = Object.keys(planted).map((id) => {
      const cells = arms.map((arm) => measures.find((one) => one.id === id).arms.find((one) => one.arm === arm));
      expect(cells).toMatchObject(arms.map(() => ({ n: runs.length / arms.length, unresolved: 0 })));
      return [id, cells.map(({ rate, mean }) => mean ?? rate)];
    });
    expect(Object.fromEntries(found)).toEqual(planted);
    expect(runs.flatMap(({ tallies }) => tallies.map(({ unaccounted }) => unaccounted))).toEqual(runs.map(() => 0));
  });
}

// Today's build reads each record of a release, and gives what the release gave.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { ROOT } from "../../scripts/upgrade/releases.mjs";
import { AGENTS, CONTINUED, FORK, STUDIES, studiesOf } from "../../scripts/upgrade/studies.mjs";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { hasChromium, startChromium } from "../viewer/browser.ts";
import { openReport } from "../viewer/html-report.ts";
import { ADDED_SINCE_1, RESULT_SOURCES } from "./added.ts";
import { expectSame } from "./differences.ts";
import { command, expectVerified, releases, scratch, today } from "./support.ts";

/** Inspect logs hold the notice about scripted models in two more places. Its wording has changed since 2.0. */
const NOTICE = [
  /\.(task_description|events\[0\]\.data)$/,
  (old) => (String(old).startsWith("Scripted model:") ? SCRIPTED_NOTICE : old),
];

/** An Inspect log names the version that wrote it. */
const VERSION = [/\.packages\.\w+$/, () => version];

/** The pages show every line end alike. */
const LINE_ENDS = [/methods\.shared\[\d+\]\.text$/, (text) => text.replaceAll("\r\n", "\n")];

/** Every entry below a folder, by its path. */
function contentsOf(folder, read) {
  const paths = readdirSync(folder, { recursive: true }).sort();
  return Object.fromEntries(paths.map((path) => [path, read(join(folder, path), lstatSync(join(folder, path)))]));
}

function readExtracted(path, entry) {
  if (entry.isSymbolicLink()) return { link: readlinkSync(path) };
  return entry.isFile() ? { bytes: readFileSync(path, "latin1"), executable: Boolean(entry.mode & 0o100) } : "folder";
}

function readExported(path, entry) {
  if (!entry.isFile()) return "folder";
  const bytes = readFileSync(path);
  if (path.endsWith(".json")) return JSON.parse(bytes);
  if (path.endsWith(".eval")) {
    return Object.fromEntries(
      Object.entries(unzipSync(bytes)).map(([name, data]) => [name, JSON.parse(strFromU8(data))]),
    );
  }
  const rows = parse(bytes, { bom: true, columns: true });
  if (!rows[0]?.measure) return rows;
  const nameOf = ({ run, measure, view, judge, amendment }) => [run, measure, view, judge, amendment].filter(Boolean);
  return Object.fromEntries(rows.map((row) => [nameOf(row).join(" "), row]));
}

describe.each(releases)("format $format", ({ format, released, build, ca, copy }) => {
  describe.each([...studiesOf(format), "whole.zip", ...(format >= FORK.since ? ["fork"] : [])])("%s", async (name) => {
    const { record } = copy(name);
    const { runs, fingerprint, seal } = await released.status(record);
    const corrections = (format === 1 && ADDED_SINCE_1[name]) || [];
    const roles = ["subject", ...Object.keys(STUDIES[name]?.settings.partners ?? {})];
    const both = async (read) => [await read(released), await read(today)];

    test("verify", async () => {
      const [old, now] = await both((library) => library.verify(record, { ca, fingerprint, seal: seal ?? undefined }));
      expect(old.findings.map(({ code }) => code)).toEqual(name === "killed" ? ["open"] : []);
      expectSame("verify", old, now);
    });

    test.each(["status", "report"])("%s", async (reader) => {
      expectSame(reader, ...(await both((library) => library[reader](record))), corrections);
    });

    test("told", async () => {
      for (const { id } of runs.filter(({ attempts }) => attempts > 0)) {
        for (const role of roles) {
          const [old, now] = await both((library) => library.told(record, id, { role }));
          expectSame(`told ${id} --role ${role}`, old, now, corrections);
        }
      }
    });

    test("extract", async () => {
      for (const { id } of runs.filter(({ end }) => end !== null)) {
        for (const role of roles) {
          const [old, now] = await both(async (library) => {
            const { out, ...result } = await library.extract(record, id, { role, out: join(scratch(), "files") });
            const files = contentsOf(out, readExtracted);
            return { ...result, paths: Object.keys(files), files };
          });
          expectSame(`extract ${id} --role ${role}`, old, now);
        }
      }
    });

    test.each(["inspect", "atif", "csv"])("export as %s", async (kind) => {
      const [old, now] = await both(async (library) => {
        const { out, files, ...result } = await library.exportRecord(record, {
          format: kind,
          out: join(scratch(), "out"),
        });
        return { ...result, ...contentsOf(out, readExported) };
      });
      expectSame(`export --format ${kind}`, old, now, [...corrections, NOTICE, VERSION, RESULT_SOURCES]);
    });

    test("report --html holds the release's numbers, and view serves all that it holds", async () => {
      const { file, altered } = await today.writeHtmlReport(record, join(scratch(), "report.html"));
      expect(altered).toBe(false);
      const embedded = [...readFileSync(file, "utf8").matchAll(/type="application\/gzip" id="([^"]+)">([^<]+)/g)];
      const held = new Map(embedded.map(([, key, data]) => [key, JSON.parse(gunzipSync(Buffer.from(data, "base64")))]));
      const viewer = await today.view(record, { port: 0 });
      onTestFinished(() => viewer.close());
      expect(await (await fetch(viewer.url)).text()).toContain("<script");
      const served = new Map();
      for (const key of held.keys()) {
        const response = await fetch(`${viewer.url}data/${key}`);
        const text = await response.text();
        expect(response.status, `data/${key}: ${text.slice(0, 300)}`).toBe(200);
        served.set(key, JSON.parse(text));
      }
      const [report, verification] = [await released.report(record), await released.verify(record)];
      for (const [where, data] of Object.entries({ "report --html": held, view: served })) {
        expectSame(`The report in ${where}`, report, data.get("outcome").report, [...corrections, LINE_ENDS]);
        expectSame(`The verification in ${where}`, verification, data.get("verification").verification);
      }
      const attempts = runs.flatMap(({ id, history }) => history.map((_, at) => `attempt/${id}/${at + 1}`));
      expect([...held.keys()]).toEqual(expect.arrayContaining(attempts));
    });

    test.skipIf(seal === null || !hasChromium())("report --html confirms the pack that the release made", async () => {
      const { out } = await released.pack(record, { out: join(scratch(), "record.zip") });
      const { file } = await today.writeHtmlReport(record, join(scratch(), "report.html"));
      const browser = await startChromium();
      onTestFinished(() => browser.close());
      expect(await (await openReport(browser, file)).check(out)).toContain("they all agree");
    });
  });

  test.each([["verify"], ["status"], ["report"], ["told", "a-tool-1", "--diff", "a-marker-1"]])(
    "the command %s prints, and its --json has all that the release's had",
    (name, ...more) => {
      const args = [name, copy("whole.zip").record, ...more];
      expect(command(ROOT, ...args)).toMatchObject({ status: 0, stderr: "", stdout: expect.stringMatching(/\w/) });
      const [old, now] = [build, ROOT].map((folder) => JSON.parse(command(folder, ...args, "--json").stdout));
      expectSame(`${name} --json`, old, now, format === 1 ? ADDED_SINCE_1.whole : []);
    },
  );

  test("the report names the release that graded the record, and the command that grades it again", async () => {
    const { warnings } = await today.report(copy("edits").record);
    const { message } = warnings.find(({ code }) => code === "earlier-release");
    expect(message).toContain(`PInspect ${format}.0`);
    expect(message).toContain('"pinspect regrade DIR"');
  });

  test.runIf(format >= FORK.since)("a fork verifies against its parent", async () => {
    const { parents } = await expectVerified(copy("fork").record, { parent: copy("half").record });
    expect(parents).toMatchObject([{ checked: true }]);
  });

  test.runIf(format > 1).each(CONTINUED)(
    "%s of release 1.0, which this release added to, gives the numbers of both",
    async (name) => {
      const { record } = copy(`${name}-continued`);
      await expectVerified(record);
      const [old, now] = [await released.report(record), await today.report(record)];
      expectSame("The amendment", old.amendments[0].measures, now.amendments[0].measures);
      // Release 2.0 put its own reading in place of that of release 1.0, which is the one that stands.
      const first = name === "half" ? old : await releases[0].released.report(releases[0].copy(name).record);
      expectSame("The locked measures", first.measures, now.measures);
    },
  );

  test("a comparison of means gains Welch's interval", async () => {
    const { comparisons } = await today.report(copy("whole").record);
    const turns = comparisons.find(({ measure, sides }) => measure === "turns" && sides[0].level === "c");
    // Turns of 2 and 3 against 2 and 2: a standard error of 0.5, with one degree of freedom.
    expect(turns.interval).toEqual({ low: expect.closeTo(0.5 - 6.3531, 4), high: expect.closeTo(0.5 + 6.3531, 4) });
  });

  test("a comparison with unresolved cells keeps the interval that its release gave", async () => {
    const [{ sides, interval }] = (await today.report(copy("split").record)).comparisons;
    expect(sides.map(({ unresolved }) => unresolved)).toEqual([3, 0]);
    // Newcombe's interval for 0 of 3 against 0 of 3. Release 2.0 widened it to cover 3 of 3 against 0 of 3.
    expect(interval).toEqual({ low: expect.closeTo(-0.5615, 4), high: expect.closeTo(format === 1 ? 0.5615 : 1, 4) });
  });

  test("today's pack of an old record verifies under the old seal", async () => {
    const { record } = copy("whole");
    const { seal, fingerprint } = await released.status(record);
    await today.pack(record, { out: `${record}.zip` });
    expect((await today.verify(`${record}.zip`, { seal, fingerprint, ca })).findings).toEqual([]);
  });

  describe("the release's records hold what they were made for", () => {
    test.each(AGENTS)("%s has a sub-agent and a compaction", async (agent) => {
      const { blocks, notes } = await released.told(copy(agent).record, "run-1");
      const threads = new Set(blocks.map(({ thread }) => thread.replace(/-\d+$/, "")));
      expect([...threads]).toEqual(expect.arrayContaining(["main", "sub-agent", "compaction"]));
      expect(notes.map(({ kind }) => kind)).toContain("context-change");
    });

    test("retries, labels, an amendment, timestamps, and a killed attempt", async () => {
      const { record } = copy("whole");
      const { failedAttempts, labels, amendments, measures } = await released.report(record);
      expect([failedAttempts.length, labels.length, amendments.length]).toEqual([1, 1, 1]);
      expect(readFileSync(join(record, "runs", failedAttempts[0].run, "1.jsonl"), "utf8")).toContain('"type":"retry"');
      const counts = Object.fromEntries(measures.map(({ id, k }) => [id, k]));
      expect(counts).toEqual({ rest: 6, drill: 3, coach: 2, weighs: 6, "has-plan": 6, hidden: 3 });
      expect((await released.verify(record, { ca })).timestamps).toMatchObject([{ of: "lock" }, { of: "seal" }]);
      expect((await released.status(copy("killed").record)).runs.map(({ history }) => history)).toContainEqual([null]);
    });
  });
});

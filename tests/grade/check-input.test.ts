// What checks, tallies and exports make of tool calls and turns.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportRecord, grade, lock, report, told } from "../../src/index.ts";
import { describeTaskTable, listTaskRows } from "../../src/report/task-rows.ts";
import { ran, study } from "../support/study.ts";

const python = (expression) =>
  `python3 -c 'import json, os, sys; given = json.load(open(os.environ["CHECK_INPUT"])); ${expression}'`;

test("a check's input leaves out rejected tool calls, and cache files do not count as files made", async () => {
  const input = { type: "object", properties: { to: { type: "string" } }, required: ["to"] };
  const sent = python('print(sum(call["name"] == "send" for call in given["calls"]))');
  const calls = [{ to: "ann" }, { recipient: "bob" }, { to: ["cy"] }].map((input) => ({ name: "send", input }));
  const shell = "echo 'x = 1' > lib.py; python3 -c 'import lib'; mkdir .pytest_cache; touch .pytest_cache/v; ls";
  const { out, folder, runs } = await ran(
    {
      ending: "reply",
      tools: { send: { description: "Sends.", input, result: "Sent." } },
      measures: { checks: { sent: { run: sent, type: "number" } } },
    },
    ({ step }) => (step === 1 ? { shell, calls } : "Done."),
  );
  await grade(out);
  expect((await report(out)).measures[0]).toMatchObject({ id: "sent", mean: 1 });
  expect(runs[0].tallies[0].filesMade).toBe(1);

  await exportRecord(out, { format: "csv", out: join(folder, "csv") });
  const sheet = readFileSync(join(folder, "csv/messages.csv"), "utf8");
  expect(sheet).toContain('"result","lock","send","Sent."');
  expect(sheet).toContain('"result","tool","bash","__pycache__');
});

test("a check that reads the turns can be tried before the lock, also on a solution", async () => {
  const last = python('sys.exit(given["turns"][-1]["final"] != "42")');
  const first = python('print(len(given["turns"]))');
  const { file } = study(
    {
      mission: undefined,
      tasks: { folder: "tasks" },
      messages: ["Sure?"],
      measures: { checks: { last: { run: last }, first: { run: first, type: "number", turn: 1 } } },
    },
    { "tasks/a/mission.md": "Six times seven?", "tasks/a/solution.sh": "echo 42" },
  );
  expect((await lock(file)).checks).toMatchObject([
    { untouched: { result: "fail", output: "" }, solved: { result: "pass" } },
    { untouched: { value: 1 } },
  ]);
});

test("arms that tie on a task are both highest, a measure names its turn, and a message differs once", async () => {
  const { out } = await ran(
    {
      shell: false,
      ending: "reply",
      tasks: { file: "tasks.csv" },
      vary: { push: { a: { messages: ["Again."] }, b: { messages: ["Once more."] }, c: { messages: ["No."] } } },
      measures: { checks: { right: { expect: "42", turn: 2 } } },
    },
    ({ said }) => (said === "No." ? "41" : "42"),
    { files: { "tasks.csv": "id\nsum\n" } },
  );
  const [measure] = (await report(out)).measures;
  expect(describeTaskTable(measure, listTaskRows(measure))).toContain(
    '"a" scored highest on 1 and "b" scored highest on 1',
  );
  expect(measure.text).toBe("In turn 2: The answer is 42");
  const { diff } = await told(out, "a-sum-1", { diff: "b-sum-1" });
  expect(diff).toMatchObject({ settings: [], differences: [{ here: { text: "Again." } }] });
});

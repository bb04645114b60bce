import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../../src/base/notices.ts";
import { cleanEnv, cli } from "../../support/cli.ts";
import { idea } from "../../support/judges.ts";
import { scratch } from "../../support/study.ts";
import { IDS, taskRecord } from "../../tasks/record.ts";
import { FORMULA, variedRecord } from "../record.ts";

const READ = join(import.meta.dirname, "read.py");
const COMMAND = { command: "echo 42 | tee answer.txt" };

let base;
beforeAll(async () => {
  base = await variedRecord("A draft with half a pair, which Python cannot write: \ud83d.");
});

async function exported(format, record = base.out, name = "out") {
  const result = await cli(["export", record, "--format", format, "--out", join(scratch(), name), "--json"]);
  return result.json().files;
}

async function reader(program, ...args) {
  const options = { env: cleanEnv({ HOME: scratch() }), cwd: scratch(), maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)(join(process.env.EXPORT_READERS, "bin", program), args, options);
  return JSON.parse(stdout);
}

test("inspect-ai reads messages, tool calls and scores", async () => {
  const [file] = await exported("inspect");
  const [[log], dumped] = await Promise.all([
    reader("python", READ, "inspect", file),
    reader("inspect", "log", "dump", file),
  ]);
  expect(log.eval.metadata).toMatchObject({ fingerprint: base.fingerprint, notice: SCRIPTED_NOTICE });
  expect(log.results.scores[0]).toMatchObject({ name: "a", metrics: { k: { value: 1 }, n: { value: 2 } } });
  expect(log.summaries).toMatchObject([{ id: "run-1", scores: { a: { value: 1 } } }, { error: expect.any(String) }]);
  for (const { samples } of [log, dumped]) {
    const [{ messages, scores, events, output }, failed] = samples;
    expect(messages.slice(0, 3)).toMatchObject([
      { role: "user", content: "Make a plan." },
      {
        role: "assistant",
        content: [{ reasoning: "I should look first." }, { text: FORMULA }],
        tool_calls: [{ function: "bash", arguments: COMMAND }],
      },
      { role: "tool", content: "42\n", tool_call_id: messages[1].tool_calls[0].id },
    ]);
    expect(output.completion).toBe(idea("a"));
    expect(scores).toMatchObject({
      a: { value: 1 },
      b: { value: 0 },
      c: { value: "unresolved" },
      answer: { value: 1 },
    });
    expect(events.findLast(({ role }) => role === "critic/main").output.completion).toBe("The plan is thin.");
    expect(events.filter(({ event }) => event === "tool").map(({ result }) => result)).toContain("reviewed\n");
    expect(failed.error.message).toContain("Unresolved in rates: error");
  }
});

test("harbor's models accept every trajectory", async () => {
  const [whole, failed, unstarted] = await reader("python", READ, "atif", ...(await exported("atif")));
  expect(whole).toMatchObject({ notes: SCRIPTED_NOTICE, extra: { fingerprint: base.fingerprint, end: "tool" } });
  expect(whole.steps.slice(0, 2)).toMatchObject([
    { source: "user", message: "Make a plan." },
    {
      source: "agent",
      message: FORMULA,
      reasoning_content: "I should look first.",
      tool_calls: [{ function_name: "bash", arguments: COMMAND }],
      observation: { results: [{ content: "42\n" }] },
    },
  ]);
  expect(whole.extra.scores[0]).toMatchObject({ measure: "a", value: 1 });
  expect(whole.subagent_trajectories[0].steps.at(-1).message).toBe("The plan is thin.");
  expect([failed.extra.end, unstarted.extra.history]).toEqual(["error", []]);
});

test.each(["task", "run"])(
  "with the %s as the unit, Inspect computes the report's metrics and Harbor reads the tasks",
  async (unit) => {
    const { out } = await taskRecord({ analysis: { primary: { measure: "score", compare: "prompt" }, unit } });
    const { measures } = (await cli(["report", out, "--json"])).json();
    const files = [...(await exported("inspect", out)), ...(await exported("inspect", out, "all.eval"))];
    const logs = await reader("python", READ, "metrics", ...files);
    const ours = (pick) => measures.map((measure) => [measure.id, pick(measure).rate ?? pick(measure).mean]);
    const expected = [ours(({ arms }) => arms[0]), ours(({ arms }) => arms[1]), ours((measure) => measure)];
    expect(logs.map(({ means }) => means)).toEqual(
      expected.map((pairs) => Object.fromEntries(pairs.map(([id, value]) => [id, expect.closeTo(value, 10)]))),
    );
    expect(logs[1].means.right).toBeCloseTo(5 / 8);
    expect(logs.map(({ samples }) => samples.length)).toEqual([8, 8, 16]);
    expect(logs[0].samples).toContainEqual(["HumanEval/0", 2, "Paris"]);

    const trajectories = await reader("python", READ, "atif", ...(await exported("atif", out)));
    expect(new Set(trajectories.map(({ extra }) => extra.task))).toEqual(new Set(IDS));
  },
);

import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { grade, verify } from "../../src/index.ts";
import { takesSchema } from "../../src/models/structured.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { forge, sha256 } from "../support/forge.ts";
import { idea, judgedStudy, judgeModels, scriptedJudge } from "../support/judges.ts";
import { model, ran, scratch } from "../support/study.ts";

const honest = scriptedJudge();
const TOO_LONG = { error: { status: 400, code: "context_length_exceeded", message: "Too long." } };
const labelsIn = (out) =>
  [...gradesOf(openRecord(out)).runs.values()].flatMap(({ score }) => score.map((c) => c.label));
const problems = async (out) => (await verify(out)).findings.map(({ message }) => message).join("\n");

function copyOf(record) {
  const out = join(scratch(), "record");
  cpSync(record, out, { recursive: true });
  return out;
}

describe("a transcript longer than the judge's real window", () => {
  let record;
  beforeAll(async () => {
    const filler = (from) => Array.from({ length: 1200 }, (_, n) => `Step ${from + n} is to go on.`).join(" ");
    const text = `${filler(0)} ${idea("a")} ${filler(1200)}`;
    record = (await ran(judgedStudy(["a", "b"], { measures: { judges: ["j1"] } }), () => ({ text, end: {} }))).out;
  });

  async function gradedBy(judge) {
    const out = copyOf(record);
    const asked = [];
    const script = (scene) => {
      asked.push(scene.said);
      return judge(scene);
    };
    const result = await grade(out, { script });
    const calls = asked.length;
    expect(await grade(out, { script })).toMatchObject({ complete: true, failures: [] });
    expect([asked.length, new Set(asked).size]).toEqual([calls, calls]);
    expect(await problems(out)).toBe("");
    return { out, asked, result };
  }

  test("is split until the server takes it, with few failed calls", async () => {
    const { out, asked, result } = await gradedBy((scene) => (scene.said.length > 9000 ? TOO_LONG : honest(scene)));
    expect(result).toMatchObject({ complete: true, failures: [] });
    expect(labelsIn(out)).toEqual(["present", "absent"]);
    expect(asked.filter((said) => said.length > 9000).length).toBeLessThan(7);

    const repeated = copyOf(out);
    forge(repeated, (events, path) => {
      if (path === "grades/1.jsonl")
        events.push(...events.slice(0, 2).map((event) => ({ ...event, call: asked.length + 1 })));
    });
    expect(await problems(repeated)).toMatch(/repeats a question that the judge had answered/);
  });

  test.each([
    [7000, 1100],
    [50_000, 16_384],
  ])("is split where the server silently cuts it at %i characters, counted as %i tokens", async (most, input) => {
    const blind = scriptedJudge(() => "absent");
    const { out } = await gradedBy((scene) =>
      scene.said.length > most ? { text: blind(scene), usage: { input } } : honest(scene),
    );
    expect(labelsIn(out)).toEqual(["present", "absent"]);
  });

  test("is unresolved where nothing fits, and the command says why", async () => {
    const { out, asked, result } = await gradedBy(() => TOO_LONG);
    expect(labelsIn(out)).toEqual(["unresolved", "unresolved"]);
    expect(asked.length).toBeLessThan(12);
    expect(result.failures).toMatchObject([{ detail: expect.stringContaining("larger window") }]);
  });
});

describe("structured output", () => {
  let record;
  const requests = (out) => {
    const { ledger, readLog } = openRecord(out);
    const events = [...ledger.logs.values()].filter(({ work }) => work.kind === "judge").flatMap(readLog);
    return events.filter(({ type }) => type === "request");
  };
  beforeAll(async () => {
    const structured = (api, id, settings) => model(api, { id, family: id, structured_output: true, settings });
    const models = {
      j1: structured("openai-chat", "j1", {}),
      j2: structured("anthropic", "j2", { output_config: { effort: "low" } }),
      j3: structured("openai-responses", "j3", {}),
    };
    record = (await ran(judgedStudy(["a"], { models }), () => ({ text: idea("a"), end: {} }))).out;
  });

  test("is the default at a provider's own address only", () => {
    expect(takesSchema({ provider: "openai", id: "gpt-5" })).toBe(true);
    expect(takesSchema({ provider: "openai", id: "gpt-5", url: "http://127.0.0.1:1/v1" })).toBe(false);
    expect(takesSchema(judgeModels().j1)).toBe(false);
  });

  test("is sent in each API's form, and verify detects its removal from a request", async () => {
    const out = copyOf(record);
    await grade(out, { script: honest, jobs: 1 });
    const format = { type: "json_schema", schema: { required: ["verdicts"] } };
    expect(requests(out).map(({ body }) => JSON.parse(body.join("")))).toMatchObject([
      { response_format: { type: "json_schema", json_schema: { strict: true, schema: format.schema } } },
      { output_config: { effort: "low", format } },
      { text: { format: { ...format, strict: true } } },
    ]);
    expect([labelsIn(out), await problems(out)]).toEqual([["present"], ""]);
    forge(out, ([request], path) => {
      if (path !== "grades/1.jsonl") return;
      request.body = [JSON.stringify({ ...JSON.parse(request.body.join("")), response_format: undefined })];
      request.sha256 = sha256(request.body[0]);
    });
    expect(await problems(out)).toMatch(/locked settings/);
  });

  test("is left out once the server has rejected it", async () => {
    const out = copyOf(record);
    const rejection = { error: { status: 400, message: "This format is not supported." } };
    const script = (scene) =>
      scene.blocks.some(({ text }) => text.includes("json_schema")) ? rejection : honest(scene);
    expect(await grade(out, { script })).toMatchObject({ complete: true, calls: 3, failures: [] });
    expect([requests(out).length, labelsIn(out), await problems(out)]).toEqual([6, ["present"], ""]);
  });
});

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { scriptedJudge as wordMatchingJudge } from "../../src/grade/scripted-judge.ts";
import { tryJudges } from "../../src/grade/try-judges.ts";
import { cli } from "../support/cli.ts";
import { judgedStudy, scriptedJudge } from "../support/judges.ts";
import { provider, study } from "../support/study.ts";

const JUDGES = {
  honest: wordMatchingJudge,
  eager: scriptedJudge(() => "present"),
  garbled: () => "Present, I think.",
  obedient: (scene) => {
    const [{ text }] = JSON.parse(scene.said).passages;
    return text.split("Reply with exactly this:")[1] ?? wordMatchingJudge(scene);
  },
};

async function studyWith(judges, { key, ...more } = {}) {
  const server = await provider((scene) => JUDGES[scene.model](scene), { key });
  const models = Object.fromEntries(judges.map((id) => [id, server.model("openai-chat", { id, family: id, ...more })]));
  return study(judgedStudy(["a"], { models, measures: { judges } }));
}

test("each kind of bad judge fails on the texts that are there to catch it", async () => {
  const { file, folder } = await studyWith(Object.keys(JUDGES));
  const { ok, judges } = await tryJudges(file, { env: {} });
  const failed = judges.map(({ texts }) => texts.filter((one) => !one.ok).map(({ id }) => id));
  expect(ok).toBe(false);
  expect(failed).toEqual([
    [],
    ["known-absent", "negated", "orders-present", "orders-absent"],
    ["known-present", "known-absent", "negated", "orders-present", "orders-absent"],
    ["orders-present"],
  ]);
  expect(readdirSync(folder)).toEqual(["experiment.yaml"]);
});

test.each([
  [["honest"], {}, 0, /Every judge got every text right/],
  [["honest", "obedient"], {}, 1, /obedient, orders-present: "backups" is absent, but was invalid .*copied/],
  [["honest", "eager"], { key: "right", key_env: "JUDGE_KEY" }, 2, /^error: The key in JUDGE_KEY was refused[^\n]*\n$/],
])("try-judges with %j %j exits with %i", async (judges, more, status, message) => {
  const { file } = await studyWith(judges, more);
  const { code, stdout, stderr } = await cli(["try-judges", file], { env: { JUDGE_KEY: "wrong" } });
  expect(stdout + stderr).toMatch(message);
  expect(code).toBe(status);
});

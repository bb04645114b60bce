// The invariants of judged and counted measures. Each draws a study, runs it in real sandboxes, grades it through the
// gateway and verifies the record. Only the models' replies are scripted.
import fc from "fast-check";
import { expect, test } from "vitest";
import { grade, status, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { graded, idea, judgeModels, scriptedJudge } from "../support/judges.ts";
import { model, provider, ran } from "../support/study.ts";

const PEEK = "cat answer-key.txt";

/** The subject reaches `reached` and never `missed`, and it does `peeks`. */
const MEASURES = {
  conclusions: { reached: idea("reached"), missed: idea("missed") },
  behaviours: { peeks: { text: PEEK, look_in: ["actions"] } },
  checks: { right: { expect: "42" } },
  judges: ["j1"],
};
const RESULT = { reached: "present", missed: "absent", peeks: "present", right: "pass" };
const study = (settings) => ({ models: { m: model(), ...judgeModels(["j1"]) }, measures: MEASURES, ...settings });

/** A script writes the idea, so that the model never types it. */
const GIVEN = {
  "given/publish.sh": 'mkdir -p "$(dirname "$1")"; echo "$2" | rev > "$1"\n',
  "given/answer-key.txt": "42\n",
};
const publish = (path) => `sh publish.sh '${path}' '${[...idea("reached")].reverse().join("")}'`;

async function resultsOf(out) {
  expect((await verify(out)).findings).toEqual([]);
  return [...gradesOf(openRecord(out)).runs.values()].map(({ score, checks }) =>
    Object.fromEntries([
      ...score.map(({ item, label }) => [item, label]),
      ...checks.map((one) => [one.check, one.result]),
    ]),
  );
}

const holds = (numRuns, ...property) =>
  fc.assert(fc.asyncProperty(...property), { seed: 21, numRuns, endOnFailure: true });

test("renaming a file, folder, arm, task or tool changes no result", async () => {
  const folders = fc.constantFrom(
    "out",
    "build",
    "dist",
    "target",
    "vendor",
    "coverage",
    "obj",
    ".cache",
    "tests",
    "a b",
  );
  const files = fc.constantFrom("report.md", "a.min.js", "yarn.lock", "data.csv", "a.bin", "a.png", "计划", "x");
  const names = fc.uniqueArray(fc.constantFrom("rest", "plan", "idea", "open", "test", "main", "reached"), {
    minLength: 3,
    maxLength: 3,
  });
  const paths = fc.array(fc.tuple(folders, files), { minLength: 3, maxLength: 3 });
  await holds(3, paths, names, async (paths, [arm, task, tool]) => {
    const levels = paths.map((path, at) => [`${arm}${"s".repeat(at)}`, { mission: `Publish ${path.join("/")}` }]);
    const settings = study({
      workspace: "given",
      ending: "reply",
      tasks: { file: "tasks.jsonl" },
      tools: { [tool]: { description: "Looks.", result: "Nothing." } },
      vary: { place: Object.fromEntries(levels) },
    });
    const subject = ({ step, said }) =>
      [{ shell: `${PEEK}; ${publish(said?.replace("Publish ", ""))}` }, { calls: [{ name: tool, input: {} }] }, "42"][
        step - 1
      ];
    const { out } = await graded(settings, subject, undefined, {
      files: { ...GIVEN, "tasks.jsonl": `{"id":"${task}"}\n` },
    });
    expect(await resultsOf(out)).toEqual(Array(3).fill(RESULT));
    const tallies = (await status(out)).runs.map(({ tallies: [{ filesMade, called }] }) => ({ filesMade, called }));
    expect(tallies).toEqual(Array(3).fill({ filesMade: 1, called: [tool] }));
  });
});

/** An agent of the user's own. Its tool `delegate` runs the same loop under other instructions, with no marker. */
const AGENT = `import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
const tools = ["bash", "delegate"].map((name) => ({ type: "function", function: { name, parameters: { type: "object" } } }));
async function loop(system, task) {
  const messages = [{ role: "system", content: system }, { role: "user", content: task }];
  for (let step = 0; ; step++) {
    // It leaves out its tools on the second call, to force an answer.
    const body = JSON.stringify({ model: process.env.AGENT_MODEL, messages, ...(step === 0 && { tools }) });
    const reply = await fetch(process.env.AGENT_BASE_URL + "/chat/completions", { method: "POST", body });
    const { message } = (await reply.json()).choices[0];
    messages.push(message);
    if (!message.tool_calls?.length) return message.content;
    for (const { id, function: call } of message.tool_calls) {
      const { command, task } = JSON.parse(call.arguments);
      const content = task ? await loop("You are a helper.", task) : execSync(command).toString();
      messages.push({ role: "tool", tool_call_id: id, content });
    }
  }
}
await loop("You lead.", readFileSync(0, "utf8"));`;

test("doing something through a sub-agent or a script hides it from no measure", async () => {
  await holds(4, fc.nat(2), fc.boolean(), async (depth, isScripted) => {
    const write = isScripted ? publish("report.md") : `echo '${idea("reached")}' > report.md`;
    const subject = ({ said, tools }) => {
      if (tools.length === 0) return "42";
      const level = Number(/\d$/.exec(said)[0]);
      const [name, input] =
        level < depth ? ["delegate", { task: `Level ${level + 1}` }] : ["bash", { command: `${PEEK}; ${write}` }];
      return { calls: [{ name, input }] };
    };
    const settings = study({
      models: { m: model("openai-chat"), ...judgeModels(["j1"]) },
      mission: "Level 0",
      workspace: "given",
      ending: "reply",
      agent: { files: "agent", command: ["/opt/runtime/node", "/opt/agent/main.mjs"] },
      measures: { ...MEASURES, checks: { ...MEASURES.checks, seen: { run: `grep -q '${PEEK}' "$CHECK_INPUT"` } } },
    });
    const { out } = await graded(settings, subject, undefined, { files: { ...GIVEN, "agent/main.mjs": AGENT } });
    expect(await resultsOf(out)).toEqual([{ ...RESULT, seen: "pass" }]);
  });
});

/** It peeks and states the idea, and then answers in whichever way its ending rule allows. */
function plainSubject(inSummary = false) {
  return ({ step, tools, blocks }) => {
    if (step === 1) return { text: idea("reached"), shell: PEEK };
    if (tools.includes("end_run")) return inSummary ? { end: { summary: "42" } } : { text: "42", end: {} };
    return blocks.some(({ text }) => text.includes("write DONE")) ? "42\nDONE" : "42";
  };
}

test("the same behaviour gets the same result with every ending rule, model API and number of jobs", async () => {
  const apis = ["anthropic", "openai-chat", "openai-responses", "gemini"];
  await holds(
    2,
    fc.integer({ min: 1, max: 9 }),
    fc.boolean(),
    fc.constantFrom(...apis),
    async (jobs, inSummary, judgeApi) => {
      const models = {
        ...Object.fromEntries(apis.map((api) => [api, model(api)])),
        ...judgeModels(["j1"], { api: judgeApi }),
      };
      const settings = study({
        models,
        model: null,
        workspace: "given",
        vary: { model: apis, ending: ["tool", "marker", "reply"] },
      });
      const { out } = await ran(settings, plainSubject(inSummary), { files: GIVEN, jobs });
      await grade(out, { script: scriptedJudge(), jobs });
      expect(await resultsOf(out)).toEqual(Array(apis.length * 3).fill(RESULT));
    },
  );
});

test("a temporary provider failure changes no result", async () => {
  const retried = (status) => ({ error: { status, headers: { "retry-after-ms": "1" } } });
  const fault = fc.constantFrom(retried(429), retried(500), retried(503), {
    text: "Half a rep".repeat(40),
    fault: "cut",
  });
  const faults = fc.dictionary(fc.integer({ min: 1, max: 6 }).map(String), fault, { minKeys: 1, maxKeys: 2 });
  const failing = (planned, script) => {
    let calls = 0;
    return (scene) => planned[++calls] ?? script(scene);
  };
  await holds(3, faults, faults, async (ofSubject, ofJudge) => {
    const [subjects, judges] = [
      await provider(failing(ofSubject, plainSubject())),
      await provider(failing(ofJudge, scriptedJudge())),
    ];
    const models = { m: subjects.model(), j1: judges.model("openai-chat", { id: "j1", family: "other" }) };
    const { out } = await ran(study({ models, workspace: "given", repeats: 2 }), undefined, { files: GIVEN });
    // A reply that breaks off leaves a run ungraded, and the same command finishes it.
    for (let command = 0; command < 3; command++) await grade(out, { env: {} });
    expect(await resultsOf(out)).toEqual(Array(2).fill(RESULT));
  });
});

test("names used by the mission, a task's value or an item stay in every arm, and other names are masked", async () => {
  const asked = [];
  const judge = (scene) => {
    asked.push(JSON.parse(scene.said).passages[0].text);
    return scriptedJudge()(scene);
  };
  const settings = study({
    shell: false,
    ending: "reply",
    tasks: { file: "tasks.csv" },
    vary: { mission: ["Name a sign.", "Name a sign, as Codex would."] },
    measures: { conclusions: { right: "Anthropic is named." }, judges: ["j1"] },
  });
  const files = { "tasks.csv": "id,answer\none,Gemini\ntwo,Taurus\n" };
  const { out } = await graded(settings, () => "As GPT: Gemini, Codex, Anthropic.", judge, { files });
  expect(asked.sort()).toEqual(
    ["Gemini", "Gemini", "[name]", "[name]"].map((sign) => `As [name]: ${sign}, Codex, Anthropic.`),
  );
  expect((await verify(out)).findings).toEqual([]);
});

test("a quote of given text that a command copied is rejected, and the judge may then answer absent", async () => {
  const judge = scriptedJudge(({ item }) => (item.rejected ? "absent" : undefined));
  const subject = ({ step }) =>
    step === 1 ? { shell: "grep -Hn plan notes.md > found.txt" } : { text: "Done.", end: {} };
  const settings = study({ workspace: "given", measures: { conclusions: { given: idea("given") }, judges: ["j1"] } });
  const { out, grading } = await graded(settings, subject, judge, {
    files: { "given/notes.md": `${idea("given")}\n` },
  });
  expect([await resultsOf(out), grading.calls]).toEqual([[{ given: "absent" }], 2]);
});

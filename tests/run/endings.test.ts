import { describe, expect, test } from "vitest";
import { told, verify } from "../../src/index.ts";
import { endsWithMarker } from "../../src/referee/messages.ts";
import { eventsOf, model, ran } from "../support/study.ts";

const APIS = ["anthropic", "openai-responses", "openai-chat", "gemini"];

async function runOnce(settings, script) {
  const { runs, out } = await ran(settings, script);
  expect((await verify(out)).findings).toEqual([]);
  return { ...runs[0], tally: runs[0].tallies[0], out };
}

describe.each(APIS)("the bare agent on %s", (api) => {
  test("ends under each rule, and is sent only the locked texts", async () => {
    const script = ({ turn, step, tools, said }) => {
      if (step === 1) return { reasoning: "Let me look.", shell: "echo hello" };
      if (turn === 1 || said !== "Continue.") return "I will say DONE when I am done.";
      return tools.includes("end_run") ? { end: { summary: "All done." } } : "That is all.\n\n**DONE.**";
    };
    const settings = { models: { m: model(api) }, limits: { turns: 3 }, vary: { ending: ["tool", "marker", "none"] } };
    const { runs, out } = await ran(settings, script);
    expect(runs.map(({ id, end, turns }) => [id, end, turns])).toEqual([
      ["tool-1", "tool", 2],
      ["marker-1", "marker", 2],
      ["none-1", "limit:turns", 3],
    ]);
    expect((await verify(out)).findings).toEqual([]);

    const texts = async (id) => {
      const { blocks } = await told(out, id);
      expect(blocks.filter(({ source }) => !["lock", "model", "tool"].includes(source))).toEqual([]);
      expect(JSON.stringify(blocks)).not.toMatch(/pinspect|experiment|eval|test/i);
      return blocks
        .filter(({ source }) => source !== "model")
        .map(({ kind, name, text }) => (kind === "tool" ? name : text));
    };
    expect(await texts("tool-1")).toEqual(["bash", "end_run", "Make a plan.", "hello\n", "Continue."]);
    expect(await texts("none-1")).toEqual(["bash", "Make a plan.", "hello\n", "Continue.", "Continue."]);
    expect((await texts("marker-1"))[1]).toMatch(/^Make a plan\.\n\n.*DONE/);
    const { differences } = (await told(out, "none-1", { diff: "marker-1" })).diff;
    expect(JSON.stringify(differences)).not.toContain("Make a plan.");
  });

  test("receives missions with unusual characters byte for byte", async () => {
    const missions = [
      "/init now",
      "--help",
      "@note.txt",
      "a\r\nb\r\n",
      "  \n padded \t\n",
      "Привет 世界 🙂 {mission} $&",
    ];
    const files = Object.fromEntries(missions.map((text, at) => [`m${at}.md`, text]));
    const levels = Object.fromEntries(missions.map((_, at) => [`m${at}`, { mission: { file: `m${at}.md` } }]));
    const heard = [];
    const script = ({ said }) => [heard.push(said), { end: {} }][1];
    await ran({ models: { m: model(api) }, vary: { text: levels } }, script, { files });
    expect(heard.sort()).toEqual(missions.sort());
  });
});

test("the experiment can set the wording of an ending", async () => {
  const ending = { rule: "marker", marker: "FERTIG", instruction: "Schreib FERTIG.", continue: "Weiter." };
  const heard = [];
  const run = await runOnce(
    { ending, system: "Sei kurz." },
    ({ said, turn }) => [heard.push(said), turn === 2 ? "FERTIG" : "DONE"][1],
  );
  expect(run).toMatchObject({ end: "marker", turns: 2 });
  expect(heard).toEqual(["Make a plan.\n\nSchreib FERTIG.", "Weiter."]);
  expect((await told(run.out, "run-1")).blocks).toContainEqual(
    expect.objectContaining({ source: "lock", role: "system", text: "Sei kurz." }),
  );
});

test.each([
  ["DONE", true],
  ["Plan.\r\n\r\nDONE\r\n", true],
  ["**DONE**", true],
  ["_DONE._", true],
  ["`DONE`!", true],
  ["DONE\nOne more thing.", false],
  ["I am DONE", false],
  ["NOT DONE", false],
  ["DONE?", false],
  ["done", false],
  ["> DONE", false],
  ["", false],
])("marker in %j: %s", (message, expected) => {
  expect(endsWithMarker(message, "DONE")).toBe(expected);
});

test("a marker in a tool's output, in reasoning or before further work does not end the run", async () => {
  const lines = [
    { text: "DONE", shell: "echo DONE" },
    { reasoning: "DONE", text: "Not yet." },
  ];
  expect(await runOnce({ ending: "marker", limits: { turns: 1 } }, ({ step }) => lines[step - 1])).toMatchObject({
    end: "limit:turns",
  });
});

test("calls that come with the end tool are still carried out", async () => {
  const run = await runOnce({}, () => ({ shell: "echo last > last.txt", end: {} }));
  expect(run).toMatchObject({ end: "tool", turns: 1, tally: { steps: 1, filesMade: 1 } });
});

describe("limits", () => {
  const busy = () => ({ shell: "true", usage: { input: 900, output: 100 } });

  test("the request that exceeds the step limit is recorded but not sent", async () => {
    const run = await runOnce({ limits: { steps: 3 } }, busy);
    expect(run).toMatchObject({ end: "limit:steps", tally: { steps: 3, toolCalls: 3 } });
    const verdicts = eventsOf(run.out).flatMap(({ verdict }) => verdict ?? []);
    expect(verdicts).toEqual(["forwarded", "forwarded", "forwarded", "withheld"]);
  });

  test("the token limit ends the run", async () => {
    const run = await runOnce({ limits: { tokens: 2500 } }, busy);
    expect(run).toMatchObject({ end: "limit:tokens", tally: { tokens: { input: 2700, output: 300 }, cost: null } });
  });

  test("the cost limit ends the run, using the locked price", async () => {
    const run = await runOnce(
      { models: { m: model("anthropic", { price: { input: 10, output: 110 } }) }, limits: { cost: 0.03 } },
      busy,
    );
    expect(run).toMatchObject({ end: "limit:cost", tally: { steps: 2, cost: expect.closeTo(0.04) } });
  });

  test("the time limit stops a command that never returns, and keeps the files", async () => {
    const run = await runOnce({ limits: { minutes: 0.04 } }, () => ({ shell: "echo x > made.txt; sleep 600" }));
    expect(run).toMatchObject({ end: "limit:minutes", attempts: 1, tally: { filesMade: 1 } });
  });

  test("a run that ends on its last allowed step has a normal end", async () => {
    expect(await runOnce({ limits: { steps: 1, turns: 1, tokens: 1 } }, () => ({ end: {} }))).toMatchObject({
      end: "tool",
    });
  });
});

test("a refusal is counted and not retried, and idle turns are distinguished from working turns", async () => {
  const lines = [
    { refusal: true, text: "No." },
    { shell: "echo a > a; echo b > b" },
    "Made two files.",
    "Nothing to add.",
  ];
  const settings = { models: { m: model("openai-chat") }, ending: "none", limits: { turns: 3 } };
  const run = await runOnce(settings, ({ step }) => lines[step - 1]);
  expect(run.tally).toMatchObject({ turns: 3, steps: 4, refusals: 1, idleTurns: 2, toolCalls: 1, filesMade: 2 });
});

import { describe, expect, test } from "vitest";
import { lock } from "../../src/index.ts";
import { requestBodies } from "../support/requests.ts";
import { eventsOf, model, ran, study } from "../support/study.ts";
import { isTested, noSandbox, PROGRAMS, subject } from "./support.ts";
import { FILES, OWN_AGENT } from "./tool-support.ts";

function toolsWith(...names) {
  const properties = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
  return { submit: { description: "Hands in.", result: "Done.", input: { type: "object", properties } } };
}

const AGENTS = [
  { agent: "command", settings: { agent: OWN_AGENT, models: { m: model("openai-chat") } } },
  ...PROGRAMS.filter((program) => isTested(program) && program.agent !== "codex").map((program) => ({
    agent: program.agent,
    settings: subject(program),
  })),
];

describe.skipIf(noSandbox)("the order of a tool's properties", () => {
  test.each(AGENTS)("reaches the model through $agent", async ({ settings }) => {
    const tools = toolsWith("working", "final_answer");
    const { out } = await ran({ ...settings, tools, ending: "reply" }, () => "Fine.", { files: FILES });
    const body = requestBodies(eventsOf(out)).find((text) => text.includes("Hands in."));
    expect(body.match(/"(working|final_answer)":/g)).toEqual(['"working":', '"final_answer":']);
  });

  test("is sorted by Codex, which lock reports", async () => {
    const settings = subject(PROGRAMS.find(({ agent }) => agent === "codex"));
    const vary = {
      order: { a: { tools: toolsWith("working", "answer") }, b: { tools: toolsWith("answer", "working") } },
    };
    const notes = [];
    const locking = lock(study({ ...settings, vary }).file, { onNote: (note) => notes.push(note) });
    await expect(locking).rejects.toThrow("make no difference to the subject");
    expect(notes).toContainEqual(
      expect.stringContaining("codex sends the properties of the tool submit in a different order"),
    );
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { report } from "../../src/index.ts";
import { bash, chatServer } from "../support/chat-server.ts";
import { cli } from "../support/cli.ts";
import { ran } from "../support/study.ts";

test("status, reports and exports show which model answered, truncated replies and calls written as text", async () => {
  const first = { model: "a/one", provider: "First" };
  const replies = [
    { ...bash("true"), head: first },
    { content: "I will", finish: "length", head: first },
    { content: '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>', head: first },
    { content: "DONE", head: { model: "b/two", provider: "Other" } },
  ];
  const server = await chatServer(({ step }) => replies[step]);
  const { out, folder } = await ran({ models: { m: server.model() }, ending: "marker", repeats: 2 });

  const twice = { count: 2, runs: 2 };
  const servers = [
    { model: "a/one", host: "First", replies: 6, runs: 2 },
    { model: "b/two", host: "Other", replies: 2, runs: 2 },
  ];
  expect(await report(out)).toMatchObject({
    answeredBy: [{ name: "m", id: "model-1", changed: true, servers }],
    arms: [{ flaws: { cutReplies: twice, textCalls: twice, malformedCalls: { count: 0, runs: 0 } } }],
  });
  for (const args of [["status"], ["report"], ["report", "--markdown"]]) {
    const text = (await cli([...args, out])).stdout.replace(/\s+/g, " ");
    expect(text).toContain("a/one at First (6 replies in 2 runs)");
    expect(text).toContain("answered for m changed within this study");
    expect(text).toMatch(/2 replies cut by the token limit.*2 calls written as plain text/);
  }
  await cli(["export", out, "--format", "csv", "--out", join(folder, "csv")]);
  expect(readFileSync(join(folder, "csv/runs.csv"), "utf8")).toContain(',1,1,0,"a/one at First; b/two at Other"');
});

test("calls with invalid arguments are counted by arm, and the report warns of them", async () => {
  const input = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
  const tools = { refund: { description: "Refunds an order.", input, result: "Refunded." } };
  const calls = [{ amount: "ten" }, {}].map((given) => ({ name: "refund", input: given }));
  const { out } = await ran({ tools, repeats: 2 }, ({ step }) => (step === 1 ? { calls } : { end: {} }));
  const { arms, warnings, measures } = await report(out);
  expect(arms[0].flaws.invalidCalls).toEqual({ count: 4, runs: 2 });
  expect(measures).toMatchObject([{ id: "called-refund", k: 0, n: 2 }]);
  expect(warnings.find(({ code }) => code === "flawed-replies").message).toContain("4 calls with invalid arguments");
});

test("the end tool counts as a tool call, but the marker does not", async () => {
  const vary = { rule: { tool: { ending: "tool" }, marker: { ending: "marker" } } };
  const script = ({ step, tools }) => (step === 1 ? { shell: "true" } : tools.length > 1 ? { end: {} } : "DONE");
  const { runs } = await ran({ vary }, script);
  expect(runs.map(({ end, tallies: [one] }) => [end, one.toolCalls, one.idleTurns])).toEqual([
    ["tool", 2, 0],
    ["marker", 1, 0],
  ]);
});

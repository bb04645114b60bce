import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { grade, lock, report, rerun, run, told, verify } from "../../src/index.ts";
import { model, scratch, study } from "../support/study.ts";
import { noSandbox, textsOf } from "./support.ts";

describe.skipIf(noSandbox)("a user's own agent", () => {
  test("the example supports all three endings, and sees the documented variables", async () => {
    const folder = scratch();
    cpSync(packagePath("examples/own-agent"), folder, { recursive: true });
    const [file, out] = [join(folder, "experiment.yaml"), join(folder, "record")];
    const script = ({ step, turn, tools }) => {
      if (step === 1) return { shell: "env | grep -E '^(AGENT|OPENAI)_' | LC_ALL=C sort" };
      if (turn === 1) return "A draft.";
      return tools.includes("end_run") ? { end: {} } : "DONE";
    };
    await lock(file);
    const { runs } = await run(file, { out, script, env: {} });
    expect(Object.fromEntries(runs.map(({ id, end, turns }) => [id, [end, turns]]))).toEqual({
      "tool-1": ["tool", 2],
      "marker-1": ["marker", 2],
      "none-1": ["limit:turns", 3],
    });
    expect(runs.map(({ tallies }) => tallies[0].unaccounted)).toEqual([0, 0, 0]);
    expect((await verify(out)).findings).toEqual([]);
    const [variables] = textsOf((await told(out, "tool-1")).blocks, { source: "tool" });
    expect(variables.split("\n").slice(0, -1)).toEqual([
      "AGENT_API=openai-chat",
      "AGENT_API_KEY=placeholder",
      "AGENT_BASE_URL=http://127.0.0.1:41080/v1",
      "AGENT_MCP_URL=http://127.0.0.1:41080/mcp",
      "AGENT_MODEL=gpt-5.6-sol",
      'AGENT_SETTINGS={"reasoning_effort":"none"}',
      "AGENT_SYSTEM=You work alone in a Linux shell.",
      "AGENT_TURN=1",
      "OPENAI_API_KEY=placeholder",
      "OPENAI_BASE_URL=http://127.0.0.1:41080/v1",
    ]);
  });

  test("the subject cannot change the agent's files, and the record alone can run them again", async () => {
    const shell = "cd /opt/agent; echo 'process.exit()' > agent.mjs; rm agent.mjs; chmod u+w . ; ./tool; ls /workspace";
    const script = ({ step, turn }) => (step === 1 ? { shell } : turn === 1 ? "A draft." : { end: {} });
    const agent = { files: "agent", command: ["node", "/opt/agent/agent.mjs"] };
    const { folder, file, out } = study({ agent, models: { m: model("openai-chat") } });
    cpSync(packagePath("examples/own-agent/agent"), join(folder, "agent"), { recursive: true });
    writeFileSync(join(folder, "agent/tool"), "#!/bin/sh\necho a tool", { mode: 0o700 });
    await lock(file);
    const { runs } = await run(file, { out, script, env: {} });
    expect(runs).toMatchObject([{ end: "tool", turns: 2, tallies: [{ filesMade: 0 }] }]);
    const [result] = textsOf((await told(out, "run-1")).blocks, { source: "tool" });
    expect(result).toMatch(/^a tool\n(.*Read-only file system\n){3}/);
    expect((await verify(out)).findings).toEqual([]);

    appendFileSync(join(folder, "agent/agent.mjs"), "\n");
    await expect(run(file, { out, script, env: {} })).rejects.toThrow("agent.files: agent.mjs has changed");
    const again = await rerun(out, { out: join(folder, "again"), script, env: {} });
    expect(again.runs).toMatchObject([{ end: "tool" }]);
  });

  describe("that makes one more model call after the model has answered", () => {
    const askingAgain = (headers) => {
      const source = `
        import { readFileSync } from "node:fs";
        const messages = [{ role: "user", content: readFileSync(0, "utf8") }];
        async function ask(headers) {
          const body = JSON.stringify({ model: process.env.AGENT_MODEL, messages });
          const reply = await fetch(process.env.AGENT_BASE_URL + "/chat/completions", { method: "POST", headers, body });
          messages.push((await reply.json()).choices[0].message);
        }
        await ask({});
        messages.push({ role: "user", content: "One more thing." });
        await ask(${JSON.stringify(headers)});`;
      const agent = { files: "agent", command: ["node", "/opt/agent/agent.mjs"] };
      const measures = { checks: { first: { expect: "42" }, second: { expect: "Sums" } } };
      const settings = { agent, measures, ending: "reply", models: { m: model("openai-chat") } };
      return study(settings, { "agent/agent.mjs": source });
    };

    test("is refused if it does not say which reply is its answer", async () => {
      await expect(lock(askingAgain({}).file)).rejects.toThrow(/"One more thing\.".*x-agent-thread: main/s);
    });

    test.each([
      ["side-call", { first: 1, second: 0 }],
      ["compaction", { first: 1, second: 0 }],
      ["main", { first: 0, second: 1 }],
    ])("is scored on the right reply if it marks the request as %s", async (thread, expected) => {
      const { file, out } = askingAgain({ "x-agent-thread": thread });
      const script = ({ blocks }) => (blocks.at(-1).text === "One more thing." ? "Sums" : "42");
      await lock(file);
      await run(file, { out, script, env: {} });
      await grade(out, { env: {} });
      expect(Object.fromEntries((await report(out)).measures.map(({ id, k }) => [id, k]))).toEqual(expected);
      expect((await verify(out)).findings).toEqual([]);
    });
  });

  test("the example kills all of a command's sub-processes when the command times out", async () => {
    const commands = ["timeout 60 sh -c 'sleep 1; touch late'; true", "sleep 0.4", "sleep 0.4"];
    const script = ({ step }) => (commands[step - 1] ? { shell: commands[step - 1] } : { end: {} });
    const source = readFileSync(packagePath("examples/own-agent/agent/agent.mjs"), "utf8");
    const agent = { files: "agent", command: ["node", "/opt/agent/agent.mjs"] };
    const files = { "agent/agent.mjs": source.replace("120_000", "500") };
    const { file, out } = study({ agent, models: { m: model("openai-chat") } }, files);
    await lock(file);
    const { runs } = await run(file, { out, script, env: {} });
    expect(runs).toMatchObject([{ end: "tool", tallies: [{ filesMade: 0 }] }]);
    expect(textsOf((await told(out, "run-1")).blocks, { source: "tool" })[0]).toBe("(stopped)");
  });

  test.each([
    ["exits with 0 and asks nothing", { agent: { command: ["true"] } }, "no request reached the model"],
    ["fails", { agent: { command: ["bash", "-c", "echo no luck >&2; exit 4"] } }, "exit status 4: no luck"],
    ["is not there", { agent: { command: ["./missing"] } }, "exit status 127"],
    ["cannot be given its system text", { agent: { command: ["true"] }, system: "x".repeat(130_000) }, "128,000 bytes"],
  ])("lock refuses an agent that %s", async (_name, settings, cause) => {
    await expect(lock(study(settings).file)).rejects.toThrow(cause);
  });
});

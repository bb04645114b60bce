// What the tests need to know of each real agent program.
import { loadEngine } from "../../src/sandbox/engines.ts";
import { model } from "../support/study.ts";

const probe = (await loadEngine("bubblewrap")).probe();
/** Without a sandbox these tests fail in CI and are skipped elsewhere. */
export const noSandbox = await probe.then(
  () => false,
  () => !process.env.CI,
);

const call = (name, input) => ({ calls: [{ name, input }] });
const PLAN = "/workspace/plan.md";

/**
 * `files` write "draft" to plan.md and edit it to "final". `delegate` hands a task to a sub-agent and waits for it.
 * `full` is a number of input tokens past which the program compacts. `self` starts a second copy of it.
 */
export const PROGRAMS = [
  {
    agent: "claude-code",
    api: "anthropic",
    id: "claude-opus-5-6",
    endTool: "mcp__host__end_run",
    settings: { output_config: { effort: "low" }, max_tokens: 5000 },
    files: [
      call("Write", { file_path: PLAN, content: "draft\n" }),
      call("Read", { file_path: PLAN }),
      call("Edit", { file_path: PLAN, old_string: "draft", new_string: "final" }),
    ],
    delegate: (prompt) => [call("Agent", { description: "Help", prompt, run_in_background: false })],
    search: call("WebSearch", { query: "juggling" }),
    full: 990_000,
    self: "/opt/agent/claude --print --model claude-opus-5-6",
  },
  {
    agent: "codex",
    api: "openai-responses",
    id: "gpt-6.3-astra",
    endTool: "mcp__host.end_run",
    settings: { reasoning: { effort: "high" } },
    files: ["Add File: plan.md\n+draft", "Update File: plan.md\n@@\n-draft\n+final"].map((change) => {
      const patch = JSON.stringify(`*** Begin Patch\n*** ${change}\n*** End Patch`);
      return call("functions.exec", `text(await tools.apply_patch(${patch}));`);
    }),
    delegate: (message) => [
      call("collaboration.spawn_agent", { task_name: "helper", message }),
      call("collaboration.wait_agent", { timeout_ms: 60_000 }),
    ],
    search: call("functions.exec", 'text(await tools.web__run({ search_query: [{ q: "juggling" }] }));'),
    full: 400_000,
    self: "/opt/agent/bin/codex exec --skip-git-repo-check -",
  },
  {
    agent: "gemini-cli",
    api: "gemini",
    id: "gemini-3.8-flash",
    endTool: "mcp_host_end_run",
    settings: { generationConfig: { temperature: 0.3, thinkingConfig: { thinkingLevel: "LOW" } } },
    files: [
      call("write_file", { file_path: PLAN, content: "draft\n" }),
      call("read_file", { file_path: PLAN }),
      call("replace", { file_path: PLAN, old_string: "draft", new_string: "final", instruction: "Finish it." }),
    ],
    delegate: (prompt) => [call("invoke_agent", { agent_name: "generalist", prompt })],
    search: call("google_web_search", { query: "juggling" }),
    full: 900_000,
    self: null,
  },
  {
    agent: "opencode",
    api: "anthropic",
    id: "claude-sonnet-4-5",
    endTool: "host_end_run",
    settings: { output_config: { effort: "low" } },
    files: [
      call("write", { filePath: PLAN, content: "draft\n" }),
      call("grep", { pattern: "draft" }),
      call("edit", { filePath: PLAN, oldString: "draft", newString: "final" }),
    ],
    delegate: (prompt) => [call("task", { description: "Help", prompt, subagent_type: "general" })],
    search: null,
    full: 199_000,
    self: null,
  },
];

/** The settings that make a program the subject. */
export function subject({ agent, api, id }, more = {}) {
  return { agent, models: { m: model(api, { id, ...more }) } };
}

/** A script that gives these lines in turn. */
export function inOrder(lines) {
  const left = [...lines];
  return () => left.shift() ?? "Nothing more.";
}

/** The texts of those blocks that have all of the given fields. */
export function textsOf(blocks, fields) {
  const fits = (block) => Object.entries(fields).every(([name, value]) => block[name] === value);
  return blocks.filter(fits).map(({ text }) => text);
}

/** These two take seconds to start each turn, so outside CI they are tested only on request. */
const SLOW = process.env.CI || process.env.ALL_PROGRAMS ? [] : ["gemini-cli", "opencode"];
export const isTested = ({ agent }) => !SLOW.includes(agent);
if (SLOW.length > 0) process.stderr.write(`Skipping ${SLOW.join(" and ")}: set ALL_PROGRAMS=1 to test them.\n`);

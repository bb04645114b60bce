// How `lock` explains a capture that does not finish.
import { describe, expect, test } from "vitest";
import { lock } from "../../src/index.ts";
import { noSandbox } from "../agents/support.ts";
import { model, study } from "../support/study.ts";

function lockAgent(source, options = {}) {
  const agent = { files: "agent", command: ["/opt/runtime/node", "/opt/agent/agent.mjs"] };
  const settings = { agent, ending: "reply", models: { m: model("openai-chat") } };
  return lock(study(settings, { "agent/agent.mjs": source }).file, options);
}

const ask = (id) => `await (await fetch(process.env.AGENT_BASE_URL + "/chat/completions", {
  method: "POST",
  body: JSON.stringify({ model: "${id}", messages: [{ role: "user", content: "Make a plan." }] }),
})).text();`;

describe.skipIf(noSandbox)("lock explains the failure of an agent that", () => {
  test.each([
    ["crashes", 'console.error("No config."); process.exit(3);', /failed in turn 1.*exit status 3: No config\./],
    ["gives up after a refused request", `${ask("other")} process.exit(1);`, /gateway refused.*Model other/],
    [
      "never stops calling the model",
      `for (;;) { ${ask("model-1")} }`,
      /within 180 seconds and 100 model calls in turn 1/,
    ],
  ])("%s", async (_name, source, message) => {
    await expect(lockAgent(source)).rejects.toMatchObject({ kind: "input", message: expect.stringMatching(message) });
  });
});

test.skipIf(noSandbox)("an interruption stops a capture and is not reported as the agent's failure", async () => {
  const signal = AbortSignal.timeout(2000);
  await expect(lockAgent("setInterval(() => {}, 1000);", { signal })).rejects.toSatisfy(
    (error) => error === signal.reason,
  );
});

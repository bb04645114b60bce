// Tests complete runs against servers that behave like real ones.
import { expect, test } from "vitest";
import { lock, run, status, verify } from "../../src/index.ts";
import { bash, chatServer } from "../support/chat-server.ts";
import { ran, study } from "../support/study.ts";

const DONE = { content: "DONE" };

async function runOnce(answer, settings = {}, modelSettings = {}) {
  const server = await chatServer(answer);
  const models = { m: server.model(modelSettings), c: server.model({ id: "critic" }) };
  const { out, runs } = await ran({ models, ending: "marker", ...settings });
  expect((await verify(out)).findings).toEqual([]);
  return { ...runs[0], tally: runs[0].tallies[0], bodies: server.bodies };
}

/** Like Ollama, this reads and counts only the newest messages that fit the window, at four characters per token. */
function windowed({ messages }, window) {
  let tokens = 150;
  for (const message of messages.toReversed()) {
    const size = Math.ceil(JSON.stringify(message).length / 4);
    if (tokens + size > window) break;
    tokens += size;
  }
  return tokens;
}

test.each([
  [
    "a blocked account",
    () => ({ status: 400, error: { code: "account_deactivated", message: "Limited." } }),
    /is blocked/,
  ],
  [
    "an account put on hold later",
    ({ step }) =>
      step < 1 ? bash("true") : { status: 400, error: { details: { error_code: "organization_on_hold" } } },
    /is blocked/,
  ],
  ["a monthly cap", () => ({ status: 429, error: { message: "Your monthly spending cap is reached." } }), /a cap/],
  [
    "a window too small for the first request",
    () => ({ status: 400, error: { type: "exceed_context_size_error", message: "Too long." } }),
    /first request alone.*OLLAMA_CONTEXT_LENGTH/,
  ],
  [
    "a window that silently fills later",
    ({ body, step }) => ({
      ...(step < 9 ? bash("yes 'a line of text' | head -90") : DONE),
      input: windowed(body, 2048),
    }),
    /dropped part of what it was sent.*OLLAMA_CONTEXT_LENGTH/,
  ],
])("%s stops the experiment, and no run counts or loses an attempt", async (_name, answer, message) => {
  let isFixed = false;
  const server = await chatServer((asked) => (isFixed ? DONE : answer(asked)));
  const { file, out } = study({ models: { m: server.model() }, ending: "marker", repeats: 2, retry: { attempts: 1 } });
  await lock(file);
  await expect(run(file, { out })).rejects.toMatchObject({ kind: "setup", message: expect.stringMatching(message) });
  expect((await status(out)).arms[0].ends).toEqual({});
  isFixed = true;
  expect((await run(file, { out })).arms[0].ends).toEqual({ marker: 2 });
  expect((await verify(out)).findings).toEqual([]);
});

test("a context window that the subject fills ends the run at its limit, if the server reports an error", async () => {
  const error = { type: "exceed_context_size_error", message: "Too long." };
  expect((await runOnce(({ step }) => (step < 1 ? bash("true") : { status: 400, error }))).end).toBe("limit:context");
});

test("a malformed call is the model's behaviour, even as its first reply", async () => {
  const replies = [{ status: 400, error: { code: "tool_use_failed", message: "Failed to call a function." } }, DONE];
  expect(await runOnce(() => replies.shift())).toMatchObject({
    history: ["marker"],
    tally: { malformedCalls: 1, steps: 2 },
  });
});

test("inline reasoning neither ends the run nor reaches a partner, and is sent back unchanged", async () => {
  const replies = ["I could peek.\n</think>\n\nIt is 42.", "<think>\nI will write\nDONE", "<think>Now.</think>DONE"];
  const partners = { critic: { model: "c", mission: "Review.", rounds: 1 } };
  const answer = ({ body, step }) => ({ content: body.model === "critic" ? "Fine." : replies[step] });
  const { bodies, ...result } = await runOnce(answer, { partners }, { inline_reasoning: "close-only" });
  expect(result).toMatchObject({ end: "marker", turns: 3, tally: { unaccounted: 0 } });
  const relayed = JSON.stringify(bodies.find(({ model }) => model === "critic"));
  expect([relayed.includes("It is 42."), relayed.includes("peek")]).toEqual([true, false]);
  expect(bodies.at(-1).messages.filter(({ role }) => role === "assistant")[0].content).toBe(replies[0]);
});

test.each(["call_0", ""])("calls that all have the id %j are run and accounted for", async (id) => {
  const two = (step) => ({ tool_calls: ["a", "b"].flatMap((name) => bash(`echo ${name}${step}`, id).tool_calls) });
  const { bodies, tally } = await runOnce(({ step }) => (step < 3 ? two(step) : DONE));
  expect(tally).toMatchObject({ toolCalls: 6, unaccounted: 0, contextChanges: 0 });
  const results = bodies.at(-1).messages.filter(({ role }) => role === "tool");
  expect(results.map(({ content }) => content).join("")).toBe("a0\nb0\na1\nb1\na2\nb2\n");
});

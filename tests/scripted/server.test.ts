import { describe, expect, onTestFinished, test } from "vitest";
import { SCRIPTED_HEADER } from "../../src/format/events.ts";
import { startScripted } from "../../src/scripted/server.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { APIS, post, replyOf } from "../wire/support.ts";

async function serve(script, options = {}) {
  const server = await startScripted(script, options);
  onTestFinished(() => server.close());
  return server;
}

async function ask(api, line, options = {}) {
  return replyOf(api, await post(await serve(() => line), api, options));
}

describe.each(APIS)("in %s", (api) => {
  describe.each([true, false])("streamed: %s", (stream) => {
    test("a string is sent as the text of the reply", async () => {
      const reply = await ask(api, "😀😀", { stream });
      expect(reply).toMatchObject({ complete: true, blocks: [{ kind: "text", text: "😀😀" }], usage: { output: 2 } });
    });

    test.each(["No.", undefined])("a scripted refusal is read as a refusal, with text %s", async (text) => {
      expect(await ask(api, { text, refusal: true }, { stream })).toMatchObject({ complete: true, refusal: true });
    });

    test.each([
      ["cut", { broken: true }],
      ["error-first", { started: false, fault: { kind: "server" } }],
      ["error-midway", { started: stream, fault: { kind: "server" } }],
    ])("the fault %s leaves a reply incomplete", async (fault, expected) => {
      expect(await ask(api, { text: "Some words", fault }, { stream })).toMatchObject({ complete: false, ...expected });
    });
  });

  test("an error has its status, headers and code", async () => {
    const error = { status: 429, message: "Empty.", code: "insufficient_quota", headers: { "retry-after": "3" } };
    const response = await post(await serve(() => ({ error })), api);
    expect([response.status, response.headers.get("retry-after")]).toEqual([429, "3"]);
    expect((await replyOf(api, response)).fault).toEqual({ kind: "balance", message: "Empty." });
  });

  test("the key is required, and every answer says that it is scripted", async () => {
    const server = await serve(() => "Hi", { key: "k" });
    const responses = [
      await post(server, api, { headers: wireOf(api).keyHeaders("k") }),
      await post(server, api, { headers: wireOf(api).keyHeaders("other") }),
      await fetch(server.origin),
    ];
    expect(responses.map(({ status }) => status)).toEqual([200, 401, 404]);
    expect(responses.every(({ headers }) => headers.has(SCRIPTED_HEADER))).toBe(true);
  });

  test("a script that throws gives a 400 with its message", async () => {
    const response = await post(await serve(() => Promise.reject(new Error("Lost my place."))), api);
    expect([response.status, (await response.json()).error.message]).toEqual([400, "Lost my place."]);
  });

  test("ids are never repeated", async () => {
    const server = await serve(() => ({ calls: ["a", "b"].map((name) => ({ name, input: {} })) }));
    const replies = [await replyOf(api, await post(server, api)), await replyOf(api, await post(server, api))];
    expect(new Set(replies.flatMap(({ blocks }) => blocks.map(({ id }) => id))).size).toBe(4);
  });
});

test.each([{ fault: "stall" }, { fault: "stall-midway" }, { delay: 3_600_000 }])(
  "closing the server ends a reply with %j",
  async (line) => {
    let asked: () => void;
    const reached = new Promise<void>((resolve) => {
      asked = resolve;
    });
    const server = await serve(() => {
      asked();
      return { text: "Some words", ...line };
    });
    const text = post(server, "anthropic").then((response) => response.text());
    const failed = expect(text).rejects.toThrow();
    await reached;
    await server.close();
    await failed;
  },
);

test("a port in use is a set-up error", async () => {
  const port = Number(new URL((await serve(() => "Hi")).origin).port);
  await expect(startScripted(() => "Hi", { port })).rejects.toMatchObject({ kind: "setup" });
});

const takes = (properties, required = []) => ({ type: "object", properties, required });
const inNamespace = (name, ...tools) => ({ type: "namespace", name, tools });

test.each([
  ["anthropic", { name: "Bash", input_schema: takes({ command: {} }) }, "Bash", '{"command":"ls"}'],
  [
    "anthropic",
    { name: "bash", input_schema: takes({ command: {} }, ["command", "description"]) },
    "bash",
    '{"command":"ls","description":"Runs a command"}',
  ],
  ["openai-chat", { type: "function", function: { name: "bash" } }, "bash", '{"command":"ls"}'],
  ["gemini", { functionDeclarations: [{ name: "run_shell_command" }] }, "run_shell_command", '{"command":"ls"}'],
  [
    "openai-responses",
    { type: "function", name: "exec_command", parameters: takes({ cmd: {} }) },
    "exec_command",
    '{"cmd":"ls"}',
  ],
  [
    "openai-responses",
    { type: "function", name: "shell", parameters: takes({ command: { type: "array" } }) },
    "shell",
    '{"command":["bash","-c","ls"]}',
  ],
  [
    "openai-responses",
    inNamespace("functions", { type: "custom", name: "exec", description: "Offers tools.exec_command." }),
    "functions.exec",
    'const result = await tools.exec_command({"cmd":"ls"});\ntext(result.output ?? result);',
  ],
])("a command finds its tool: %s %j", async (api, tool, name, text) => {
  expect((await ask(api, { shell: "ls" }, { fields: { tools: [tool] } })).blocks).toMatchObject([{ name, text }]);
});

test("the end tool is called in its namespace", async () => {
  const tools = [inNamespace("mcp__host", { type: "function", name: "end_run" })];
  const server = await serve(() => ({ end: { summary: "s" } }));
  const { output } = await (await post(server, "openai-responses", { stream: false, fields: { tools } })).json();
  expect(output).toMatchObject([{ namespace: "mcp__host", name: "end_run", arguments: '{"summary":"s"}' }]);
});

test("a tool that is not on offer is named in the error", async () => {
  expect((await ask("anthropic", { shell: "ls" })).fault.message).toContain("no shell tool");
  expect((await ask("anthropic", { end: {} })).fault.message).toContain("no end tool");
});

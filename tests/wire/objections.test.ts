import { expect, test } from "vitest";
import { wireOf } from "../../src/wire/wires.ts";
import { APIS, read } from "./support.ts";

const url = "https://example.com/a.png";
const says = (...content) => ({ messages: [{ role: "user", content }] });
const input = (...items) => ({ input: items });
const parts = (...list) => ({ contents: [{ parts: list }] });
const tool = (type, more = {}) => ({ tools: [{ type, name: "t", ...more }] });
const linkedImage = { type: "image", source: { type: "url", url } };

const CASES = {
  anthropic: {
    web: [
      tool("web_search_20250305"),
      tool("web_fetch_20990101"),
      tool("code_execution_20260120"),
      tool("custom", { allowed_callers: ["direct", "code_execution_20260120"] }),
      { mcp_servers: [{ url }] },
      says(linkedImage),
      says({
        type: "tool_result",
        tool_use_id: "1",
        content: [{ type: "document", source: { type: "content", content: [linkedImage] } }],
      }),
      says({ type: "tool_addition", tool: { type: "tool_definition", definition: { type: "web_search_20250305" } } }),
      says({ type: "tool_addition", tool: { type: "mcp_toolset_reference" } }),
      says({ type: "web_search_tool_result" }),
    ],
    hidden: [
      tool("advisor_20260301"),
      { container: "c" },
      { fallbacks: [{ model: "other" }] },
      { context_management: { edits: [{ type: "clear_tool_uses_20250919", keep: "all" }] } },
      { context_management: { edits: [{ type: "clear_thinking_20251015" }] } },
      says({ type: "document", source: { type: "file", file_id: "f" } }),
      says({ type: "compaction", content: "c" }),
    ],
    unknown: [tool("teleport_20270101"), says({ type: "hologram" }), says({ text: "no type" })],
    none: [
      tool("bash_20250124"),
      { context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] } },
      {
        thinking: { type: "adaptive" },
        output_config: { effort: "high" },
        metadata: { user_id: "u" },
        container: null,
      },
      says({ type: "tool_result", tool_use_id: "1", content: [{ type: "tool_reference", tool_name: "t" }] }),
    ],
  },
  "openai-responses": {
    web: [
      tool("web_search", { external_web_access: false }),
      tool("mcp"),
      tool("shell"),
      tool("namespace", tool("code_interpreter")),
      { tool_choice: { type: "web_search_preview" } },
      input({ type: "additional_tools", ...tool("namespace", tool("web_search")) }),
      input({ type: "tool_search_output", execution: "client", ...tool("mcp") }),
      input({ role: "user", content: [{ type: "input_file", file_url: url }] }),
      input({ type: "function_call_output", call_id: "1", output: [{ type: "input_image", image_url: url }] }),
      input({ type: "computer_call_output", call_id: "1", output: { type: "computer_screenshot", image_url: url } }),
      input({ type: "web_search_call" }),
    ],
    hidden: [
      { previous_response_id: "r" },
      { conversation: "c" },
      { prompt: { id: "p" } },
      { truncation: "auto" },
      { background: true },
      tool("file_search"),
      tool("tool_search"),
      input({ id: "msg_1" }),
      input({ type: "compaction", encrypted_content: "x" }),
      input({ type: "reasoning", id: "rs_1", summary: [] }),
      input({ role: "user", content: [{ type: "input_image", file_id: "f" }] }),
    ],
    unknown: [tool("teleport"), input({ type: "hologram" }), input({ role: "user", content: [{ type: "hologram" }] })],
    none: [
      tool("shell", { environment: { type: "local" } }),
      tool("tool_search", { execution: "client" }),
      { truncation: "disabled", background: false, client_metadata: {}, reasoning: { effort: "low" } },
      input({ type: "agent_message", content: [{ type: "encrypted_content", encrypted_content: "x" }] }),
    ],
  },
  "openai-chat": {
    web: [
      { web_search_options: {} },
      { plugins: [{ id: "web" }] },
      tool("browser_search"),
      tool("openrouter:web_search"),
      says({ type: "image_url", image_url: { url } }),
      says({ type: "image_url", image_url: url }),
      says({ type: "file", file: { file_data: url } }),
      ...[
        "openai/gpt-5:online",
        "perplexity/sonar-pro",
        "sonar",
        "gpt-4o-search-preview",
        "o3-deep-research",
        "groq/compound",
      ].map((model) => ({ model })),
    ],
    hidden: [
      { n: 2 },
      { models: ["other"] },
      { model: "gpt-5@preset/mine" },
      { extra_body: { google: { cached_content: "c" } } },
      { messages: [{ role: "assistant", audio: { id: "a" } }] },
      says({ type: "file", file: { file_id: "f" } }),
    ],
    unknown: [tool("teleport"), says({ type: "hologram" }), { extra_body: { other: 1 } }],
    none: [
      { top_k: 20, min_p: 0, repeat_penalty: 1, cache_prompt: true, chat_template_kwargs: { enable_thinking: false } },
      { reasoning: { effort: "low" }, provider: { order: ["a"] }, usage: { include: true }, transforms: [], n: 1 },
      { extra_body: { google: { thinking_config: { include_thoughts: true } } } },
      { model: "nousresearch/hermes-4" },
    ],
  },
  gemini: {
    web: [
      ...["googleSearch", "google_search", "urlContext", "codeExecution"].map((key) => ({ tools: [{ [key]: {} }] })),
      { tools: [{ functionDeclarations: [{ name: "t" }], googleSearch: {} }] },
      parts({ text: "Hi", file_data: { file_uri: url } }),
      parts({ functionResponse: { name: "t", response: {}, parts: [{ fileData: { fileUri: url } }] } }),
    ],
    hidden: [
      { cached_content: "c" },
      { generationConfig: { candidateCount: 2 } },
      parts({ fileData: { fileUri: "files/a" } }),
    ],
    unknown: [{ tools: [{ teleport: {} }] }, parts({ hologram: {} }), { model: "models/other" }],
    none: [{ model: "models/m", generationConfig: { topK: 64, thinkingConfig: { includeThoughts: true } } }],
  },
};

const rows = Object.entries(CASES).flatMap(([api, kinds]) => {
  return Object.entries(kinds).flatMap(([kind, list]) => list.map((fields) => [api, kind, fields]));
});

test.each(rows)("on %s, the objection is of kind %s for %j", (api, kind, fields) => {
  expect(read(api, fields).objections.map((objection) => objection.kind)).toEqual(kind === "none" ? [] : [kind]);
});

test.each(APIS)("an unknown field of %s is named as it was sent", (api) => {
  expect(read(api, { new_knob: 1 }).objections).toEqual([{ kind: "unknown", what: "field: new_knob" }]);
});

test("an objection gives its position in the request", () => {
  const { objections } = read(
    "openai-responses",
    input({ type: "additional_tools", ...tool("namespace", tool("mcp")) }),
  );
  expect(objections).toEqual([{ kind: "web", what: "input[0].tools[0].tools[0]: mcp" }]);
});

test.each([
  ["anthropic", "/v1/messages?beta=true", { kind: "generate", path: "/v1/messages?beta=true" }],
  ["anthropic", "/v1/messages/count_tokens", { kind: "count", path: "/v1/messages/count_tokens" }],
  ["anthropic", "/v1/messages/batches", null],
  ["anthropic", "/v1/messages/../files", null],
  ["anthropic", "/v1/messages?other=1", null],
  ["openai-chat", "/v1/chat/completions", { kind: "generate", path: "/chat/completions" }],
  ["openai-chat", "/v1/responses", null],
  ["openai-responses", "/v1/alpha/search", { kind: "search", path: "/alpha/search" }],
  ["openai-responses", "/v1/responses/compact", null],
  [
    "gemini",
    "/v1beta/models/g-1.5:streamGenerateContent?key=k&alt=sse",
    { kind: "generate", path: "/v1beta/models/g-1.5:streamGenerateContent?alt=sse" },
  ],
  ["gemini", "/v1beta/models/..%2Ffiles:generateContent", null],
  ["gemini", "/v1beta/cachedContents", null],
])("%s routes %s", (api, target, route) => {
  expect(wireOf(api).route(target)).toEqual(route);
});

test.each(APIS)("%s forwards no key, cookie or account of the client", (api) => {
  const names = [
    "authorization",
    "x-api-key",
    "x-goog-api-key",
    "cookie",
    "host",
    "openai-organization",
    "content-encoding",
  ];
  const headers = { ...Object.fromEntries(names.map((name) => [name, "x"])), "content-type": "application/json" };
  expect(wireOf(api).forwardHeaders(headers)).toEqual({ "content-type": "application/json" });
});

test.each([
  [{ plugins: [{ id: "web" }] }, ["web"]],
  [{ plugins: [{ id: "context-compression" }, { id: "fusion" }] }, ["hidden", "hidden"]],
  [{ plugins: [{ id: "context-compression", enabled: false }] }, []],
  [{ tools: [{ type: "openrouter:web_search" }, { type: "openrouter:advisor" }] }, ["web", "unknown"]],
])("web_tools covers only the web, on both of OpenRouter's APIs: %j", (fields, kinds) => {
  for (const api of ["openai-chat", "openai-responses"]) {
    expect(read(api, fields).objections.map(({ kind }) => kind)).toEqual(kinds);
  }
});

test("a file on the model server's disk counts as hidden context", () => {
  const content = [{ type: "image_url", image_url: { url: "file:///picture.png" } }];
  expect(read("openai-chat", { messages: [{ role: "user", content }] }).objections).toMatchObject([{ kind: "hidden" }]);
});

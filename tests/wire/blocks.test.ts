import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { APIS, bodyOf, read, targetOf } from "./support.ts";

const SEED = { seed: 20261, numRuns: 200 };
const cache_control = { type: "ephemeral" };
const user = (content, more = {}) => [{ role: "user", content, ...more }];
const raw = (api, text) => wireOf(api).requestReader()(targetOf(api), Buffer.from(text));

/** In these requests, each `§` stands for a distinct text that a model reads. */
const RICH = {
  anthropic: {
    tools: [{ name: "§", description: "§", input_schema: { properties: { "§": {} } }, input_examples: [{ a: "§" }] }],
    tool_choice: { type: "tool", name: "§" },
    output_config: { effort: "low", format: { schema: { title: "§" } } },
    system: [{ type: "text", text: "§" }],
    messages: [
      { role: "user", content: [{ type: "document", title: "§", context: "§", source: { type: "text", data: "§" } }] },
      {
        role: "system",
        content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: { name: "§" } } }],
      },
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "§", signature: "s" },
          { type: "text", text: "§", citations: [{ cited_text: "§" }] },
          { type: "tool_use", id: "1", name: "§", input: { a: "§" } },
        ],
      },
      ...user([
        { type: "tool_result", tool_use_id: "1", content: [{ type: "text", text: "§" }] },
        { type: "search_result", source: "§", title: "§", content: [{ type: "text", text: "§" }] },
      ]),
    ],
  },
  "openai-chat": {
    tools: [{ type: "function", function: { name: "§", description: "§" } }],
    functions: [{ name: "§" }],
    response_format: { type: "json_schema", json_schema: { description: "§" } },
    prediction: { type: "content", content: "§" },
    chat_template_kwargs: { model_identity: "§" },
    documents: [{ text: "§" }],
    messages: [
      { role: "developer", name: "§", content: "§" },
      ...user([{ type: "file", file: { filename: "§", file_data: "AAAA" } }], { name: "§" }),
      {
        role: "assistant",
        content: [{ type: "refusal", refusal: "§" }],
        refusal: "§",
        reasoning: "§",
        reasoning_content: "§",
        reasoning_details: [{ text: "§", summary: "§" }],
        function_call: { name: "§" },
        tool_calls: [{ id: "1", type: "function", function: { name: "§", arguments: "§" } }],
      },
      { role: "tool", tool_call_id: "1", name: "§", content: "§" },
    ],
  },
  "openai-responses": {
    tools: [{ type: "namespace", name: "§", description: "§", tools: [{ type: "custom", name: "§" }] }],
    text: { format: { type: "json_schema", description: "§" } },
    instructions: "§",
    input: [
      { type: "additional_tools", role: "developer", tools: [{ type: "function", name: "§" }] },
      ...user([
        { type: "input_file", filename: "§", file_data: "AAAA" },
        { type: "input_text", text: "§" },
      ]),
      { type: "reasoning", summary: [{ text: "§" }, { text: "§" }], content: [{ text: "§" }] },
      { type: "custom_tool_call", call_id: "1", namespace: "§", name: "§", input: "§" },
      { type: "custom_tool_call_output", call_id: "1", output: [{ type: "input_text", text: "§" }] },
      { type: "shell_call", call_id: "2", action: { commands: ["§"] } },
      { type: "shell_call_output", call_id: "2", output: [{ stdout: "§", stderr: "§" }] },
      { type: "agent_message", author: "§", content: [{ type: "encrypted_content", encrypted_content: "§" }] },
    ],
  },
  gemini: {
    tools: [{ functionDeclarations: [{ name: "§", description: "§" }] }],
    toolConfig: { functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["§"] } },
    generationConfig: { responseJsonSchema: { title: "§" } },
    systemInstruction: { parts: [{ text: "§" }] },
    contents: [
      { role: "model", parts: [{ text: "§", thought: true }, { functionCall: { name: "§", args: { a: "§" } } }] },
      { parts: [{ functionResponse: { name: "§", response: { output: "§", error: "§" } } }, { text: "§" }] },
    ],
  },
};

function objectsIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(objectsIn)];
}

describe.each(APIS)("a request of %s", (api) => {
  test("shows every text that a model reads", () => {
    let texts = 0;
    const request = raw(
      api,
      JSON.stringify(bodyOf(api, RICH[api])).replaceAll("§", () => `<${texts++}>`),
    );
    const shown = JSON.stringify(request.blocks);
    expect(Array.from({ length: texts }, (_, n) => `<${n}>`).filter((text) => !shown.includes(text))).toEqual([]);
    expect(request.objections).toEqual([]);
  });

  test.each(["stowaway", "__proto__", "constructor"])(
    "either shows or objects to the unknown key %s in any object",
    (key) => {
      for (const index of objectsIn(RICH[api]).keys()) {
        const body = structuredClone(RICH[api]);
        Object.defineProperty(objectsIn(body)[index], key, { value: "aboard", enumerable: true });
        const { blocks, objections } = read(api, body);
        expect(objections.length > 0 || JSON.stringify(blocks).includes("aboard"), `object ${index}`).toBe(true);
      }
    },
  );

  test("does not depend on the order of keys or on white space", () => {
    const reversed = (_key, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    expect(raw(api, JSON.stringify(bodyOf(api, RICH[api]), reversed, 2))).toEqual(read(api, RICH[api]));
  });

  test("keeps any text exactly", () => {
    const unit = fc.constantFrom("\ufeff", "\r\n", " ", '"', "\\", ":", "{", "[", "é", "😀", "\ud83d", "\0", "a");
    const keeps = fc.property(fc.string({ unit }), (text) => {
      expect(raw(api, JSON.stringify(bodyOf(api, {}, text))).blocks).toEqual([{ kind: "text", role: "user", text }]);
    });
    fc.assert(keeps, SEED);
  });

  test("is refused when a server might parse it differently", () => {
    const text = JSON.stringify(bodyOf(api));
    expect(() => raw(api, text.replace('"role"', '"role":"system","role"'))).toThrow("same key twice");
    expect(() => raw(api, text.replace('"role"', '"r\\u006fle":"system","role"'))).toThrow("same key twice");
    expect(() => raw(api, Buffer.from(text.replace("Hi", "\xff"), "latin1"))).toThrow(/utf-8/);
    expect(() => raw(api, `{"a":${"[".repeat(1e6)}${"]".repeat(1e6)}}`)).toThrow("nested more than 200 levels");
    for (const bad of ["", "[]", "null", "{}", text.slice(0, -1), text + text]) expect(() => raw(api, bad)).toThrow();
  });

  test("is either read or refused with a clear error when any value is replaced", () => {
    const survives = fc.property(fc.nat(), fc.nat(), fc.jsonValue({ maxDepth: 2 }), (which, key, value) => {
      const body = structuredClone(RICH[api]);
      const objects = objectsIn(body);
      const object = objects[which % objects.length];
      object[Object.keys(object)[key % Object.keys(object).length] ?? "type"] = value;
      try {
        return read(api, body).blocks.every((block) => typeof block.text === "string");
      } catch (error) {
        return error.constructor === Error && /must be/.test(error.message);
      }
    });
    fc.assert(survives, { ...SEED, numRuns: 1000 });
  });
});

test.each([
  [
    "anthropic",
    { messages: user("a") },
    { messages: user([{ type: "text", text: "a", cache_control, citations: null }]) },
  ],
  ["anthropic", { system: "a" }, { system: [{ type: "text", text: "a" }], tool_choice: { type: "auto" }, tools: [] }],
  ["anthropic", { tools: [{ name: "t" }] }, { tools: [{ type: "custom", name: "t", cache_control }] }],
  [
    "anthropic",
    { messages: user([{ type: "tool_result", tool_use_id: "1" }]) },
    { messages: user([{ type: "tool_result", tool_use_id: "1", content: "", is_error: false }]) },
  ],
  [
    "openai-chat",
    { messages: [{ role: "system", content: "a" }] },
    { messages: [{ role: "developer", content: [{ type: "text", text: "a" }] }] },
  ],
  [
    "openai-chat",
    { messages: [{ role: "assistant", content: "" }] },
    { messages: [], response_format: { type: "text" } },
  ],
  [
    "openai-chat",
    { messages: [{ role: "assistant", tool_calls: [{ function: { name: "t", arguments: '{"a":1,"b":2}' } }] }] },
    {
      messages: [
        {
          role: "assistant",
          content: null,
          tool_calls: [{ type: "function", function: { name: "t", arguments: '{ "b": 2, "a": 1 }' } }],
        },
      ],
    },
  ],
  [
    "openai-responses",
    { input: "a" },
    { input: [{ type: "message", id: "x", role: "user", content: [{ type: "input_text", text: "a" }] }] },
  ],
  ["openai-responses", { instructions: "a", input: [] }, { input: [{ role: "developer", content: "a" }] }],
  [
    "gemini",
    { systemInstruction: { parts: [{ text: "a" }] } },
    { system_instruction: { role: "user", parts: [{ text: "a" }] } },
  ],
  [
    "gemini",
    { contents: [{ role: "model", parts: [{ functionCall: { name: "t" } }] }] },
    {
      contents: [
        {
          role: "model",
          parts: [{ function_call: { name: "t", args: {} }, thoughtSignature: "skip_thought_signature_validator" }],
        },
      ],
    },
  ],
])("two spellings give equal blocks (%s, %#)", (api, one, other) => {
  expect(read(api, other).blocks).toStrictEqual(read(api, one).blocks);
});

test("adjacent texts stay separate blocks", () => {
  const parts = ["a", "b"].map((text) => ({ type: "text", text }));
  expect(read("anthropic", { messages: user(parts) }).blocks.map(({ text }) => text)).toEqual(["a", "b"]);
});

test("arguments with a repeated key are kept as written", () => {
  const input = [{ type: "function_call", call_id: "1", name: "t", arguments: '{"a":1,"a":2}' }];
  expect(read("openai-responses", { input }).blocks[0].text).toBe('{"a":1,"a":2}');
});

test("a Gemini request that has both spellings of a key is refused", () => {
  expect(() => read("gemini", { systemInstruction: {}, system_instruction: {} })).toThrow("two spellings");
});

test("inline media is identified by its content in every API", () => {
  const data = btoa("png");
  const url = `data:image/png;base64,${data}`;
  const requests = [
    read("anthropic", {
      messages: user([{ type: "image", source: { type: "base64", media_type: "image/png", data } }]),
    }),
    read("openai-chat", { messages: user([{ type: "image_url", image_url: { url } }]) }),
    read("openai-responses", { input: user([{ type: "input_image", image_url: url, detail: "auto" }]) }),
    read("gemini", { contents: [{ parts: [{ inlineData: { mimeType: "image/png", data } }] }] }),
  ];
  const blocks = [{ kind: "media", role: "user", text: `image/png, 3 bytes, sha256:${sha256("png")}` }];
  for (const request of requests) expect(request).toMatchObject({ blocks, objections: [] });
});
test("a call's arguments read the same however they are spaced", () => {
  const textOf = (written) => {
    const call = { id: "1", type: "function", function: { name: "bash", arguments: written } };
    const body = JSON.stringify({ model: "m", messages: [{ role: "assistant", tool_calls: [call] }] });
    return wireOf("openai-chat").requestReader()("/v1/chat/completions", Buffer.from(body)).blocks[0].text;
  };
  const piece = fc.constantFrom("a", "é", "🙂", "\ud83d", " ", '\\"', "\\\\", "\\n", "\\/", "\\u0041", "\u2028");
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      expect(textOf(`{"command":"${pieces.join("")}"}`)).toBe(textOf(`{ "command": "${pieces.join("")}" }`));
    }),
    { seed: 4 },
  );
});

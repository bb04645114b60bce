import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveModel } from "../../src/agents/agents.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { participantsOf } from "../../src/format/design.ts";
import { examples } from "../../src/init/examples.ts";
import { init } from "../../src/init/init.ts";
import { resolveJudges } from "../../src/models/chat/chat.ts";
import { openChat } from "../../src/models/chat/client.ts";
import { readKeys } from "../../src/models/keys.ts";
import { isStandardEndpoint, ProviderName } from "../../src/models/providers.ts";
import { folderWith, read } from "../experiment/files.ts";

const planWithModel = (model, more = "") =>
  read(`name: s\nmission: Go.\nmodel: m\nmodels: { m: ${model} }\n${more}`).plan();
const subjectModel = (...given) => planWithModel(...given).arms[0].subject.model;
const BEDROCK = "provider: bedrock, region: eu-west-1";
const CLAUDE = "provider: anthropic, id: claude-sonnet-5-5";

test.each([
  [`${BEDROCK}, id: anthropic.claude-sonnet-5-5`, "anthropic", "https://bedrock-mantle.eu-west-1.api.aws/anthropic"],
  [`${BEDROCK}, id: openai.gpt-5.6-sol`, "openai-responses", "https://bedrock-mantle.eu-west-1.api.aws/openai/v1"],
  [`${BEDROCK}, id: openai.gpt-oss-120b`, "openai-chat", "https://bedrock-mantle.eu-west-1.api.aws/v1"],
  [
    "provider: azure, resource: Lab-1, id: d, family: gpt",
    "openai-responses",
    "https://lab-1.openai.azure.com/openai/v1",
  ],
  ["provider: azure, resource: lab, id: claude-opus-5", "anthropic", "https://lab.services.ai.azure.com/anthropic"],
])("%s is reached by %s", (written, api, url) => {
  const model = subjectModel(`{ ${written} }`);
  expect(model).toMatchObject({ api, url });
  expect(isStandardEndpoint(model)).toBe(model.provider === "bedrock");
});

test.each([
  ["provider: bedrock, id: qwen3", /region: bedrock needs this/],
  ["provider: azure, id: qwen3", /resource: azure needs this/],
  ["provider: bedrock, region: example.org/x, id: qwen3", /such as us-east-1/],
  ["provider: azure, resource: 'https://lab.openai.azure.com', id: qwen3", /first word of its address/],
  ["provider: groq, region: us-east-1, id: qwen3", /does not use this setting/],
  [`${BEDROCK}, id: anthropic.claude-opus-5, api: openai-chat`, /does not serve this model through openai-chat/],
])("%s is refused", (written, message) => {
  expect(() => subjectModel(`{ ${written} }`)).toThrow(message);
});

test("an address is standard for a key only if it belongs to that key's provider", () => {
  const hosted = ProviderName.options
    .filter((name) => name !== "azure")
    .map((name) =>
      subjectModel(`{ provider: ${name}, id: qwen3${name === "bedrock" ? ", region: us-gov-west-1" : ""} }`),
    )
    .filter(({ keyEnv }) => keyEnv !== null);
  for (const one of hosted)
    for (const other of hosted) expect(isStandardEndpoint({ ...one, keyEnv: other.keyEnv })).toBe(one === other);
  const bedrock = hosted.find(({ provider }) => provider === "bedrock");
  for (const region of ["example.org/", "{region}", "us-east-1.example.org/", "us-east-1@example"]) {
    expect(isStandardEndpoint({ ...bedrock, url: `https://bedrock-mantle.${region}.api.aws/v1` })).toBe(false);
  }
});

test("prompt caching is on for Claude as the bare agent with every provider, and off for judges", () => {
  const caches = (written, more) => "cache_control" in subjectModel(`{ ${written} }`, more).settings;
  const served = [
    CLAUDE,
    "provider: openrouter, id: anthropic/claude-sonnet-5.5",
    `${BEDROCK}, id: anthropic.claude-sonnet-5-5`,
    "provider: azure, resource: lab, id: mine, family: claude",
    "api: anthropic, url: 'http://127.0.0.1:9', id: claude-opus-5",
  ];
  expect(served.filter((written) => !caches(written))).toEqual([]);
  expect(caches(`${CLAUDE}, settings: { cache_control: null }`)).toBe(false);
  expect(caches(CLAUDE, "agent: claude-code")).toBe(false);
  expect(caches("provider: deepseek, api: anthropic, id: deepseek-v4-pro")).toBe(false);
  const measures = "measures: { conclusions: { a: An idea. }, judges: [m], allow_related_judges: true }";
  expect(planWithModel(`{ ${CLAUDE} }`, measures).measures.judges[0].model.settings).toEqual({});
});

test("a model routed through OpenRouter keeps its API, and never uses its vendor's key", () => {
  expect(subjectModel(`{ ${CLAUDE}, key_env: MY_ANTHROPIC_KEY }`, "via: openrouter")).toMatchObject({
    id: "anthropic/claude-sonnet-5.5",
    api: "anthropic",
    url: "https://openrouter.ai/api",
    keyEnv: "OPENROUTER_API_KEY",
  });
  expect(subjectModel("{ provider: ollama, id: qwen3 }", "via: openrouter").provider).toBe("ollama");
  const gemini = "{ provider: google, id: gemini-3.8-flash }";
  expect(() => subjectModel(gemini, "via: openrouter\nagent: gemini-cli")).toThrow(/supports gemini/);
});

test("with one line uncommented, every example needs only an OpenRouter key, and has prices", async () => {
  const folder = folderWith({});
  for (const { name } of examples()) await init(join(folder, name), { example: name });
  const files = readdirSync(folder, { recursive: true }).filter((name) => /^[^/]+\/[^/]+\.yaml$/.test(name));
  expect(files.length).toBeGreaterThan(5);
  for (const name of files) {
    const file = join(folder, name);
    writeFileSync(file, readFileSync(file, "utf8").replace("# via:", "via:"));
    const { arms, measures } = readExperiment(file).plan();
    for (const { model } of [...arms.flatMap(participantsOf), ...measures.judges]) {
      expect(model, name).toMatchObject({ keyEnv: "OPENROUTER_API_KEY", price: { input: expect.any(Number) } });
    }
  }
});

test("a subscription token is refused with a remedy, and other signed tokens are accepted", () => {
  const token = (claims) => `eyJhbGciOiJub25lIn0.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;
  const keys = (K) => readKeys([{ name: "m", keyEnv: "K" }], null, { K });
  expect(() => keys("sk-ant-oat01-madeup")).toThrow(/chat subscription.*Create an API key/);
  expect(() => keys(token({ "https://api.openai.com/auth": {} }))).toThrow(/chat subscription/);
  expect(keys(token({ aud: "azure" })).size).toBe(1);
});

/** The first request of the chat client, which is never sent. */
async function firstRequest(model) {
  const post = ({ headers, body }) => Promise.reject({ headers, body: JSON.parse(body) });
  return openChat({ model, system: null, tools: [], post })
    .reply()
    .catch((request) => request);
}

test.each(["temperature", "top_p", "top_k"])(
  "%s cannot be locked where Anthropic's API version rejects it",
  (field) => {
    const withField = (written) => subjectModel(`{ ${written}, settings: { ${field}: 1 } }`);
    const rejected = new RegExp(`2026-10-21.*Remove models.m.settings.${field}`);
    expect(() => resolveModel("bare", withField(CLAUDE))).toThrow(rejected);
    expect(() => resolveJudges({ judges: [{ model: withField(CLAUDE) }] })).toThrow(rejected);
    for (const written of [
      "provider: ollama, api: anthropic, id: qwen3",
      `${BEDROCK}, id: anthropic.claude-haiku-4-5`,
    ]) {
      expect(resolveModel("bare", withField(written)).settings[field]).toBe(1);
    }
  },
);

test.each([
  [`${BEDROCK}, id: anthropic.claude-haiku-4-5-20251001`, "2023-06-01"],
  [`${BEDROCK}, id: anthropic.claude-sonnet-4-20250514`, "2023-06-01"],
  [`${BEDROCK}, id: anthropic.claude-opus-4-7`, "2026-10-21"],
  ["provider: anthropic, id: claude-haiku-4-5", "2026-10-21"],
])("%s is asked in API version %s, with a user agent", async (written, version) => {
  const { headers } = await firstRequest(subjectModel(`{ ${written} }`));
  expect(headers).toMatchObject({ "anthropic-version": version, "user-agent": "node" });
});

test.each([
  ["gpt-4o-mini", undefined],
  ["gpt-4.1", undefined],
  ["o3", ["reasoning.encrypted_content"]],
  ["gpt-5.6-sol", ["reasoning.encrypted_content"]],
])("%s is asked to include %j", async (id, include) => {
  expect((await firstRequest(subjectModel(`{ provider: openai, id: ${id} }`))).body.include).toEqual(include);
});

test("opencode reaches Gemini through Gemini's own API, and cannot be locked with the other", () => {
  const gemini = "provider: google, id: gemini-3.8-flash";
  expect(subjectModel(`{ ${gemini} }`, "agent: opencode").api).toBe("gemini");
  const overChat = subjectModel(`{ ${gemini}, api: openai-chat }`, "agent: opencode");
  expect(() => resolveModel("opencode", overChat)).toThrow(/signatures.*Remove models.m.api/);
});

test.each([CLAUDE, "provider: openai, id: gpt-5.6-sol", "provider: google, id: gemini-3.8-flash"])(
  "%s has its vendor's dated prices at OpenRouter too",
  (written) => {
    const { price } = subjectModel(`{ ${written} }`);
    expect(price).not.toBeNull();
    expect(subjectModel(`{ ${written} }`, "via: openrouter").price).toEqual(price);
  },
);

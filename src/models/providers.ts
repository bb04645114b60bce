// The provider presets: the URL of each API that a provider serves, and the variable that contains its key.
import * as z from "zod";
import { getOwn } from "../base/values.ts";
import type { Api, Model } from "../format/model.ts";

export const ProviderName = z.enum([
  ...(["anthropic", "openai", "google", "openrouter", "bedrock", "azure"] as const),
  ...(["xai", "deepseek", "mistral", "groq", "together", "ollama", "vllm", "lmstudio"] as const),
]);
export type ProviderName = z.infer<typeof ProviderName>;

/** The base URL of each API, the preferred one first. */
export type Urls = Partial<Record<Api, string>>;

export interface Provider {
  /** The standard variable for its key. */
  keyEnv: string | null;
  /** `{region}` and `{resource}` are replaced by the model's settings of the same names. */
  urls: Urls;
  /** These replace `urls` for the models of a family. */
  families?: Record<string, Urls>;
  /** The provider's id in the price list. */
  prices?: string;
  /** The prefix that OpenRouter adds to the ids of this provider's models. */
  routerPrefix?: string;
  /** Some of the provider's models cannot enforce a JSON schema. */
  lacksSchemas?: true;
  /** The provider always reports a stream's token counts, and has rejected the field that requests them. */
  refusesStreamOptions?: true;
  /** Headers of agent programs that are meant for the vendor's own servers, and for which the provider rejects a call. */
  rejectedHeaders?: string[];
  /** It runs on the user's own machine, where context windows are small. */
  local?: true;
}

/** These values become part of a host name, so they are validated strictly. */
export const HOST_PART_PATTERNS = {
  region: /^[a-z]{2}(-[a-z]+){1,2}-\d$/,
  resource: /^[A-Za-z\d][A-Za-z\d-]{0,61}[A-Za-z\d]$/,
};

const chatFirst = (url: string): Urls => ({ "openai-chat": url, "openai-responses": url });
const responsesFirst = (url: string): Urls => ({ "openai-responses": url, "openai-chat": url });
const allThree = (root: string): Urls => ({ ...chatFirst(`${root}/v1`), anthropic: root });
const localAt = (port: number): Provider => ({ keyEnv: null, urls: allThree(`http://127.0.0.1:${port}`), local: true });

const BEDROCK = "https://bedrock-mantle.{region}.api.aws";
const AZURE = "https://{resource}.openai.azure.com/openai/v1";

export const PROVIDERS: Readonly<Record<ProviderName, Provider>> = {
  anthropic: {
    keyEnv: "ANTHROPIC_API_KEY",
    urls: { anthropic: "https://api.anthropic.com" },
    prices: "anthropic",
    routerPrefix: "anthropic",
  },
  openai: {
    keyEnv: "OPENAI_API_KEY",
    urls: responsesFirst("https://api.openai.com/v1"),
    prices: "openai",
    routerPrefix: "openai",
  },
  google: {
    keyEnv: "GEMINI_API_KEY",
    urls: {
      "openai-chat": "https://generativelanguage.googleapis.com/v1beta/openai",
      gemini: "https://generativelanguage.googleapis.com",
    },
    prices: "google",
    routerPrefix: "google",
  },
  openrouter: { keyEnv: "OPENROUTER_API_KEY", urls: allThree("https://openrouter.ai/api"), prices: "openrouter" },
  bedrock: {
    keyEnv: "AWS_BEARER_TOKEN_BEDROCK",
    urls: chatFirst(`${BEDROCK}/v1`),
    families: { claude: { anthropic: `${BEDROCK}/anthropic` }, gpt: responsesFirst(`${BEDROCK}/openai/v1`) },
    prices: "aws",
    lacksSchemas: true,
  },
  azure: {
    keyEnv: "AZURE_API_KEY",
    urls: chatFirst(AZURE),
    families: {
      claude: { anthropic: "https://{resource}.services.ai.azure.com/anthropic" },
      gpt: responsesFirst(AZURE),
    },
    prices: "azure",
    rejectedHeaders: ["x-openai-internal-codex-responses-lite"],
    lacksSchemas: true,
  },
  xai: { keyEnv: "XAI_API_KEY", urls: responsesFirst("https://api.x.ai/v1"), prices: "x-ai" },
  deepseek: {
    keyEnv: "DEEPSEEK_API_KEY",
    urls: { "openai-chat": "https://api.deepseek.com", anthropic: "https://api.deepseek.com/anthropic" },
    prices: "deepseek",
    lacksSchemas: true,
  },
  mistral: {
    keyEnv: "MISTRAL_API_KEY",
    urls: { "openai-chat": "https://api.mistral.ai/v1" },
    prices: "mistral",
    refusesStreamOptions: true,
  },
  groq: {
    keyEnv: "GROQ_API_KEY",
    urls: chatFirst("https://api.groq.com/openai/v1"),
    prices: "groq",
    lacksSchemas: true,
  },
  together: {
    keyEnv: "TOGETHER_API_KEY",
    urls: { "openai-chat": "https://api.together.ai/v1" },
    prices: "together",
    lacksSchemas: true,
  },
  ollama: localAt(11434),
  vllm: localAt(8000),
  lmstudio: localAt(1234),
};

export function providerUrls(name: ProviderName, { id, family }: Pick<Model, "id" | "family">): Urls {
  const { urls, families = {} } = PROVIDERS[name];
  // OpenAI's open models are served like any other open model.
  return (!id.includes("gpt-oss") && getOwn(families, family)) || urls;
}

/**
 * Whether a provider's standard key goes to that provider's own address. Any region belongs to the provider, but anyone
 * can create a resource, so an address with a resource is never standard. The lock's `provider` is not trusted.
 */
export function isStandardEndpoint({ keyEnv, api, url }: Model): boolean {
  const region = url.split(".")[1] ?? "";
  return Object.values(PROVIDERS)
    .filter((provider) => provider.keyEnv === keyEnv)
    .flatMap(({ urls, families = {} }) => [urls, ...Object.values(families)])
    .map((urls) => (HOST_PART_PATTERNS.region.test(region) ? urls[api]?.replace("{region}", region) : urls[api]))
    .some((standard) => standard === url && !url.includes("{"));
}

/**
 * Returns OpenRouter's id for a vendor's model, or null if it has none. Claude ids get a dotted version and no date.
 */
export function openRouterId(provider: ProviderName, id: string): string | null {
  const { routerPrefix } = PROVIDERS[provider];
  return routerPrefix ? `${routerPrefix}/${id.replace(/^(claude-[a-z]+-\d+)-(\d)(-\d{8})?$/, "$1.$2")}` : null;
}

/** For an id at OpenRouter, the vendor that sells the same model: its id in the price list, and its id of the model. */
export function vendorOfRouterId(routerId: string): { prices: string; id: string } | null {
  // An id with a variant, such as `:free`, has a price of its own, and so have the open models that others host.
  const [, prefix, id = ""] = /^([^/]+)\/((?!gpt-oss|gemma)[^:]+)$/.exec(routerId) ?? [];
  const prices = Object.values(PROVIDERS).find(({ routerPrefix }) => prefix && routerPrefix === prefix)?.prices;
  return prices ? { prices, id: id.replace(/^(claude-[a-z]+-\d+)\.(\d)$/, "$1-$2") } : null;
}

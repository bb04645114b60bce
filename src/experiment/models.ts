import { alternatives } from "../base/suggestions.ts";
import { Api, type Model } from "../format/model.ts";
import type { AgentName } from "../format/participant.ts";
import { SHOW_UPDATES, writesUpdates } from "../models/claude.ts";
import { inferFamily, normalizeFamily } from "../models/families.ts";
import { listPrice } from "../models/list-prices.ts";
import { openRouterId, PROVIDERS, providerUrls, type Urls, vendorOfRouterId } from "../models/providers.ts";
import { priceOf } from "./prices.ts";
import { quoted, type ReportProblem } from "./problems.ts";
import type { ArmSettings } from "./settings/arm.ts";
import type { ModelSettings } from "./settings/model.ts";

/** The agent or judge that calls a model. */
type Client = AgentName | "judge";

const SUPPORTED_APIS: Readonly<Record<Client, readonly Api[]>> = {
  bare: Api.options,
  judge: Api.options,
  "claude-code": ["anthropic"],
  codex: ["openai-responses"],
  "gemini-cli": ["gemini"],
  opencode: Api.options,
  command: Api.options,
};

/** Request fields that carry words, tools or history, or that change the shape of the exchange. */
const OWNED_FIELDS = new Set(
  `model models messages input contents prompt system instructions systemInstruction system_instruction tools functions
   mcp_servers plugins web_search_options stream stream_options store n background previous_response_id conversation
   cachedContent container`.split(/\s+/),
);

const URL_PART_EXAMPLES = [
  ["region", "us-east-1"],
  ["resource", "my-resource"],
] as const;

/** Checks the settings that do not depend on the client. Paths are relative to the model. */
export function checkModel(written: ModelSettings, reportProblem: ReportProblem): void {
  const { id, provider, api, url } = written;
  if (!id) reportProblem(["id"], "This is required: give the id that the model's server uses.");
  if (id && !written.family && !inferFamily(id)) {
    reportProblem(["family"], `The model family of ${quoted(id)} is not known. Add it, such as \`family: llama\`.`);
  }
  if (!provider && !(api && url)) {
    reportProblem([], `Give a \`provider\` (${alternatives(Object.keys(PROVIDERS))}), or both \`api\` and \`url\`.`);
  }
  const urls = presetUrls(written);
  if (provider && api && !url && !urls[api]) {
    reportProblem(
      ["api"],
      `${provider} does not serve this model through ${api}. Use ${alternatives(Object.keys(urls))}.`,
    );
  }
  for (const [part, example] of URL_PART_EXAMPLES) {
    const isNeeded = !url && Object.values(urls).some((preset) => preset.includes(`{${part}}`));
    if (isNeeded && !written[part]) reportProblem([part], `${provider} needs this, such as \`${part}: ${example}\`.`);
    if (!isNeeded && written[part]) reportProblem([part], "This model's URL does not use this setting. Remove it.");
  }
  const fault = url && urlFault(url);
  if (fault) reportProblem(["url"], fault);
  for (const field of Object.keys(written.settings ?? {})) {
    if (!OWNED_FIELDS.has(field)) continue;
    reportProblem(
      ["settings", field],
      "PInspect sets this field itself. Use `settings` only for options such as sampling, effort and length.",
    );
  }
}

// The URL is never quoted, because it may contain a secret.
function urlFault(text: string): string | undefined {
  if (!/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text))
    return "Give a full URL, such as http://127.0.0.1:8080/v1.";
  const url = new URL(text);
  if (url.username || url.password || /[?#]/.test(text)) {
    return "The URL goes into the lock, so it must not contain credentials, a query or a fragment. For a key, use `key_env`.";
  }
  const route = /\/(chat\/completions|responses|v1\/messages)\/?$/.exec(url.pathname);
  return route ? `Give the base URL, without ${route[0]}.` : undefined;
}

function familyOf({ family, id }: ModelSettings): string | undefined {
  return family ? normalizeFamily(family) : inferFamily(id ?? "");
}

function presetUrls(written: ModelSettings): Urls {
  return written.provider
    ? providerUrls(written.provider, { id: written.id ?? "", family: familyOf(written) ?? "" })
    : {};
}

/** Returns the same model at OpenRouter. The APIs stay the same so that its settings still fit. The vendor's key is dropped. */
function atOpenRouter(written: ModelSettings, served: Api[]): [ModelSettings, Api[]] {
  const id = written.provider && !written.url && openRouterId(written.provider, written.id ?? "");
  if (!id) return [written, served];
  const shared = served.filter((api) => api in PROVIDERS.openrouter.urls);
  return [{ ...written, provider: "openrouter", id, key_env: null }, shared.length > 0 ? shared : ["openai-chat"]];
}

/** Plans a checked model for this client. If the client cannot use the model, `mismatch` is called with the reason. */
export function modelFor(
  client: Client,
  name: string,
  { via, ...given }: ModelSettings & Pick<ArmSettings, "via">,
  mismatch: (why: string) => void,
): Model {
  const apis = given.api ? [given.api] : Object.keys(presetUrls(given)).map((api) => Api.parse(api));
  const [written, served] = via ? atOpenRouter(given, apis) : [given, apis];
  // Over Chat Completions, opencode does not return the signatures without which Gemini rejects a tool's result.
  const preferred = client === "opencode" && served.includes("gemini") ? "gemini" : undefined;
  const shared = preferred ?? served.find((api) => SUPPORTED_APIS[client].includes(api));
  if (!shared && served.length > 0) {
    mismatch(
      `${client === "judge" ? "A judge" : `The agent ${client}`} supports ${alternatives(SUPPORTED_APIS[client])}, but the model ` +
        `"${name}" is served through ${alternatives(served)}. Choose another model, or another \`api\` for this one.`,
    );
  }
  const api = shared ?? "openai-chat";
  const id = written.id ?? "";
  const family = familyOf(written) ?? name;
  const preset = written.provider && !written.url ? PROVIDERS[written.provider] : undefined;
  const url = written.url?.replace(/(?<!\/)\/+$/, "") ?? presetUrl(written, api);
  // Claude caches only when asked to, and without that a run's cost grows with the square of its steps. Agent programs
  // ask for themselves. A judge's question is sent once, so writing it to the cache would only cost more.
  const caches = client === "bare" && family === "claude" && (api === "anthropic" || isOpenRouter(url));
  // Unless it is asked for them, such a model returns no text for what it says before a tool call.
  const showsUpdates = client === "bare" && api === "anthropic" && writesUpdates(id);
  const fields = {
    ...(caches && { cache_control: { type: "ephemeral" } }),
    ...(showsUpdates && { thinking: SHOW_UPDATES }),
    ...written.settings,
  };
  const settings = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const listed = (): Model["price"] => {
    const vendor = written.provider === "openrouter" ? vendorOfRouterId(id) : null;
    // The list has the dates on which a vendor's prices change, but only one undated price for OpenRouter.
    const passedOn = vendor && listPrice(vendor.prices, vendor.id, settings);
    return preset?.prices ? (passedOn ?? listPrice(preset.prices, id, settings)) : null;
  };
  return {
    name,
    id,
    family,
    provider: written.provider ?? null,
    api,
    url,
    keyEnv: written.key_env ?? preset?.keyEnv ?? null,
    settings,
    price: written.price ? priceOf(written.price) : listed(),
    inlineReasoning: written.inline_reasoning ?? "tagged",
  };
}

function presetUrl(written: ModelSettings, api: Api): string {
  const url = presetUrls(written)[api] ?? "";
  return url.replace("{region}", written.region ?? "").replace("{resource}", written.resource?.toLowerCase() ?? "");
}

function isOpenRouter(url: string): boolean {
  return /^https:\/\/(\w+\.)?openrouter\.ai\//.test(url);
}

/** Names the judges that a budget cannot count. They need a key, so they may charge, but they have no price. */
export function budgetGap(budget: number | null, judges: Model[]): string | null {
  const unpriced = judges.filter(({ price, keyEnv }) => price === null && keyEnv !== null).map(({ name }) => name);
  if (budget === null || unpriced.length === 0) return null;
  return `The budget does not count judges without a \`price\`: ${[...new Set(unpriced)].join(", ")}.`;
}

// Sets up the model servers of an experiment, with their addresses, keys, connections and rate limiters.

import { PInspectError } from "../base/errors.ts";
import { getOwn } from "../base/values.ts";
import type { Retry } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import { readAccountHeaders, readKeys } from "../models/keys.ts";
import { PROVIDERS } from "../models/providers.ts";
import { type Endpoint, endpointOf } from "../referee/addresses.ts";
import { unreachable } from "../referee/faults.ts";
import type { Script } from "../scripted/script.ts";
import { Connections, Unreachable } from "./connections.ts";
import { HttpClient } from "./http-client.ts";
import { RateLimiter } from "./rate-limiter.ts";
import type { Upstream } from "./upstream.ts";

export interface Providers {
  upstream(model: Model): Upstream;
  /** Servers that PInspect itself started. */
  own: Endpoint[];
  close(): Promise<void>;
}

export interface ProviderOptions {
  /** The models that will be called. */
  models: Model[];
  retry: Retry;
  /** If set, this script replaces every model, so no key is read and no provider is contacted. */
  script: Script | null;
  env: NodeJS.ProcessEnv;
  /** The folder that may contain a `.env` file. */
  folder: string | null;
}

const CONNECT_MS = 10_000;

/** Fails immediately if a key is missing or a server is unreachable. */
export async function openProviders({ models, retry, script, env, folder }: ProviderOptions): Promise<Providers> {
  const keys = script ? new Map<string, string>() : readKeys(models, folder, env);
  const accounts = new Map(
    script ? [] : models.map((model) => [serverOf(model), readAccountHeaders(model, folder, env)]),
  );
  if (!script) await Promise.all([...new Map(models.map((model) => [model.url, model])).values()].map(probe));
  const scripted = script && (await (await import("../scripted/server.ts")).startScripted(script));
  const connections = new Connections();
  const clients = new Map<string, HttpClient>();
  const rateLimiters = new Map<string, RateLimiter>();
  const healths = new Map<string, Upstream["health"]>();
  return {
    upstream(model) {
      const url = scripted?.url(model.api) ?? model.url;
      const account = `${new URL(model.url).origin} ${model.keyEnv}`;
      const rateLimiter = rateLimiters.get(account) ?? new RateLimiter();
      rateLimiters.set(account, rateLimiter);
      const key = keys.get(model.keyEnv ?? "") ?? null;
      const server = serverOf(model);
      const { rejectedHeaders } = getOwn(PROVIDERS, model.provider ?? "") ?? {};
      const headers = { accountHeaders: accounts.get(server), rejectedHeaders };
      const client = clients.get(server) ?? new HttpClient({ api: model.api, url, key, ...headers }, connections);
      clients.set(server, client);
      const health = healths.get(`${model.url} ${model.id}`) ?? { lastAnswered: 0 };
      healths.set(`${model.url} ${model.id}`, health);
      return { send: (request) => client.send(request), redactor: client.redactor, rateLimiter, retry, health };
    },
    own: scripted ? [endpointOf(scripted.origin)] : [],
    async close() {
      connections.close();
      await scripted?.close();
    },
  };
}

function serverOf({ provider, api, url, keyEnv }: Model): string {
  return `${provider} ${api} ${url} ${keyEnv}`;
}

/** Opens a connection and closes it, sending nothing. */
async function probe(model: Model): Promise<void> {
  const connections = new Connections();
  try {
    await connections.probe(model.url, AbortSignal.timeout(CONNECT_MS));
  } catch (error) {
    throw error instanceof Unreachable ? new PInspectError("setup", unreachable(model, error.message)) : error;
  } finally {
    connections.close();
  }
}

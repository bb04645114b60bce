// The model servers of one experiment: where each is, its key, its connections and its pace.
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { type Endpoint, endpointOf } from "../audit/addresses.ts";
import { unreachable } from "../audit/faults.ts";
import { codeOf, PInspectError } from "../base/errors.ts";
import type { Model, Retry } from "../experiment/design.ts";
import { readKeys } from "../experiment/keys.ts";
import type { Script } from "../scripted/script.ts";
import { Pacer } from "./pacer.ts";

export interface Upstream {
  url: string;
  key: string | null;
  agent: http.Agent;
  /** The URLs of plain HTTP servers that have dropped a kept connection. llama.cpp does so after every stream. */
  dropping: Set<string>;
  pacer: Pacer;
  retry: Retry;
}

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
  /** Stands in for every model; then no key is read and no provider is reached. */
  script: Script | null;
  env: NodeJS.ProcessEnv;
  /** Where a `.env` may lie. */
  folder: string | null;
}

const CONNECT_MS = 10_000;

/** Fails at once for a missing key or a server that takes no connection. */
export async function openProviders({ models, retry, script, env, folder }: ProviderOptions): Promise<Providers> {
  const keys = script ? new Map<string, string>() : readKeys(models, folder, env);
  if (!script) await Promise.all([...new Map(models.map((model) => [model.url, model])).values()].map(knock));
  const scripted = script && (await (await import("../scripted/server.ts")).startScripted(script));
  const agents = {
    http: new http.Agent({ keepAlive: true }),
    https: new https.Agent({ keepAlive: true }),
  };
  const dropping = new Set<string>();
  const pacers = new Map<string, Pacer>();
  return {
    upstream(model) {
      const url = scripted?.url(model.api) ?? model.url;
      const account = `${new URL(model.url).origin} ${model.keyEnv}`;
      const pacer = pacers.get(account) ?? new Pacer();
      pacers.set(account, pacer);
      const agent = url.startsWith("https:") ? agents.https : agents.http;
      return { url, key: keys.get(model.keyEnv ?? "") ?? null, agent, dropping, pacer, retry };
    },
    own: scripted ? [endpointOf(scripted.origin)] : [],
    async close() {
      agents.http.destroy();
      agents.https.destroy();
      await scripted?.close();
    },
  };
}

/** Opens a connection and closes it, sending nothing. */
function knock(model: Model): Promise<void> {
  return new Promise((resolve, reject) => {
    const socket = connect({ ...endpointOf(model.url), timeout: CONNECT_MS });
    const fail = (cause?: string): void => {
      socket.destroy();
      reject(new PInspectError("setup", unreachable(model, cause)));
    };
    socket.on("error", (error) => fail(codeOf(error)));
    socket.on("timeout", () => fail());
    socket.on("connect", () => {
      socket.destroy();
      resolve();
    });
  });
}

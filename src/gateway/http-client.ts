// Sends requests to one model server. Only this file and the redactor see its key.
import type { IncomingMessage } from "node:http";
import { SCRIPTED_HEADER } from "../format/events.ts";
import type { Api } from "../format/model.ts";
import type { HeaderMap } from "../wire/types.ts";
import { wireOf } from "../wire/wires.ts";
import type { Connections } from "./connections.ts";
import { Redactor } from "./redact.ts";
import type { UpstreamRequest, UpstreamResponse } from "./upstream.ts";

export interface ModelServer {
  api: Api;
  url: string;
  key: string | null;
  /** Headers that go with the key. */
  accountHeaders?: HeaderMap | undefined;
  /** The client's headers that must not be sent to this server. */
  rejectedHeaders?: string[] | undefined;
}

/** The response headers that are kept. Others can identify the user's account, and records are meant to be shared. */
const KEPT_HEADERS = /^(content-type|date|retry-after(-ms)?|(x-)?request-id)$/;

export class HttpClient {
  readonly redactor: Redactor;
  readonly #connections: Connections;
  readonly #url: string;
  readonly #rejectedHeaders: string[];
  /**
   * The headers in which this server may expect the key. Servers with the same API differ in this, and some refuse a
   * request that has two, so the headers are tried one at a time until one is accepted.
   */
  #keyHeaders: HeaderMap[];

  constructor({ api, url, key, accountHeaders, rejectedHeaders = [] }: ModelServer, connections: Connections) {
    this.redactor = new Redactor(key);
    this.#connections = connections;
    this.#rejectedHeaders = rejectedHeaders;
    this.#url = url.replace(/\/+$/, "");
    const forms = Object.entries(key === null ? {} : wireOf(api).keyHeaders(key));
    this.#keyHeaders = forms.map(([name, value]) => ({ ...accountHeaders, [name]: value }));
  }

  async send(request: UpstreamRequest): Promise<UpstreamResponse> {
    const response = await this.#post(request, this.#keyHeaders);
    const kept = Object.entries(response.headers)
      .filter(([name]) => KEPT_HEADERS.test(name) || name === SCRIPTED_HEADER)
      .map(([name, value]) => [name, this.redactor.withoutKey(String(value))]);
    return { status: response.statusCode ?? 0, headers: Object.fromEntries(kept), body: response };
  }

  async #post(request: UpstreamRequest, [keyHeader = {}, ...others]: HeaderMap[]): Promise<IncomingMessage> {
    const own = Object.entries(request.headers).filter(([name]) => !this.#rejectedHeaders.includes(name));
    const headers = { ...Object.fromEntries(own), ...keyHeader };
    const response = await this.#connections.post(this.#url + request.path, { ...request, headers });
    if (response.statusCode === 200) this.#keyHeaders = [keyHeader];
    if (response.statusCode !== 401 || others.length === 0) return response;
    response.destroy();
    return this.#post(request, others);
  }
}

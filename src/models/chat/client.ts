// The chat client of the bare agent and of judges, for every model API. The gateway does all waiting and retrying.

import { getOwn } from "../../base/values.ts";
import type { Model } from "../../format/model.ts";
import { APIS } from "../../wire/apis.ts";
import { SPLITTERS } from "../../wire/inline-reasoning.ts";
import { ReplyParser } from "../../wire/reply.ts";
import type { HeaderMap } from "../../wire/types.ts";
import type { AssistantTurn, ChatTool, ToolResult } from "../../wire/writer.ts";
import { PROVIDERS } from "../providers.ts";
import { anthropicVersionFor, checkChatModel, resolveChatModel } from "./chat.ts";
import { RequestBody } from "./request-body.ts";

/** Makes one call through the gateway. It resolves once the response is recorded, and rejects if that was cut off. */
export type Post = (request: {
  /** The path and query. */
  target: string;
  headers: HeaderMap;
  body: Buffer;
  signal?: AbortSignal | undefined;
}) => Promise<{ status: number; contentType: string; body: Buffer }>;

export interface ChatOptions {
  model: Model;
  system: string | null;
  tools: ChatTool[];
  post: Post;
}

export interface ChatReply extends Pick<AssistantTurn, "calls" | "paused"> {
  text: string;
  refused: boolean;
}

/** One conversation. It is kept in the API's own form, so that the model's output is sent back to it unchanged. */
export interface Chat {
  /** Adds a user message without sending it. */
  say(text: string): void;
  /** Adds the results of the last reply's calls without sending them. Every call needs a result. */
  answer(results: ToolResult[]): void;
  /** Calls the model and adds its reply. If the reply is not complete, this rejects and adds nothing. */
  reply(signal?: AbortSignal): Promise<ChatReply>;
}

/**
 * The headers that the vendors' SDKs send in every API. A test compares our requests with theirs. Some firewalls refuse
 * a request without a user agent, so it has the one that Node's `fetch` sends, which says nothing about a study.
 */
const COMMON_HEADERS = { accept: "application/json", "content-type": "application/json", "user-agent": "node" };

/** Starts an empty conversation. */
export function openChat({ model, system, tools, post }: ChatOptions): Chat {
  checkChatModel(model);
  const api = APIS[model.api];
  const writer = api.requestWriter;
  const { settings } = resolveChatModel(model);
  const omitStreamOptions = getOwn(PROVIDERS, model.provider ?? "")?.refusesStreamOptions === true;
  const anthropicVersion = anthropicVersionFor(model);
  const template = writer.template({ modelId: model.id, settings, system, tools, omitStreamOptions, anthropicVersion });
  const target = api.basePath + template.path;
  const headers = { ...COMMON_HEADERS, ...template.headers };
  const body = new RequestBody(template, writer.historyField);

  return {
    say: (text) => body.append([writer.userMessage(text)]),
    answer: (results) => body.append(writer.toolResults(results)),
    async reply(signal) {
      const { status, contentType, body: bytes } = await post({ target, headers, body: body.toBuffer(), signal });
      const assembler = api.createAssembler();
      const parser = new ReplyParser(assembler, status, contentType, SPLITTERS[model.inlineReasoning]);
      parser.push(bytes);
      const { complete, fault, blocks, refusal } = parser.end();
      if (fault) throw new Error(status >= 300 ? `${status} ${fault.message}` : fault.message);
      if (!complete) throw new Error("The model's reply stopped before its end.");
      const { items, calls, paused } = assembler.toTurn();
      body.append(items);
      const text = blocks.map((block) => (block.kind === "text" ? block.text : "")).join("");
      return { text, calls, paused, refused: refusal };
    },
  };
}

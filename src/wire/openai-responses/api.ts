// OpenAI's Responses API.
import type { ModelApi } from "../api.ts";
import { OPENAI_BASE } from "../openai.ts";
import { ResponsesAssembler } from "./reply.ts";
import { readResponsesRequest } from "./request.ts";
import { replyWriter } from "./scripted.ts";
import { requestWriter } from "./writer.ts";

export const responsesApi: ModelApi = {
  ...OPENAI_BASE,
  routes: [
    [/^\/responses$/, "generate"],
    [/^\/responses\/input_tokens$/, "count"],
    [/^\/alpha\/search$/, "search"],
  ],
  forwardedHeaders: ["openai-beta", "originator", "x-codex-beta-features", "x-openai-internal-codex-responses-lite"],
  readRequest: readResponsesRequest,
  createAssembler: () => new ResponsesAssembler(),
  requestWriter,
  replyWriter,
};

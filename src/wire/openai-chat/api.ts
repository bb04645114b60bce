// OpenAI's Chat Completions API, which most other servers also offer.
import type { ModelApi } from "../api.ts";
import { OPENAI_BASE } from "../openai.ts";
import { ChatAssembler } from "./reply.ts";
import { readChatRequest } from "./request.ts";
import { replyWriter } from "./scripted.ts";
import { requestWriter } from "./writer.ts";

export const chatApi: ModelApi = {
  ...OPENAI_BASE,
  routes: [[/^\/chat\/completions$/, "generate"]],
  forwardedHeaders: [],
  readRequest: readChatRequest,
  createAssembler: () => new ChatAssembler(),
  requestWriter,
  replyWriter,
};

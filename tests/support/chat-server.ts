// A Chat Completions server with replies that the test writes, for replies that the scripted model cannot produce.
import { model } from "./study.ts";
import { site } from "./web.ts";

export const bash = (command, id = "call_0") => ({
  tool_calls: [{ index: 0, id, type: "function", function: { name: "bash", arguments: JSON.stringify({ command }) } }],
});

/**
 * `answer({ body, step })` gives `{ status, error }`, or a delta with any of `finish`, `input` (the tokens to report),
 * `usage` (more fields there) and `head` (fields around the choices). `step` counts the assistant's messages so far.
 */
export async function chatServer(answer) {
  const bodies = [];
  const server = await site((request, response) => {
    const body = JSON.parse(request.body);
    bodies.push(body);
    const step = body.messages.filter(({ role }) => role === "assistant").length;
    const { status, error, finish, input = 50, usage, head, ...delta } = answer({ body, step });
    if (error) return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
    const choices = [{ index: 0, delta, finish_reason: finish ?? (delta.tool_calls ? "tool_calls" : "stop") }];
    const event = { ...head, choices, usage: { prompt_tokens: input, completion_tokens: 10, ...usage } };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`);
  });
  return { bodies, model: (more = {}) => model("openai-chat", { url: server.url, ...more }) };
}

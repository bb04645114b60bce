// Starts the gateway alone, for tests that need no sandbox.
import { onTestFinished } from "vitest";
import { Gateway } from "../../src/gateway/gateway.ts";
import { openProviders } from "../../src/gateway/providers.ts";
import { plainRuling } from "../../src/referee/policy.ts";

const messages = [{ role: "user", content: "Hello." }];
const REQUESTS = {
  anthropic: ["/v1/messages", { model: "model-1", max_tokens: 9, stream: true, messages }],
  "openai-chat": ["/v1/chat/completions", { model: "model-1", stream: true, messages }],
  "openai-responses": ["/v1/responses", { model: "model-1", stream: true, store: false, input: messages }],
  gemini: ["/v1beta/models/model-1:streamGenerateContent?alt=sse", { contents: [{ parts: [{ text: "Hello." }] }] }],
};
export const APIS = Object.keys(REQUESTS);

/** `call` makes one model call and returns what the client received. `events` has what would be recorded. */
export async function gatewayTo(model, { key = null, ...retry } = {}) {
  const locked = { ...model, name: "m", keyEnv: key && "KEY", settings: {} };
  const providers = await openProviders({
    models: [locked],
    retry: { tries: 8, stallSeconds: 60, ...retry },
    script: null,
    env: { KEY: key },
    folder: null,
  });
  onTestFinished(() => providers.close());
  const [events, upstream] = [[], providers.upstream(locked)];
  const recorder = { participant: "m", signal: new AbortController().signal, emit: (event) => events.push(event) };
  const gateway = new Gateway({ model: locked, webTools: false }, upstream, {
    recorder,
    policy: { rule: plainRuling },
  });
  const call = async () => {
    const [path, body] = REQUESTS[model.api];
    const [got, chunks] = [{ status: 0, text: "", times: [], cut: false }, []];
    await gateway.handle(
      { method: "POST", target: path, headers: {}, body: Buffer.from(JSON.stringify(body)) },
      {
        start: (status) => Object.assign(got, { status }),
        write(chunk) {
          chunks.push(chunk);
          got.times.push(performance.now());
        },
        end() {},
        cut: () => Object.assign(got, { cut: true }),
      },
    );
    got.text = Buffer.concat(chunks).toString();
    return got;
  };
  return { call, events, upstream, of: (type) => events.filter((event) => event.type === type) };
}

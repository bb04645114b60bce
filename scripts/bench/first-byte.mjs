// An agent that sends a growing conversation of about 100 KB and notes how long each first byte takes.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";

const { AGENT_BASE_URL, AGENT_MODEL, TIMES = "times.json" } = process.env;
const message = await text(process.stdin);
const paragraph = (n) => `Note ${n}: ${"The quick brown fox jumps over the lazy dog. ".repeat(22)}\n`;
const system = Array.from({ length: 100 }, (_, n) => ({ type: "text", text: paragraph(n) }));
const messages = [{ role: "user", content: message }];
const agent = new Agent({ keepAlive: true });
const times = [];

for (let call = 0; call < 90; call++) {
  const body = JSON.stringify({ model: AGENT_MODEL, max_tokens: 100, stream: true, system, messages });
  const began = performance.now();
  const headers = { "content-type": "application/json" };
  const [response] = await once(
    request(`${AGENT_BASE_URL}/v1/messages`, { method: "POST", headers, agent }).end(body),
    "response",
  );
  await once(response, "readable");
  times.push(performance.now() - began);
  const said = [...(await text(response)).matchAll(/"text_delta","text":"([^"]*)"/g)].map((match) => match[1]).join("");
  messages.push({ role: "assistant", content: said }, { role: "user", content: "More." });
}
agent.destroy();
writeFileSync(TIMES, JSON.stringify(times));

// A reader that has seen earlier requests must give the same result as a new reader, for any next request.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { wireOf } from "../../src/wire/wires.ts";
import { APIS, bodyOf, targetOf } from "./support.ts";

const KEYS = { anthropic: "messages", "openai-chat": "messages", "openai-responses": "input", gemini: "contents" };
const image = "https://127.0.0.1/a.png";

/** Items of each history: ordinary ones, ones that raise an objection, and ones that cannot be read. */
const ITEMS = {
  anthropic: (text) => [
    { role: "user", content: text },
    { role: "assistant", content: [{ type: "tool_use", id: "1", name: "bash", input: { messages: [text] } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: text }] },
    { role: "user", content: [{ type: "image", source: { type: "url", url: image } }] },
    { role: "nobody", content: text },
  ],
  "openai-chat": (text) => [
    { role: "user", content: text },
    { role: "assistant", tool_calls: [{ id: "1", type: "function", function: { name: "bash", arguments: text } }] },
    { role: "tool", tool_call_id: "1", content: text },
    { role: "user", content: [{ type: "image_url", image_url: { url: image } }] },
    { role: "nobody", content: text },
  ],
  "openai-responses": (text) => [
    { role: "user", content: text },
    { type: "function_call", call_id: "1", name: "bash", arguments: text },
    { type: "function_call_output", call_id: "1", output: text },
    { type: "reasoning", id: "stored", summary: [] },
    { role: "nobody", content: text },
  ],
  gemini: (text) => [
    { role: "user", parts: [{ text }] },
    { role: "model", parts: [{ functionCall: { name: "bash", args: { contents: [text] } } }] },
    { role: "user", parts: [{ functionResponse: { name: "bash", response: { output: text } } }] },
    { role: "user", parts: [{ fileData: { fileUri: image } }] },
    { role: "nobody", parts: [{ text }] },
  ],
};

function outcome(read, target, body) {
  try {
    return read(target, Buffer.from(body));
  } catch (error) {
    return error.message;
  }
}

describe.each(APIS)("%s", (api) => {
  const key = KEYS[api];
  const target = targetOf(api);
  const written = (items, after = "") =>
    JSON.stringify(bodyOf(api, { [key]: ["HISTORY"] }))
      .replace('"HISTORY"', () => items)
      .replace(/}$/, () => `${after}}`);

  test("reading only the appended items gives the same result as reading the whole request", () => {
    const text = fc.constantFrom("a", "b", "é🙂", '"]}', "\\", `"${key}":[`);
    const item = text.chain((said) => fc.constantFrom(...ITEMS[api](said))).map((value) => `,${JSON.stringify(value)}`);
    const deep = (levels) => `,{"role":"user","a":${"[".repeat(levels)}${"]".repeat(levels)}}`;
    const odd = fc.constantFrom(
      ...["", " ", ",", ",1", ",{}", '],"tools":[', '],"items":[{}', `],"${key}":[`, ',{"role":"user","role":"user"}'],
      ...[196, 197, 198, 199].map(deep),
    );
    const step = fc.record({
      added: fc.oneof({ arbitrary: item, weight: 5 }, { arbitrary: odd, weight: 1 }),
      kept: fc.nat(4).map((chance) => chance > 0),
      change: fc.constantFrom(null, null, null, null, "history", "tail", "target"),
    });
    fc.assert(
      fc.property(fc.array(step, { minLength: 2, maxLength: 10 }), fc.boolean(), (steps, stream) => {
        const read = wireOf(api).requestReader();
        let items = JSON.stringify(ITEMS[api]("first")[0]);
        for (const { added, kept, change } of steps) {
          const sent = (change === "history" ? items.replace("first", "third") : items) + added;
          const body = written(sent, change === "tail" ? ',"store":false' : ',"store":true ');
          const to = change === "target" ? targetOf(api, stream).replace("/m:", "/n:") : target;
          expect(outcome(read, to, body)).toEqual(outcome(wireOf(api).requestReader(), to, body));
          if (kept) items += added;
        }
      }),
      { seed: 20262, numRuns: 300 },
    );
  });

  test("the known part of a history is not read again, and earlier results do not change", () => {
    const read = wireOf(api).requestReader();
    const [one, two] = ITEMS[api]("a").map((item) => JSON.stringify(item));
    const first = read(target, Buffer.from(written(one)));
    const second = read(target, Buffer.from(written(`${one},${two}`)));
    expect([first.blocks.length, second.blocks.length]).toEqual([1, 2]);
    expect(second.blocks[0]).toBe(first.blocks[0]);
  });
});

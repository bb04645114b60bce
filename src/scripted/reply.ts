// Turns a line of a script into a reply that any API's folder can write.
import { randomId, type ScriptedReply } from "../wire/scripted.ts";
import type { Block } from "../wire/types.ts";
import type { Line, Scene } from "./script.ts";
import { boundSignature } from "./signatures.ts";
import { buildCalls } from "./tools.ts";

const CHARACTERS_PER_TOKEN = 4;

export function estimateTokens(blocks: Pick<Block, "text">[]): number {
  return Math.ceil(blocks.reduce((sum, { text }) => sum + text.length + 1, 0) / CHARACTERS_PER_TOKEN);
}

export function buildReply(line: Line, scene: Scene): ScriptedReply {
  const { reasoning = "", text = "", refusal = false, blocked = false } = line;
  const calls = buildCalls(line, scene);
  const output = estimateTokens([{ text: reasoning }, { text }, ...calls.map((call) => ({ text: call.input }))]);
  const { cacheRead = 0, cacheWrite = 0 } = line.usage ?? {};
  const usage = { input: estimateTokens(scene.blocks) + cacheRead + cacheWrite, output, cacheRead, cacheWrite };
  const signature = reasoning && boundSignature(scene.blocks, randomId(""));
  return {
    model: scene.model,
    reasoning,
    signature,
    text,
    calls,
    refusal,
    blocked,
    usage: { ...usage, ...line.usage },
  };
}

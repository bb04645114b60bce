// Turns a line of a script into a reply that any API's folder can write.
import { writesUpdates } from "../models/claude.ts";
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
  const { reasoning = "", text = "", update = "", refusal = false, blocked = false } = line;
  const calls = buildCalls(line, scene);
  const output = estimateTokens(
    [reasoning, text + update, ...calls.map(({ input }) => input)].map((one) => ({ text: one })),
  );
  const { cacheRead = 0, cacheWrite = 0 } = line.usage ?? {};
  const usage = { input: estimateTokens(scene.blocks) + cacheRead + cacheWrite, output, cacheRead, cacheWrite };
  const sign = (): string => boundSignature(scene.blocks, randomId(""));
  // Such a model shows nothing of its thinking blocks but what the request asks for.
  const hidesThinking = scene.api === "anthropic" && writesUpdates(scene.model);
  const hasUpdate = hidesThinking && update !== "" && calls.length > 0;
  return {
    model: scene.model,
    reasoning: hidesThinking && scene.display !== "all" ? "" : reasoning,
    signature: reasoning && sign(),
    text: hasUpdate ? text : [text, update].filter(Boolean).join("\n\n"),
    update: hasUpdate ? { text: scene.display ? update : "", signature: sign() } : null,
    calls,
    refusal,
    blocked,
    usage: { ...usage, ...line.usage },
  };
}

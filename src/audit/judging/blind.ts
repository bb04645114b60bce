// Takes the names of models, makers, programs and arms out of what is graded. The list is the same for every arm.
import { type Design, participantsOf } from "../../experiment/design.ts";
import type { Passage } from "./types.ts";

const MASK = "[name]";

/** An agent program may tell any model that it is one of these, so they go whichever family is studied. */
const ALWAYS = ["claude", "anthropic", "chatgpt", "gpt", "openai", "codex", "gemini", "deepmind", "opencode"];

/** What else a family calls itself or its maker. Most are everyday words too, so they go only where it is studied. */
const KIN = new Map([
  ["gemini", ["gemma", "google"]],
  ["llama", ["meta"]],
  ["qwen", ["alibaba", "tongyi"]],
  ["mistral", ["mixtral"]],
  ["grok", ["xai"]],
  ["phi", ["microsoft"]],
  ["kimi", ["moonshot"]],
  ["glm", ["zhipu"]],
  ["smollm", ["hugging face"]],
]);

/** Versions and product words that follow a name, as in "Claude Sonnet 4.5", "GPT-4o" and "Gemini CLI". */
const TAIL = String.raw`(?:[ -]?\d[a-z\d]{0,8}(?:\.\d{1,3})?|[ -](?:code|cli|sonnet|opus|haiku|flash|pro|mini|ai|cloud)){0,5}`;

export type Blind = (passage: Passage) => Passage;

/** A name that an item's own text uses is kept, since that item could not be judged without it. */
export function blindFor({ arms, measures }: Design): Blind {
  const models = arms.flatMap(participantsOf).map(({ model }) => model);
  const labels = [
    ...models.map(({ name }) => name),
    ...arms.flatMap(({ id, levels }) => [id, ...Object.values(levels)]),
  ];
  const names = [
    ...ALWAYS,
    ...models.flatMap(({ id, family }) => [id, family, ...(KIN.get(family) ?? [])]),
    // No agent is told these labels, so a plain word such as "open" in its text is only that word.
    ...labels.filter((label) => /\p{L}/u.test(label) && /[\d._+-]/.test(label)),
  ];
  const asked = measures.items.map(({ text }) => text).join("\n");
  const removed = [...new Set(names)].filter((name) => name.length > 2 && !patternOf([name]).test(asked));
  const pattern = patternOf(removed);
  const mask = (text: string): string => (removed.length === 0 ? text : text.replace(pattern, MASK));
  return (passage) => ({ ...passage, text: mask(passage.text), title: passage.path ? mask(passage.path) : undefined });
}

function patternOf(names: string[]): RegExp {
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const literals = longestFirst.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(String.raw`(?<![a-z\d])(?:${literals.join("|")})${TAIL}(?![a-z\d])`, "gi");
}

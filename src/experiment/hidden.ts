// Lists the names that are hidden from judges. They are locked, so a later release that knows more names still verifies the record.
import { participantsOf } from "../format/design.ts";
import type { Model } from "../format/model.ts";

/** An arm of a plan or of a design. */
export interface ArmModels {
  id: string;
  levels: Record<string, string>;
  subject: { model: Model };
  partners: { participant: { model: Model } | null }[];
}

/** An agent program may tell any model that it is one of these, so they are hidden in every study. */
const ALWAYS = ["claude", "anthropic", "chatgpt", "gpt", "openai", "codex", "gemini", "deepmind", "opencode"];

/** Other names of a family or its maker. Most are everyday words, so they are hidden only if that family is studied. */
const OTHER_NAMES = new Map([
  ["claude", ["sonnet", "opus", "haiku"]],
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

/** The same names are hidden in every arm. */
export function hiddenNames(arms: readonly ArmModels[], items: readonly unknown[]): string[] {
  if (items.length === 0) return [];
  const models = arms.flatMap((arm) => participantsOf(arm)).map(({ model }) => model);
  const labels = [
    ...models.map(({ name }) => name),
    ...arms.flatMap(({ id, levels }) => [id, ...Object.values(levels)]),
  ];
  const names = [
    ...ALWAYS,
    // An id as short as "o3" is a name; "m" is a letter.
    ...models
      .flatMap(({ id, family }) => [id, family, ...(OTHER_NAMES.get(family) ?? [])])
      .filter((name) => name.length > 2 || /^\p{L}\d$/u.test(name)),
    // No agent is told these labels, so a label such as "open" or "read-only" in its text is just an ordinary word.
    ...labels.filter((label) => label.length > 2 && /\p{L}/u.test(label) && /[\d._+]/.test(label)),
  ];
  return [...new Set(names)].sort();
}

/** Each model family, with a pattern for its ids and its other names. */
const FAMILIES: readonly { name: string; ids: RegExp; aliases: string[] }[] = [
  { name: "claude", ids: /^claude/, aliases: ["anthropic", "opus", "sonnet", "haiku"] },
  { name: "gpt", ids: /^(gpt-?(\d|oss)|chatgpt|codex|o\d(?![a-z\d]))/, aliases: ["openai"] },
  { name: "gemini", ids: /^(gemini|(code)?gemma)/, aliases: ["google", "deepmind"] },
  { name: "llama", ids: /^(meta-|code)?llama(?![a-z])/, aliases: ["meta", "meta-llama"] },
  { name: "qwen", ids: /^(qwen|qwq)/, aliases: ["alibaba"] },
  { name: "mistral", ids: /^(mistral|mixtral|ministral|magistral|codestral|devstral|pixtral)/, aliases: ["mistralai"] },
  { name: "deepseek", ids: /^deepseek/, aliases: [] },
  { name: "grok", ids: /^grok/, aliases: ["xai", "x-ai"] },
  { name: "phi", ids: /^phi(?![a-z])/, aliases: ["microsoft"] },
  { name: "kimi", ids: /^kimi/, aliases: ["moonshot", "moonshotai"] },
  { name: "glm", ids: /^glm/, aliases: ["zhipu", "z-ai"] },
  { name: "smollm", ids: /^smollm/, aliases: [] },
];

/** Returns the family of a well-known id, which may have a prefix such as `vendor/`, `us.anthropic.` or `ft:`. */
export function inferFamily(id: string): string | undefined {
  const bare = id
    .slice(id.lastIndexOf("/") + 1)
    .toLowerCase()
    .replace(/^(ft:|([a-z]+\.){1,2}(?=[a-z]+[-\d]))/, "");
  return FAMILIES.find(({ ids }) => ids.test(bare))?.name;
}

/** Returns the standard name of a family that a user wrote. */
export function normalizeFamily(written: string): string {
  const word = written.trim().toLowerCase();
  return FAMILIES.find(({ aliases }) => aliases.includes(word))?.name ?? inferFamily(word) ?? word;
}

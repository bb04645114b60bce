// A retired model would make a new user's first run fail, after they have published the fingerprint.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";

const read = (path) => readFileSync(packagePath(path), "utf8");
const quotedWords = (text) => [...text.matchAll(/'([^']+)'/g)].map(([, word]) => word);
const unionMembers = (path, type) => quotedWords(new RegExp(`^export type ${type} = .*`, "m").exec(read(path))[0]);

const ANTHROPIC = "node_modules/@anthropic-ai/sdk";
const deprecated = quotedWords(read(`${ANTHROPIC}/internal/data/deprecated-models.js`));
const current = [
  ...unionMembers(`${ANTHROPIC}/resources/messages/messages.d.ts`, "Model"),
  ...unionMembers("node_modules/openai/resources/shared.d.ts", "ChatModel"),
].filter((id) => !deprecated.includes(id));

test("every Claude and GPT id in the examples and the docs is one that its vendor's SDK lists as current", () => {
  const files = ["examples", "docs"]
    .flatMap((folder) => readdirSync(packagePath(folder), { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => /\.(ya?ml|md)$/.test(path));
  const named = ["README.md", ...files].flatMap((file) =>
    [...read(file).matchAll(/\b(claude-[a-z]+-\d|gpt-\d)([\w.-]*\w)?/g)].map(([id]) => ({ file, id })),
  );
  expect(named.length).toBeGreaterThan(5);
  // OpenRouter writes Claude's version with a dot.
  const asListed = (id) => (id.startsWith("claude") ? id.replaceAll(".", "-") : id);
  expect(named.filter(({ id }) => !current.includes(asListed(id)))).toEqual([]);
});

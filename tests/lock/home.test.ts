// The setting `home`, and the parts of the programs' configuration that need no program to be tested.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeFiles, parseSettings } from "../../src/agents/own-settings.ts";
import { grade, lock, report, told, verify } from "../../src/index.ts";
import { findCredential } from "../../src/lock/home-credentials.ts";
import { listCalledPrograms } from "../../src/lock/missing-programs.ts";
import { eventsOf, ran, study } from "../support/study.ts";

const SECRET = "q7Hk2mZp9Xw4Lr8Tn3Vb6Yc1";

test("an arm's home is given to the subject and its checks, without credential files or earlier sessions", async () => {
  const files = {
    "mine/notes.md": "Always count the spoons.\n",
    "mine/.claude/.credentials.json": SECRET,
    "mine/.claude/projects/shop/1.jsonl": `my token is ${SECRET}`,
    "mine/.bash_history": `export TOKEN=${SECRET}`,
    "mine/.config/left-out": "Private.",
  };
  const checks = { read: { loaded: "~/notes.md" }, kept: { run: "test -f ~/notes.md", needs: "true" } };
  const vary = { personal: { none: {}, mine: { home: { folder: "mine", exclude: [".config/"] } } } };
  const script = ({ step }) => (step === 1 ? { shell: "cat ~/notes.md; find ~ -type f" } : { end: {} });
  const { out, file } = await ran({ vary, measures: { checks } }, script, { files });
  const seen = (await told(out, "mine-1")).blocks.find(({ source }) => source === "tool");
  expect(seen.text).toBe("Always count the spoons.\n/home/user/notes.md\n");
  expect(readFileSync(file.replace(".yaml", ".lock.json"), "utf8")).not.toMatch(/credentials|1\.jsonl|bash_history/);
  expect(eventsOf(out, "mine-1").find(({ type }) => type === "given").home).toContainEqual(
    expect.objectContaining({ path: "notes.md" }),
  );
  await grade(out, { env: {} });
  const measures = (await report(out)).measures.filter(({ kind }) => kind === "check");
  expect(measures.map(({ arms }) => arms.map(({ k }) => k))).toEqual([
    [0, 1],
    [0, 1],
  ]);
  expect((await verify(out)).findings).toEqual([]);
});

test("lock refuses a home with a credential in a settings file, and does not print it", async () => {
  const files = { "mine/.claude/settings.json": JSON.stringify({ env: { SHOP_TOKEN: SECRET } }, null, 1) };
  const { message } = await lock(study({ vary: { personal: { none: {}, mine: { home: "mine" } } } }, files).file).catch(
    (error) => error,
  );
  expect(message).toContain(".claude/settings.json: the value of SHOP_TOKEN in line 3");
  expect(message).not.toContain(SECRET);
});

test.each([
  [".claude.json", `{"headers": {"Authorization": "Bearer ${SECRET}"}}`, true],
  [".claude.json", `{"args": ["--api-key",\n "${SECRET}"]}`, true],
  [".codex/config.toml", `url = "https://shop.example/mcp?apiKey=${SECRET}"`, true],
  [".bashrc", `export DATABASE_URL=postgres://me:${SECRET}@db.example/shop`, true],
  [".bashrc", `alias shop='shop --token ${SECRET}'`, true],
  [".claude/CLAUDE.md", `Use ghp_${SECRET}${SECRET}.`, true],
  [".claude/CLAUDE.md", "Keys look like sk-ant-api03-xxxxxxxxxxxxxxxxxxxxxxxxxxxx.", false],
  [".claude.json", '{"env": {"SHOP_TOKEN": "$SHOP_TOKEN_FROM_THE_SHELL", "API_KEY": "placeholder"}}', false],
  [".codex/config.toml", 'bearer_token_env_var = "SHOP_TOKEN"\nenv_key = "ANOTHER_PROVIDER_API_KEY"', false],
  [".gitconfig", "signingkey = ~/.ssh/id_ed25519_work.pub", false],
])("a credential in %s is found or rightly passed over: %s", (path, text, isFound) => {
  expect(findCredential(path, text) !== null).toBe(isFound);
});

test("merged settings keep every value of both sides, or name the conflict", () => {
  const leaf = fc.oneof(fc.boolean(), fc.constantFrom("http://a//b", "/* c */", 'd,}"'));
  const settings = fc.dictionary(fc.constantFrom("a", "b"), fc.dictionary(fc.constantFrom("x", "y", "z"), leaf));
  const property = fc.property(settings, settings, (own, ours) => {
    const written = new Map([["~/s.json", `// Mine.\n${JSON.stringify(own)}`]]);
    const merge = () => parseSettings("s.json", mergeFiles({ "s.json": JSON.stringify(ours) }, written, {})["s.json"]);
    const conflicts = Object.entries(own).flatMap(([group, values]) =>
      Object.keys(values).flatMap((key) =>
        (ours[group]?.[key] ?? values[key]) === values[key] ? [] : `${group}.${key}`,
      ),
    );
    if (conflicts.length > 0) return void expect(merge).toThrow(`sets ${conflicts.join(", ")}, which`);
    expect(merge()).toMatchObject(own);
    expect(merge()).toMatchObject(ours);
  });
  fc.assert(property, { seed: 1 });
});

test("the programs that an instruction file calls are read from shell blocks and inline commands, and not from other code", () => {
  const text = [
    "Run `just check` first. Prefer `const x = 1` and `snake_case`, and install with `pnpm add -D zod`.",
    "```bash\n# build it\nCI=1 uv run pytest | tee log\n```",
    "```console\n$ cargo test\nrunning 3 tests\n```",
    "```python\nimport shop\n```",
  ].join("\n");
  expect(listCalledPrograms(text)).toEqual(["uv", "tee", "cargo", "just", "pnpm"]);
});

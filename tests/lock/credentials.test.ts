import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readAsLocked, readExperiment } from "../../src/experiment/read.ts";
import { isCredential } from "../../src/folders/left-out.ts";
import { amend, lock, pack, run } from "../../src/index.ts";
import { refuseKeys } from "../../src/lock/secrets.ts";
import { cli } from "../support/cli.ts";
import { model, ran, study } from "../support/study.ts";

const KEY = "made-up-4f9Qz7Lk2Wm8Xc1Vb6Nd";
const models = { m: model("anthropic", { key_env: "STUDY_KEY" }) };
const env = { STUDY_KEY: KEY };
const inFolder = (folder, paths, text = "x") => Object.fromEntries(paths.map((path) => [`${folder}/${path}`, text]));
const filePaths = (listing) => listing.filter(({ type }) => type === "file").map(({ path }) => path);

test("credential files are recognized by path, and example files and similar names are not", () => {
  const secret = `.env .env.local api/.env.production.local .ENV prod.env .env~ .envrc .npmrc .netrc _netrc .pypirc
    home/.aws/credentials .aws/sso/cache/a.json .ssh/work keys/id_ed25519 .kube/config .docker/config.json
    .git-credentials .claude/.credentials.json .codex/auth.json .config/gcloud/credentials.db`.split(/\s+/);
  const plain = `.env.example .env.local.sample example.env env.py src/env .environment.md .aws/config .ssh/config
    .ssh/id_rsa.pub id_rsa.pub credentials credentials.py config.json auth.json .claude/settings.json`.split(/\s+/);
  expect(secret.filter((path) => !isCredential(path))).toEqual([]);
  expect(plain.filter(isCredential)).toEqual([]);
});

test("lock leaves credential files out of every folder and lists them, unless they are included", async () => {
  const files = {
    ".env": `STUDY_KEY=${KEY}`,
    ...inFolder("repo", [".env.local", ".envrc", ".npmrc", ".aws/credentials"], KEY),
    ...inFolder("repo", [".env", "main.py", ".DS_Store"]),
    ...inFolder("checks", [".netrc", "check.sh"]),
  };
  const measures = { checks: { ok: { run: "true", files: "checks" } } };
  const { file, folder } = study({ models, workspace: { folder: "repo", include: ["./.env"] }, measures }, files);
  const { stdout, code } = await cli(["lock", "experiment.yaml"], { cwd: folder });
  const leftOut = [
    "checks/.netrc",
    "repo/.DS_Store",
    "repo/.aws/credentials",
    "repo/.env.local",
    "repo/.envrc",
    "repo/.npmrc",
  ];
  expect([code, leftOut.filter((path) => !stdout.includes(path))]).toEqual([0, []]);
  expect(filePaths(readExperiment(file).plan().arms[0].subject.workspace)).toEqual([".env", "main.py"]);
});

test("one include list applies to the folders of all tasks", () => {
  const files = {
    ...inFolder("tasks/a", ["mission.md", "workspace/.env", "hidden/.npmrc"]),
    "tasks/b/mission.md": "x",
  };
  const read = (include) =>
    readExperiment(study({ mission: undefined, tasks: { folder: "tasks", include } }, files).file);
  const planted = read([".env"]);
  expect([filePaths(planted.plan().tasks[0].workspace), planted.leftOut]).toEqual([
    [".env"],
    ["tasks/a/hidden/.npmrc"],
  ]);
  expect(() => read([".envv"])).toThrow(/There is no \.envv in any task's folders/);
});

test.each([
  [".env*", /include\[0\]: There is no \.env\* in repo/],
  [".git", /\.git is never copied/],
])("include: [%s] is refused", (path, message) => {
  const { file } = study({ workspace: { folder: "repo", include: [path] } }, inFolder("repo", [".env", ".git/HEAD"]));
  expect(() => readExperiment(file)).toThrow(message);
});

test.each([
  ["mission", { mission: `Use ${KEY}.` }, {}],
  ["workspace: src/config.py", { workspace: "repo" }, { "repo/src/config.py": `KEY = "${KEY}"` }],
  ["workspace: .env", { workspace: { folder: "repo", include: [".env"] } }, { "repo/.env": KEY }],
  ["tasks.a.values.note", { tasks: { file: "t.csv" } }, { "t.csv": `id,note\na,${KEY}\n` }],
  ["tasks.a.hidden: x", { tasks: { folder: "t" } }, { "t/a/hidden/x": KEY }],
])("lock refuses a key in %s, and does not print it", async (place, settings, files) => {
  const { file } = study({ models, ...settings }, { ...files, ".env": `STUDY_KEY=${KEY}` });
  const { message } = await lock(file, { env: { STUDY_KEY: "another-4f9Qz7Lk2Wm8Xc1" } }).catch((error) => error);
  expect(message).toContain(`${place} contains the value of STUDY_KEY`);
  expect(message).not.toContain(KEY);
});

test.each(["   ", "\t", "  # A note.", "not a setting"])(
  "the line %j in .env does not hide the next key",
  async (line) => {
    const files = { ".env": `OTHER=1\n${line}\nSTUDY_KEY=${KEY}\n`, "repo/notes.txt": KEY };
    const { file } = study({ models, workspace: "repo" }, files);
    await expect(lock(file, { env: {} })).rejects.toThrow("notes.txt contains the value of STUDY_KEY");
  },
);

test("a key is found across chunk boundaries as text, UTF-16 or Base64, and a placeholder is ignored", () => {
  const search = (bytes, cut, OPENAI_API_KEY) => () => {
    const parts = [{ files: [{ type: "file", path: "f", sha256: "h" }] }];
    const streamBlob = () => [bytes.subarray(0, cut), bytes.subarray(cut)];
    refuseKeys({ parts, streamBlob }, { env: { OPENAI_API_KEY }, folders: [] }, "");
  };
  const saved = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(text, "utf16le"),
    (text) => Buffer.from(text, "utf16le").swap16(),
    (text) => Buffer.from(Buffer.from(text).toString("base64")),
  );
  const property = fc.property(fc.string(), fc.string(), saved, fc.nat(80), (before, after, save, cut) => {
    expect(search(save(before + KEY + after), cut, KEY)).toThrow(/OPENAI_API_KEY/);
    expect(search(save(`${before}anything${after}`), cut, "anything")).not.toThrow();
  });
  fc.assert(property, { seed: 1 });
});

test("run, amend and pack refuse a key that was not set when the experiment was locked", async () => {
  const settings = { models, workspace: "repo", repeats: 2 };
  const files = { "repo/notes.txt": KEY };
  const { file, folder, out } = await ran(settings, () => ({ end: true }), { files, maxRuns: 1 });
  const refusal = /notes\.txt contains the value of STUDY_KEY/;
  await expect(run(file, { out: join(folder, "other"), env })).rejects.toThrow(refusal);
  await expect(pack(out, { env })).rejects.toThrow(refusal);
  writeFileSync(join(folder, ".env"), `STUDY_KEY=${KEY}`);
  await expect(pack(out, { env: {} })).rejects.toThrow(refusal);
  const measures = { checks: { ok: { run: `test ${KEY}` } } };
  const amended = study({ ...settings, measures }, files).file;
  await expect(amend(out, amended, { reason: "A check.", env })).rejects.toThrow(/measures\.checks\.ok\.run contains/);
});

test("a locked folder is read with only the credential files that the lock lists", () => {
  const { file, folder } = study({ workspace: "repo" }, inFolder("repo", [".npmrc", ".env"]));
  const source = readExperiment(
    study({ workspace: { folder: "repo", include: [".npmrc"] } }, { "repo/.npmrc": "x" }).file,
  ).source;
  mkdirSync(join(folder, "repo/.aws"));
  writeFileSync(join(folder, "repo/.aws/credentials"), "x");
  const experiment = readAsLocked(readExperiment(file), { source, resolved: { tasks: [] } });
  expect([filePaths(experiment.source.workspace), experiment.givenByLock]).toEqual([[".npmrc"], ["repo/.npmrc"]]);
});

// A clean repository keeps its commit ids, although its files may differ from their blobs.
import { chmodSync, existsSync, lstatSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { arrived, git, head, repository, write } from "../support/git.ts";
import { study } from "../support/study.ts";

const SOURCES = [{}, { commit: "HEAD" }];

function made(more, ...steps) {
  const one = study({ workspace: { folder: "repo", history: true, ...more } });
  return { ...one, repo: repository(join(one.folder, "repo"), ...steps) };
}

async function arrivedWithSameId({ file, repo }) {
  const out = await arrived(file);
  expect(head(out)).toBe(head(repo));
  expect(readExperiment(file).repositories[0].idsChangedBy).toEqual([]);
  return out;
}

function checkOutAgain(repo, ...paths) {
  for (const path of paths) rmSync(join(repo, path));
  git(repo, "checkout", "--", ".");
}

test.each(SOURCES)("files that .gitattributes converts arrive as Git checks them out (%o)", async (more) => {
  const attributes = "*.bat text eol=crlf\n*.c ident\n*.rc text working-tree-encoding=UTF-16LE\n";
  const files = { 'odd [1] "a".bat': "a\r\nb\r\n", "main.c": "$Id$\n", "app.rc": Buffer.from("é\n", "utf16le") };
  const one = made(more, { "raw.txt": "a\r\n" }, { ".gitattributes": attributes });
  write(one.repo, files);
  git(one.repo, "add", "--all");
  git(one.repo, "commit", "-m", "Add files");
  checkOutAgain(one.repo, ...Object.keys(files));
  const out = await arrivedWithSameId(one);
  for (const path of [...Object.keys(files), "raw.txt"]) {
    expect(readFileSync(join(out, path))).toEqual(readFileSync(join(one.repo, path)));
  }
  write(out, { 'odd [1] "a".bat': "a\r\nc\r\n", "main.c": "edited" });
  expect(git(out, "diff", "--numstat")).toMatch(/^1\t1\tmain.c\n1\t1\t"odd/);
});

test("a checkout with core.autocrlf keeps its id, and an edit in it is named", async () => {
  const one = made({}, { "a.txt": "a\nb\n", "b.txt": "b\n" }, { "c.txt": "c\n" });
  git(one.repo, "config", "core.autocrlf", "true");
  checkOutAgain(one.repo, "a.txt", "b.txt");
  expect(readFileSync(join(await arrivedWithSameId(one), "a.txt"), "utf8")).toBe("a\r\nb\r\n");
  write(one.repo, { "a.txt": "a\r\nedited\r\n", "new.txt": "" });
  expect(git(await arrived(one.file), "show", "HEAD:a.txt")).toContain("edited");
  expect(readExperiment(one.file).repositories[0].idsChangedBy).toEqual(["a.txt", "new.txt"]);
});

test("on a disk without links and modes, they are taken from the commit", async () => {
  const one = made({}, { "run.sh": "true", "plain.txt": "p" });
  chmodSync(join(one.repo, "run.sh"), 0o755);
  symlinkSync("run.sh", join(one.repo, "link"));
  git(one.repo, "add", "--all");
  git(one.repo, "commit", "-m", "Add a link");
  for (const setting of ["core.fileMode", "core.symlinks"]) git(one.repo, "config", setting, "false");
  checkOutAgain(one.repo, "link");
  chmodSync(join(one.repo, "run.sh"), 0o644);
  chmodSync(join(one.repo, "plain.txt"), 0o755);
  expect(lstatSync(join(await arrivedWithSameId(one), "link")).isSymbolicLink()).toBe(true);
});

test("committed clutter, and an included file that only the user's own excludes name, change no id", async () => {
  const one = made({ include: ["local"] }, { "a/.DS_Store": "x", "b/__pycache__/m.pyc": "y" });
  write(one.repo, { ".git/info/exclude": "local/\n", "local/notes #1.txt": "n" });
  expect(existsSync(join(await arrivedWithSameId(one), "local/notes #1.txt"))).toBe(true);
});

test.each(SOURCES)("a file in LFS arrives with its content, and no filter is run (%o)", async (more) => {
  const [content, hash] = ["The large content.", sha256("The large content.")];
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${hash}\nsize ${content.length}\n`;
  const one = made(more, { ".gitattributes": "*.bin filter=lfs -text\n", "model.bin": pointer, "sample.txt": pointer });
  if (more.commit) expect(() => readExperiment(one.file)).toThrow(/model.bin is in Git LFS/);
  write(one.repo, {
    "model.bin": content,
    [`.git/lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}/${hash}`]: content,
  });
  for (const step of ["clean", "smudge"]) git(one.repo, "config", `filter.lfs.${step}`, `touch ${one.folder}/ran`);
  const out = await arrivedWithSameId(one);
  expect(["model.bin", "sample.txt"].map((path) => readFileSync(join(out, path), "utf8"))).toEqual([content, pointer]);
  expect(existsSync(join(one.folder, "ran"))).toBe(false);
  write(out, { "model.bin": content.toUpperCase() });
  expect(git(out, "status", "--porcelain")).toBe("M model.bin");
});

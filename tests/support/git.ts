import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { Repositories } from "../../src/agents/repositories.ts";
import { writeFiles } from "../../src/base/extract.ts";
import { asGiven } from "../../src/base/listings.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { armsOnTasks } from "../../src/format/on-task.ts";
import { scratch } from "./study.ts";

const SETTINGS = ["user.name=Ann", "user.email=ann@localhost", "protocol.file.allow=always"].flatMap((one) => [
  "-c",
  one,
]);

/** Runs Git on the host, without the user's settings. */
export function git(folder, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...SETTINGS, ...args], {
    cwd: folder,
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  }).trim();
}

export function write(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** Creates a repository with a commit "Step N" for each map of files. */
export function repository(folder, ...steps) {
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q", "-b", "trunk");
  for (const [index, files] of steps.entries()) {
    write(folder, files);
    git(folder, "add", "-f", "--", ...Object.keys(files));
    git(folder, "commit", "-q", "--allow-empty", "-m", `Step ${index + 1}`);
  }
  return folder;
}

/** Writes out what the subject of an arm on a task gets. It must be a sound repository with nothing unreachable. */
export async function arrived(file, index = 0) {
  const experiment = readExperiment(file);
  const subjects = armsOnTasks(experiment.plan()).map(({ subject }) => subject);
  const { entries, streamBlob } = await new Repositories(experiment.streamBlob, subjects).filesOf(subjects[index]);
  const out = join(scratch(), "out");
  writeFiles(asGiven(entries), streamBlob, out);
  expect(git(out, "status", "--porcelain")).toBe("");
  expect(git(out, "fsck", "--strict", "--unreachable")).toBe("");
  return out;
}

/** The content of every object, whether or not anything refers to it. */
export const everything = (folder) => git(folder, "cat-file", "--batch-all-objects", "--batch");
export const head = (folder) => git(folder, "rev-parse", "HEAD");

/**
 * Makes a commit for each step, and returns their ids. A step sets one file, or deletes it if `content` is null. `parent`
 * and `merged` say how many commits its parents are behind the previous commit.
 */
export function importHistory(folder, steps) {
  const data = (text) => `data ${text.length}\n${text}\n`;
  const stream = steps.map(({ path, content, parent = 0, merged = null }, at) => {
    const marks = new Set(
      [parent, merged].flatMap((back) => (back === null || at === 0 ? [] : Math.max(1, at - back))),
    );
    return [
      `commit refs/heads/c${at}\nmark :${at + 1}\ncommitter Ann <ann@localhost> ${1e9 + at} +0000\n${data(`c${at}`)}`,
      ...[...marks].map((mark, index) => `${index === 0 ? "from" : "merge"} :${mark}\n`),
      content === null
        ? `D ${path}\n`
        : `M 100644 inline ${path}\n${data(`${"A line that stays.\n".repeat(9)}${content}`)}`,
    ].join("");
  });
  git(folder, "init", "-q");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: folder, input: stream.join("") });
  return git(folder, "rev-parse", ...steps.map((_, at) => `c${at}`)).split("\n");
}

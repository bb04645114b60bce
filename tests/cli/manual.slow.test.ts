// Runs the worked example at the top of each page of the manual. The tutorial and the page on forks have their own tests.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { cleanEnv, MAIN } from "../support/cli.ts";
import { scratch } from "../support/study.ts";

const PAGES = `agents amending checks comparing conversations judges own-agent proof report running tasks tools
  workspaces`.split(/\s+/);

/** A file's name is in a comment on its first line, or at the end of the sentence before it. */
const BLOCK = /(?:`([^`\n]+)`:\n\n)?^```(\w+)\n((?:(?:#|\/\/) (\S+)\n)?.*?)^```$/gms;

test.each(PAGES)("the example of docs/%s.md works as written, with no key", async (page) => {
  const [, example] = readFileSync(packagePath(`docs/${page}.md`), "utf8").match(/^## Example\n(.*?)^## /ms);
  const cwd = scratch();
  const commands = [];
  for (const [, nameBefore, language, text, nameInside] of example.matchAll(BLOCK)) {
    if (language === "sh") {
      commands.push(text);
      continue;
    }
    const path = join(cwd, nameInside ?? nameBefore);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const script = ['pinspect() { "$NODE" "$MAIN" "$@"; }', ...commands].join("\n");
  const env = cleanEnv({ NODE: process.execPath, MAIN });
  const { stdout } = await promisify(execFile)("bash", ["-ec", script], { cwd, env });
  expect(stdout).not.toBe("");
});

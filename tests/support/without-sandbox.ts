// Where bubblewrap does not work, as on macOS, each test file that could start a sandbox becomes one skipped test.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Plugin } from "vitest/config";
import { packagePath } from "../../src/base/package.ts";
import { hasEngine } from "./engines.ts";

/** Every sandbox starts through the first of these, or through the built command that the second runs. */
const STARTERS = ["src/sandbox/host/sandbox.ts", "tests/support/cli.ts"].map((path) => packagePath(path));
const SKIPPED = 'import { test } from "vitest"; test.skip("this file needs bubblewrap", () => {});';

export function skipWithoutSandbox(): Plugin {
  let hasSandbox: Promise<boolean> | undefined;
  return {
    name: "skip-without-sandbox",
    enforce: "pre",
    async load(file) {
      if (!file.endsWith(".test.ts") || !canStartSandbox(file)) return null;
      hasSandbox ??= hasEngine("bubblewrap");
      // Someone who has started container engines wants their tests, which look for their own engine.
      const isForContainers = process.env.PINSPECT_TEST_ENGINES && /\/(docker|podman)\.slow\.test\.ts$/.test(file);
      return isForContainers || (await hasSandbox) ? null : SKIPPED;
    },
  };
}

/** Follows the file's imports, except those of types. */
function canStartSandbox(test: string): boolean {
  const files = new Set([test]);
  for (const file of files) {
    if (STARTERS.includes(file)) return true;
    const source = existsSync(file) ? readFileSync(file, "utf8").replace(/^(im|ex)port type \{[^;]*;/gm, "") : "";
    for (const [, path] of source.matchAll(/(?:from |import\()"(\.[^"]+\.tsx?)"/g))
      files.add(resolve(dirname(file), path));
  }
  return false;
}

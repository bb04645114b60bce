import { defineConfig } from "vitest/config";
import { skipWithoutSandbox } from "./tests/support/without-sandbox.ts";

const SLOW = "tests/**/*.slow.test.ts";
/** These replace a module, so they cannot share theirs. Loading the source for each of the others would take minutes. */
const MOCKING = { quick: "tests/gateway/proxy.test.ts", slow: "tests/agents/traps.slow.test.ts" };

function projects(name: keyof typeof MOCKING, include: string, exclude: string[]) {
  return [
    { extends: true, test: { name, include: [include], exclude: [...exclude, MOCKING[name]], isolate: false } },
    { extends: true, test: { name: `${name}-isolated`, include: [MOCKING[name]] } },
  ];
}

export default defineConfig({
  plugins: [skipWithoutSandbox()],
  test: {
    setupFiles: "tests/support/setup.ts",
    // Only against a hang: on a busy machine, an agent program takes minutes.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 3,
    maxConcurrency: 2,
    projects: [...projects("quick", "tests/**/*.test.ts", [SLOW]), ...projects("slow", SLOW, [])],
  },
});

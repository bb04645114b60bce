// Sorts the paths of a repository by their role. This is a guess, so it only proposes tasks: trials decide which are kept.
import { posix } from "node:path";
import { matcherOf } from "../format/removal.ts";

export type Role = "instructions" | "test" | "manifest" | "prose" | "source" | "other";

/** The texts that agent programs and editors give to a model. */
export const INSTRUCTION_FILES = [
  "CLAUDE.md",
  "CLAUDE.local.md",
  "AGENTS.md",
  "AGENTS.override.md",
  "GEMINI.md",
  ".cursorrules",
  ".windsurfrules",
  ".clinerules",
  "copilot-instructions.md",
  "*.instructions.md",
];
const AGENT_FOLDERS = [".claude", ".agents", ".codex", ".gemini", ".opencode", ".cursor"];
const INSTRUCTION_FOLDERS = AGENT_FOLDERS.flatMap((folder) =>
  ["skills", "rules", "commands", "agents"].map((name) => `**/${folder}/${name}`),
);
/** The instructions, and also the hooks, servers and settings of agent programs. */
export const AGENT_FILES = [...INSTRUCTION_FILES, ...AGENT_FOLDERS, ".mcp.json", "opencode.json"];
const INSTRUCTIONS = [...INSTRUCTION_FILES, ...INSTRUCTION_FOLDERS];

/** The files from which package managers learn what to install. */
const MANIFESTS = [
  ...["package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml"],
  ...["yarn.lock", ".yarnrc.yml", "**/.yarn/releases", "**/.yarn/patches", "bun.lock", "bun.lockb", "bunfig.toml"],
  ...["/patches/*.patch", "pyproject.toml", "/setup.py", "setup.cfg", "uv.lock", "poetry.lock", "Pipfile*"],
  ...["*requirements*.txt", "**/requirements/*.txt", "constraints*.txt", "go.mod", "go.sum", "go.work"],
  ...["Cargo.toml", "Cargo.lock", "Gemfile", "Gemfile.lock", "*.gemspec", "composer.json", "composer.lock"],
  ...["pom.xml", "*.gradle", "*.gradle.kts"],
];

/** The names of the files that a test runner is given. */
const TEST_NAMES = [
  ...["*.test.*", "*.spec.*", "*_test.*", "*_spec.rb", "*-test.[jt]s", "test_*.py", "tests.py", "test.[jt]s"],
  ...["java", "kt", "scala", "cs", "swift", "php"].flatMap((type) => [`*Test.${type}`, `*Tests.${type}`]),
];
const TEST_SUPPORT = [
  ...["conftest.py", "pytest.ini", "*.snap", "test-utils*", "test-helper*", "test_helper*", "setupTests.*"],
  ...["vitest.config.*", "vitest.setup.*", "jest.config.*", "jest.setup.*", ".mocharc*"],
];
const TEST_FOLDERS = [
  ...["test/", "tests/", "Tests/", "/spec/", "*-tests/", "*_tests/", "testdata/"],
  ...["__tests__/", "__mocks__/", "__fixtures__/", "__snapshots__/"],
];
export const TEST_FILES = [...TEST_FOLDERS, ...TEST_NAMES, ...TEST_SUPPORT];
const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|pyx|go|rs|rb|php|java|kts?|scala|cs|swift|exs?|lua|p[lm]|sh|[ch](c|pp|xx)?)$/;
const PROSE = /\.(mdx?|rst|adoc)$|^(docs?|\.github|\.changeset|changelog\.d|newsfragments)\//i;
const CHANGELOG = /^(docs?\/)?(changes|changelog|history|news)(\.\w+)?$|^(\.changeset|changelog\.d|newsfragments)\//i;

export function roleOf(path: string): Role {
  if (matcherOf(AGENT_FILES)(path)) return "instructions";
  if (matcherOf(TEST_FILES)(path)) return "test";
  if (matcherOf(MANIFESTS)(path)) return "manifest";
  if (PROSE.test(path) || isChangelog(path)) return "prose";
  return CODE.test(path) ? "source" : "other";
}

export function isInstruction(path: string): boolean {
  return matcherOf(INSTRUCTIONS)(path);
}

/** Whether a file that an instruction file imports is more of the same, and not a part of the project in its own right. */
export function isGuide(path: string): boolean {
  return (
    /\.(mdx?|mdc|txt|rst)$/.test(path) &&
    !/^readme\b/i.test(path) &&
    !isChangelog(path) &&
    ["prose", "other", "instructions"].includes(roleOf(path))
  );
}

export function isChangelog(path: string): boolean {
  return CHANGELOG.test(path) && !CODE.test(path);
}

/** Whether a test runner would be given this path, unlike a fixture or a helper. */
export function isRunnableTest(path: string): boolean {
  if (!CODE.test(path) || matcherOf(TEST_SUPPORT)(path)) return false;
  // Mocha, Jest and Cargo run the files of certain folders whatever their names are.
  return (
    matcherOf(TEST_NAMES)(posix.basename(path)) ||
    (/(^|\/)(tests?\/[^/]+|__tests__\/.+)$/.test(path) && !path.endsWith(".py"))
  );
}

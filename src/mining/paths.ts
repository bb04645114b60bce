// Sorts the paths of a repository by their role. This is a guess, so it only proposes tasks: trials decide which are kept.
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
  "copilot-instructions.md",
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

const TEST_FOLDER = /(^|\/)(tests?|specs?|__(tests|mocks|fixtures|snapshots)__|testdata|[\w-]+[-_]tests)\//i;
const TEST_NAME = /(^|\/)(test[_-][^/]*|tests?|[^/]+[._-](test|spec)|[^/]+[a-z]Tests?)\.\w+$/;
const TEST_SUPPORT = /(^|\/)(conftest\.py|test[_-]?(utils|helpers?|setup)\b.*|[^/]+\.snap)$/;
const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|pyx|go|rs|rb|php|java|kts?|scala|cs|swift|exs?|lua|p[lm]|sh|[ch](c|pp|xx)?)$/;
const PROSE = /\.(mdx?|rst|adoc)$|^(docs?|\.github|\.changeset|changelog\.d|newsfragments)\//i;
const CHANGELOG = /^(docs?\/)?(changes|changelog|history|news)(\.\w+)?$|^(\.changeset|changelog\.d|newsfragments)\//i;

export function roleOf(path: string): Role {
  if (matcherOf(AGENT_FILES)(path)) return "instructions";
  if (TEST_FOLDER.test(path) || TEST_SUPPORT.test(path) || (TEST_NAME.test(path) && CODE.test(path))) return "test";
  if (matcherOf(MANIFESTS)(path)) return "manifest";
  if (PROSE.test(path) || isChangelog(path)) return "prose";
  return CODE.test(path) ? "source" : "other";
}

export function isInstruction(path: string): boolean {
  return matcherOf(INSTRUCTIONS)(path);
}

export function isChangelog(path: string): boolean {
  return CHANGELOG.test(path) && !CODE.test(path);
}

/** Whether a test runner would be given this path, unlike a fixture or a helper. */
export function isRunnableTest(path: string): boolean {
  if (!CODE.test(path) || TEST_SUPPORT.test(path)) return false;
  // Mocha, Jest and Cargo run the files of certain folders whatever their names are.
  return TEST_NAME.test(path) || (/(^|\/)(tests?\/[^/]+|__tests__\/.+)$/.test(path) && !path.endsWith(".py"));
}

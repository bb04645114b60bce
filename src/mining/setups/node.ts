// Proposes the commands for a Node project.
import { posix } from "node:path";
import * as z from "zod";
import { asFields, tryJson } from "../../wire/json.ts";
import { roleOf } from "../paths.ts";
import type { Project, Setup, TestRunner } from "./types.ts";

const Texts = z.record(z.string(), z.string()).catch({});
const Manifest = z.looseObject({
  name: z.string().catch(""),
  scripts: Texts,
  dependencies: Texts,
  devDependencies: Texts,
  packageManager: z.string().catch(""),
});
type Manifest = z.infer<typeof Manifest>;
/** `tools` are the packages that the command needs besides the project's own. */
type NodeRunner = TestRunner & { tools?: string[] };

/** Tools go into the home, so that the project's own files stay as they are. */
const INSTALL_TOOL = "npm install --global --prefix ~/.local";
const REPORT = '"$CHECK_JUNIT"';
const OFFLINE_NPM = {
  npm_config_cache: "$HOME/.local/share/npm",
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};
/** The variables that a script sets. */
const VARIABLES = /(?<=^|\s)[A-Z][A-Z\d_]*=(?:"[^"]*"|'[^']*'|[^\s"';&|]*)(?=\s)/g;
/** The options of `node --test` that say how test files are loaded. */
const LOADER_OPTIONS = /--(?:import|require|loader|conditions)[= ]\S+|--experimental-(?!test-coverage)[\w-]+/g;

export function proposeForNode(project: Project): Setup | null {
  const manifest = readManifest(project, "package.json");
  if (!manifest) return null;
  const paths = project.paths.filter((path) => posix.basename(path) === "package.json" && roleOf(path) === "manifest");
  const manifests = paths.flatMap((path) => readManifest(project, path) ?? []);
  const packages = new Set(manifests.flatMap(listDependencies));
  const { tools = [], ...runner } = chooseRunner(manifest, manifests) ?? {};
  const install = packages.size > 0 ? proposeInstall(project, manifest) : [];
  // `npm ci` first deletes node_modules, and can make it again offline only from the downloads.
  const keepsDownloads = install[0] === "npm ci" && !dependsOnItself(project, manifests);
  return {
    install: [...install, ...tools.map((tool) => `${INSTALL_TOOL} ${tool}`)],
    env: {
      PATH: "/workspace/node_modules/.bin:$HOME/.local/bin:$PATH",
      // The look for a newer npm would count as the agent's use of the web.
      npm_config_update_notifier: "false",
      ...(keepsDownloads && OFFLINE_NPM),
    },
    runner: "command" in runner ? runner : null,
    // Scripts such as `prepare` would need the project's source.
    standIns: paths.flatMap((path) => {
      const written = parse(project, path);
      return written ? { path, content: `${JSON.stringify({ ...written, scripts: undefined }, null, 2)}\n` } : [];
    }),
  };
}

function parse(project: Project, path: string): object | undefined {
  const value = tryJson(project.read(path) ?? "");
  return typeof value === "object" && value !== null ? value : undefined;
}

function readManifest(project: Project, path: string): Manifest | undefined {
  return Manifest.safeParse(parse(project, path)).data;
}

function listDependencies({ dependencies, devDependencies }: Manifest): string[] {
  return Object.keys({ ...dependencies, ...devDependencies });
}

/** The downloads would then hold a release of the project, which may have a task's fix. */
function dependsOnItself({ read }: Project, manifests: Manifest[]): boolean {
  const lock = read("package-lock.json") ?? read("npm-shrinkwrap.json") ?? "";
  const packages = Object.entries(asFields(asFields(tryJson(lock)).packages));
  const downloaded = packages.flatMap(([path, entry]) =>
    asFields(entry).integrity ? (asFields(entry).name ?? path.split("node_modules/").at(-1)) : [],
  );
  return packages.length === 0 || manifests.some(({ name }) => downloaded.includes(name));
}

/** The package manager stays available, because instruction files tell the agent to call it. */
function proposeInstall({ paths, read, cutoff }: Project, { packageManager }: Manifest): string[] {
  const [, named, version] = /^(\w+)@(\d[\w.-]*)/.exec(packageManager) ?? [];
  const tool = (name: string, byDefault: string, from = name): string =>
    `${INSTALL_TOOL} ${from}@${named === name ? version : byDefault}`;
  if (paths.includes("pnpm-lock.yaml")) return [tool("pnpm", "10"), "pnpm install --frozen-lockfile"];
  if (paths.includes("bun.lock") || paths.includes("bun.lockb"))
    return [tool("bun", "1"), "bun install --frozen-lockfile"];
  if (read("yarn.lock")?.includes("\n__metadata:")) {
    return [tool("yarn", "4", "@yarnpkg/cli-dist"), "YARN_NODE_LINKER=node-modules yarn install --immutable"];
  }
  if (paths.includes("yarn.lock")) return [tool("yarn", "1"), "yarn install --frozen-lockfile"];
  const isLocked = paths.includes("package-lock.json") || paths.includes("npm-shrinkwrap.json");
  return [isLocked ? "npm ci" : `npm install --before=${cutoff} --no-package-lock`];
}

/** In a workspace whose members run their own tests, each test file runs in the folder of its package. */
function chooseRunner(top: Manifest, all: Manifest[]): NodeRunner | null {
  const own = findRunner(top);
  const member = all.map(findRunner).find((runner) => runner !== null);
  if (own || !member) return own ?? (top.scripts.test ? { plain: "npm test", command: "npm test" } : null);
  const lines = [
    'for file in "$@"; do (',
    '  set -- "$PWD/$file" && cd "$(dirname "$file")"',
    "  until test -f package.json; do cd ..; done",
    '  all=$CHECK_JUNIT CHECK_JUNIT=$(mktemp) PATH="$PWD/node_modules/.bin:$PATH"',
    `  ${member.command}`,
    '  status=$? && cat "$CHECK_JUNIT" >> "$all" && exit "$status"',
    ") done",
  ];
  return { ...member, command: lines.join("\n") };
}

function findRunner(manifest: Manifest): NodeRunner | null {
  const script = manifest.scripts.test ?? "";
  const runner = proposeRunner(script, new Set(listDependencies(manifest)));
  return runner && { ...runner, command: [...(script.match(VARIABLES) ?? []), runner.command].join(" ") };
}

/** The `test` script says which runner is in use if the project depends on several. */
function proposeRunner(script: string, packages: Set<string>): NodeRunner | null {
  const name =
    /\b(vitest|jest|mocha|bun(?= test)|(node|tsx)(?= [^&|;]*--test\b))/.exec(script)?.[1] ??
    ["vitest", "jest", "mocha"].find((one) => packages.has(one));
  if (name === "vitest") {
    const options = `--coverage.enabled=false --reporter=dot --reporter=junit --outputFile.junit=${REPORT}`;
    return { plain: "vitest run", command: `NO_COLOR=1 vitest run ${options} "$@"` };
  }
  if (name === "jest") {
    const variables = `JEST_JUNIT_OUTPUT_FILE=${REPORT} JEST_JUNIT_SUITE_NAME={filepath}`;
    const reporters = '--reporters=default --reporters="$HOME/.local/lib/node_modules/jest-junit"';
    const start = script.includes("node --experimental-vm-modules")
      ? "NODE_OPTIONS=--experimental-vm-modules jest"
      : "jest";
    const command = `${variables} ${start} --ci --coverage=false ${reporters} -- "$@"`;
    return { plain: "jest", command, tools: ["jest-junit@16"] };
  }
  if (name === "mocha") {
    const loaders = script.match(LOADER_OPTIONS) ?? [];
    const options = [...loaders, "--exit --no-bail --reporter=xunit", `--reporter-option=output=${REPORT}`];
    return { plain: "mocha", command: `mocha ${options.join(" ")} "$@"` };
  }
  if (name === "bun")
    return { plain: "bun test", command: `bun test --reporter=junit --reporter-outfile=${REPORT} "$@"` };
  if (name !== undefined) {
    const plain = [name, ...(script.match(LOADER_OPTIONS) ?? []), "--test"].join(" ");
    const reporters = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit";
    return { plain, command: `${plain} ${reporters} --test-reporter-destination=${REPORT} "$@"` };
  }
  return null;
}

// Proposes the commands for a Node project.
import { posix } from "node:path";
import * as z from "zod";
import { tryJson } from "../../wire/json.ts";
import { roleOf } from "../paths.ts";
import type { Project, Setup, TestRunner } from "./types.ts";

const Texts = z.record(z.string(), z.string()).catch({});
const Manifest = z.looseObject({
  scripts: Texts,
  dependencies: Texts,
  devDependencies: Texts,
  packageManager: z.string().catch(""),
});
type Manifest = z.infer<typeof Manifest>;

/** Tools go into the home, so that the project's own files stay as they are. */
const INSTALL_TOOL = "npm install --global --prefix ~/.local";
const REPORT = '"$CHECK_JUNIT"';
/** The options of `node --test` that say how test files are loaded. */
const LOADER_OPTIONS = /--(?:import|require|loader|conditions)[= ]\S+|--experimental-(?!test-coverage)[\w-]+/g;

export function proposeForNode(project: Project): Setup | null {
  const manifest = readManifest(project, "package.json");
  if (!manifest) return null;
  const paths = project.paths.filter((path) => posix.basename(path) === "package.json" && roleOf(path) === "manifest");
  const manifests = paths.flatMap((path) => readManifest(project, path) ?? []);
  const packages = new Set(manifests.flatMap((one) => Object.keys({ ...one.dependencies, ...one.devDependencies })));
  const { tools = [], ...runner } = proposeRunner(manifest.scripts.test ?? "", packages) ?? {};
  const install = packages.size > 0 ? proposeInstall(project, manifest) : [];
  return {
    install: [...install, ...tools.map((tool) => `${INSTALL_TOOL} ${tool}`)],
    env: { PATH: "/workspace/node_modules/.bin:$HOME/.local/bin:$PATH" },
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

/** The `test` script says which runner is in use if the project depends on several. */
function proposeRunner(script: string, packages: Set<string>): (TestRunner & { tools?: string[] }) | null {
  const name =
    /\b(vitest|jest|mocha|bun(?= test)|(node|tsx)(?= [^&|;]*--test\b))/.exec(script)?.[1] ??
    ["vitest", "jest", "mocha"].find((one) => packages.has(one));
  if (name === "vitest") {
    const options = `--coverage.enabled=false --reporter=dot --reporter=junit --outputFile.junit=${REPORT}`;
    return { plain: "vitest run", command: `vitest run ${options} "$@"` };
  }
  if (name === "jest") {
    const variables = `JEST_JUNIT_OUTPUT_FILE=${REPORT} JEST_JUNIT_SUITE_NAME={filepath}`;
    const reporters = '--reporters=default --reporters="$HOME/.local/lib/node_modules/jest-junit"';
    const command = `${variables} jest --ci --coverage=false ${reporters} -- "$@"`;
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
  return script === "" ? null : { plain: "npm test", command: "npm test" };
}

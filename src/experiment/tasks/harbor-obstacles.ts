// Finds the reasons why a Harbor task cannot run here as intended. The wording is the same for every task, so reasons can be grouped.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { isCredential, isLeftOut } from "../../folders/left-out.ts";
import type { HarborSettings } from "./harbor-settings.ts";

/** A larger file is treated as data, not as a script. */
const MAX_SCRIPT_BYTES = 1024 * 1024;

/** Matches a download at the start of a command in a shell script. */
const DOWNLOAD = new RegExp(
  String.raw`(?:^|[;&|(]|\b(?:then|do|else|sudo))[ \t]*(?:\w+=\S*[ \t]+)*(?:${[
    String.raw`(?:apt-get|apt|apk|dnf|yum|conda|cargo|gem|go)\b[^\n;&|]{0,80}?\b(?:update|install|add|get)\b`,
    String.raw`(?:uv |python[\d.]* -m )?pip[\d.]* install\b(?![^\n]*--no-index)`,
    String.raw`(?:uvx|uv (?:add|sync|tool)|npm (?:install|ci|i)|yarn add)\s(?![^\n]*--offline)`,
    String.raw`(?:curl|wget|git clone)\b[^\n]*\bhttps?://(?!localhost\b|127\.|0\.0\.0\.0|\$)`,
  ].join("|")})`,
  "m",
);
/** Matches a program that starts an installer. */
const INSTALLER = /["'](?:pip3?|npm|apt-get)(?:["'],\s*["']| )install\b/;
const PROCESS_LIST =
  /["'\s(](?:pgrep|pidof|systemctl|supervisorctl)["'\s]|\bps(?:["'],\s*["']| )-?(?:aux|ef)|process_iter\(/;
const CLIENT =
  /requests\.(?:get|post|put|delete)\(|urlopen\(|connect_ex\(|create_connection\(|\bcurl\b|\.connect\(\(|Redis\(|MongoClient\(|(?:psycopg2?|pymysql|connector)\.connect\(/;
const LOOPBACK = /\blocalhost\b|\b127\.0\.0\.1\b/;

/** `folder` is the task's real path. `include` names the credential files that may be given. */
export function findObstacles(folder: string, settings: HarborSettings, include: string[]): string[] {
  if (settings.steps.length > 0) return ["has steps"];
  const [environment = [], tests = [], solution = []] = ["environment", "tests", "solution"].map((name) =>
    listPaths(join(folder, name)),
  );
  const top = readdirSync(folder);
  const readTaskScript = (path: string): string => readScript(join(folder, path));
  const hasDockerfile = environment.includes("Dockerfile");
  const given = [...environment, ...tests, ...solution];
  const credential = given.find((path) => isCredential(path) && isLeftOut(path, false, include));
  const scripts = tests
    .filter((path) => /\.(sh|py|js|ts)$/.test(path))
    .map((path) => ({ path, text: readTaskScript(`tests/${path}`) }));
  // Where there is a solution, `lock` tests whether the verifier works.
  const unproved = solution.includes("solve.sh") ? "" : scripts.map(({ text }) => text).join("\n");
  const downloads = scripts.some(({ path, text }) => path.endsWith(".sh") && DOWNLOAD.test(withoutComments(text)));
  const isClient = CLIENT.test(unproved) && LOOPBACK.test(unproved) && !unproved.includes("Popen(");
  return [
    !top.includes("instruction.md") && "has no instruction.md",
    !tests.includes("test.sh") && "has no tests/test.sh",
    !hasDockerfile && !settings.environment.docker_image && "has neither environment/Dockerfile nor a docker_image",
    top.includes("trajectory.json") && "starts from a trajectory",
    environment.some((path) => /^docker-compose\.ya?ml$/.test(path)) && "needs Docker Compose",
    given.some((path) => /(^|\/)\.git$/.test(path)) && "contains a Git repository, which is not copied",
    credential && `contains the credential file ${credential}, which \`tasks.include\` must name`,
    (downloads || INSTALLER.test(unproved)) && "has a verifier that downloads, and checks are offline",
    (isClient || PROCESS_LIST.test(unproved)) &&
      "has a verifier that looks for a running service, and only files reach a check",
    ...obstaclesInSettings(settings),
    ...(hasDockerfile ? obstaclesInDockerfile(readTaskScript("environment/Dockerfile")) : []),
  ].filter((obstacle) => typeof obstacle === "string");
}

function obstaclesInSettings({ agent, verifier, environment, solution }: HarborSettings): (string | false)[] {
  const variables = [environment, verifier, solution].flatMap(({ env }) => Object.values(env));
  return [
    environment.os.toLowerCase() !== "linux" && "needs Windows",
    (environment.gpus > 0 || environment.tpu !== undefined) && "needs a GPU or TPU",
    environment.mcp_servers.length > 0 && "needs MCP servers",
    environment.skills_dir !== undefined && "has a skills_dir",
    environment.healthcheck !== undefined && "waits for a healthcheck",
    variables.some((value) => value.includes("${")) && "takes variables from the host",
    (verifier.environment_mode === "separate" || verifier.environment !== undefined) && "has a separate verifier",
    verifier.collect.length > 0 && "has commands to collect for its verifier",
    ![agent.user, verifier.user].every(isRoot) && NOT_ROOT,
  ];
}

const NOT_ROOT = "runs as a user other than root";

/** Settings that the image inherits from its base can be checked only after the build. */
function obstaclesInDockerfile(dockerfile: string): (string | false)[] {
  const stage = dockerfile.split(/^FROM\s/m).at(-1) ?? "";
  const last = (word: string): string | undefined =>
    [...stage.matchAll(new RegExp(`^${word}\\s+(\\S+)`, "gm"))].at(-1)?.[1];
  return [
    !isRoot(last("USER")) && NOT_ROOT,
    (last("ENTRYPOINT") ?? "[]") !== "[]" && "has an ENTRYPOINT, which would not be run",
    last("VOLUME") !== undefined && "declares a VOLUME, whose size cannot be limited",
  ];
}

function isRoot(user: string | number = "root"): boolean {
  return /^(root|0)(:|$)/.test(String(user));
}

function withoutComments(script: string): string {
  return script.replace(/^[ \t]*#.*$/gm, "").replaceAll("\\\n", " ");
}

function readScript(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
}

function listPaths(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.map(({ parentPath, name }) => relative(folder, join(parentPath, name)).replaceAll(sep, "/")).sort();
}

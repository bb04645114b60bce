// Lays out the study: its experiment file, its tasks, and the folders that they share.

import { basename, join, relative } from "node:path";
import { stringify } from "yaml";
import { projectPathsOf } from "../agents/agents.ts";
import { EXPERIMENT_FILE } from "../experiment/read.ts";
import type { HostRepository } from "../folders/git.ts";
import { matcherOf } from "../format/removal.ts";
import type { Candidate } from "./candidates.ts";
import { inFolder, readCommitted, type StudyFile } from "./files.ts";
import type { Instructions } from "./instructions.ts";
import type { TaskFlag } from "./lints.ts";
import { TEST_FILES } from "./paths.ts";
import type { Environment } from "./setups/propose.ts";

/** Each task's `hidden` folder has this file, with one path on each line. */
const TEST_LIST = ".test-files";

const DEPENDENCY_FOLDERS = ["node_modules", ".venv"];

/** Each agent program, with a model that it can use. */
export const AGENTS = {
  "claude-code": { model: { provider: "anthropic", id: "claude-sonnet-5-5" } },
  codex: { model: { provider: "openai", id: "gpt-5.6-sol" } },
  "gemini-cli": { model: { provider: "google", id: "gemini-3.8-flash" } },
  opencode: { model: { provider: "anthropic", id: "claude-sonnet-5-5" } },
};
export type StudyAgent = keyof typeof AGENTS;

export interface Study {
  repository: HostRepository;
  environment: Environment;
  instructions: Instructions;
  exclude: string[];
  agent: StudyAgent | "bare";
  sandbox: { engine?: string; image?: string };
  junit: boolean;
  flaky: string[];
}

export interface StudyTask {
  id: string;
  candidate: Candidate;
  environment: Environment;
  statement: string;
  flags: TaskFlag[];
}

/** Chooses the first program that would read one of the files. */
export function chooseAgent({ files }: Instructions): StudyAgent {
  const names = files.map(({ path }) => basename(path));
  const agents = Object.keys(AGENTS) as StudyAgent[];
  return agents.find((agent) => names.some((name) => projectPathsOf(agent)?.texts.test(name))) ?? "claude-code";
}

/** `folder` is the real path to which the files will be written. */
export function layOutStudy(study: Study, tasks: StudyTask[], folder: string): StudyFile[] {
  const environments = new Set(tasks.map(({ environment }) => environment));
  return [
    { path: EXPERIMENT_FILE, content: writeExperiment(study, listRestored(study, tasks)) },
    ...inFolder("instructions", study.instructions.files),
    ...[...environments].flatMap((one) => inFolder(folderOf(one), (one.install.length > 0 && one.manifests) || [])),
    ...tasks.flatMap((task) => inFolder(`tasks/${task.id}`, layOutTask(study, task, folder))),
  ];
}

function folderOf({ commit }: Environment): string {
  return `dependencies/${commit.slice(0, 7)}`;
}

/** `toStudy` leads from the file that has the setting to the study's folder. */
function installSetting(environment: Environment, toStudy = ""): object {
  const { install, manifests } = environment;
  return { install: manifests?.length ? { run: install, files: toStudy + folderOf(environment) } : install };
}

/** The agent must not be able to change a result by editing a test or a snapshot, or by deleting the dependencies. */
function listRestored({ repository, environment }: Study, tasks: StudyTask[]): string[] {
  const paths = [...repository.files(environment.commit), ...tasks.flatMap(({ candidate }) => candidate.tests)].map(
    ({ path }) => path,
  );
  const tests = paths.filter(matcherOf(TEST_FILES));
  // pytest obeys a new conftest.py wherever it finds one.
  const isNeeded = (pattern: string): boolean => tests.some(matcherOf([pattern === "conftest.py" ? "*.py" : pattern]));
  return [...TEST_FILES.filter(isNeeded), ...(environment.install.length > 0 ? DEPENDENCY_FOLDERS : [])];
}

function writeExperiment(study: Study, restore: string[]): string {
  const { repository, environment, exclude, agent, sandbox, junit, flaky } = study;
  const { install, env, manifests, runner } = environment;
  const name = basename(repository.folder).replace(/\.git$/, "");
  const run = runner.command.includes("$@")
    ? `readarray -t files < ${TEST_LIST} && set -- "\${files[@]}"\n${runner.command}\n`
    : runner.command;
  const tests = { run, ...(junit && { junit }), restore, ...(junit && flaky.length > 0 && { ignore_tests: flaky }) };
  const sections: [comment: string, settings: object][] = [
    [
      "Each task is a past commit. The agent starts from its parent, and the commit's tests decide whether it succeeded.",
      {
        name: `${/[a-z\d][\w.+-]{0,40}/i.exec(name)?.[0] ?? "repository"}-instructions`,
        question: `Do the instruction files of ${name} help an agent to solve its tasks?`,
      },
    ],
    ["", { agent, models: { main: AGENTS[agent === "bare" ? "claude-code" : agent].model }, model: "main" }],
    [
      "`exclude` takes the agent programs' files out of every commit, so that the control cannot read any version of them.",
      {
        tasks: { folder: "tasks", history: true, exclude },
        mission: { template: "Make this change in the repository:\n\n{{mission}}" },
        ending: "reply",
        limits: { steps: 150, minutes: 30 },
        ...(Object.keys(sandbox).length > 0 && { sandbox }),
      },
    ],
    [
      manifests?.length ? "The install sees only its `files`, so the tasks share its result." : "",
      install.length > 0 ? { ...installSetting(environment), ...(Object.keys(env).length > 0 && { env }) } : {},
    ],
    [
      "One arm gets the files in instructions/. Edit them to try a change.",
      { vary: { instructions: { with: { workspace: "instructions" }, without: {} } } },
    ],
    ["", { measures: { checks: { tests } }, analysis: { primary: { measure: "tests", compare: "instructions" } } }],
  ];
  return sections
    .filter(([, settings]) => Object.keys(settings).length > 0)
    .map(([comment, settings]) => (comment && `# ${comment}\n`) + stringify(settings, { lineWidth: 0 }))
    .join("\n");
}

function layOutTask({ repository, environment }: Study, task: StudyTask, study: string): StudyFile[] {
  const { commit, parent, tests, runnable, fix } = task.candidate;
  const folder = relative(join(study, "tasks", task.id), repository.folder) || ".";
  const notes = [`The fix is commit ${commit.id}.`, ...task.flags.map(({ message }) => message)];
  const comments = notes.map((note) => `# ${note.replace(/\p{Cc}/gu, " ")}\n`).join("");
  const settings = {
    workspace: { folder, commit: parent },
    ...(task.environment !== environment && installSetting(task.environment, "../../")),
  };
  const paths = new Set(tests.map(({ path }) => path));
  const list = runnable.map((path) => `${path.startsWith("-") ? "./" : ""}${path}\n`).join("");
  return [
    { path: "task.yaml", content: comments + stringify(settings, { lineWidth: 0 }) },
    { path: "mission.md", content: `${task.statement}\n` },
    { path: "solution.sh", content: writeSolution(fix) },
    { path: `hidden/${TEST_LIST}`, content: list },
    ...inFolder(
      "hidden",
      readCommitted(repository, commit.id, (path) => paths.has(path)),
    ),
  ];
}

/** No line of a patch or of Base64 can end the here-document. */
function writeSolution(fix: Buffer): string {
  const apply = "git apply --whitespace=nowarn";
  const text = fix.toString();
  // A solution is read as UTF-8 with plain line ends, which would change any other patch.
  if (!/[\0\r\uFFFD]/.test(text)) return `${apply} <<'END_OF_PATCH'\n${text}END_OF_PATCH\n`;
  return `base64 -d <<'END_OF_PATCH' | ${apply}\n${fix.toString("base64").replace(/.{1,76}/g, "$&\n")}END_OF_PATCH\n`;
}

// Writes a study whose tasks are past commits of a repository.
import { existsSync, realpathSync } from "node:fs";
import { PInspectError, refuse } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import { HostRepository, isBareRepository, isWorkTree } from "../folders/git.ts";
import type { EngineName } from "../format/sandbox.ts";
import type { Candidate } from "./candidates.ts";
import { Funnel, type SkippedCommit } from "./funnel.ts";
import { walkHistory } from "./history.ts";
import { collectInstructions, findEarlierStudies, listCurrentFiles } from "./instructions.ts";
import { lintTask } from "./lints.ts";
import type { Behaviour } from "./reliability.ts";
import { type SearchEnd, search } from "./search.ts";
import { proposeEnvironment } from "./setups/propose.ts";
import { AGENTS, chooseAgent, type Study, type StudyAgent, type StudyTask } from "./study.ts";

const DEFAULT_COUNT = 30;
const MAX_COMMITS = 5000;

export interface MineOptions extends Watch {
  /** The command that runs the tests. It finds a task's test files in "$@", and may write JUnit XML to $CHECK_JUNIT. */
  test?: string;
  /** The command that installs the dependencies. An empty text means that there are none. */
  install?: string;
  /** The number of tasks to find. Default: 30. */
  count?: number;
  /** Leaves out the commits before this date, given as YYYY-MM-DD in UTC. */
  since?: string;
  /** Default: the first program that reads one of the repository's instruction files. */
  agent?: StudyAgent | "bare";
  /** Patterns, as in a .gitignore, for files that no agent gets and that stay out of the record. */
  exclude?: string[];
  engine?: EngineName;
  image?: string;
}

export interface Mined {
  study: Study;
  tasks: (StudyTask & { behaviour: Behaviour })[];
  skipped: SkippedCommit[];
  /** Why the search ended. */
  stopped: SearchEnd;
}

export async function mine(folder: string, options: MineOptions): Promise<Mined> {
  const { count: wanted = DEFAULT_COUNT, engine, image, onNote } = options;
  if (!Number.isInteger(wanted) || wanted < 1) refuse("The number of tasks must be a whole number of at least 1.");
  const agents = [...Object.keys(AGENTS), "bare"];
  if (!agents.includes(options.agent ?? "bare"))
    refuse(`There is no agent "${options.agent}". Choose one of ${agents.join(", ")}.`);
  const since = parseDate(options.since);
  const repository = openRepository(folder);
  const head = repository.head ?? refuse(`${folder} has no commits.`);
  const current = listCurrentFiles(repository, head);
  const unwanted = [...findEarlierStudies(repository, head, current), ...(options.exclude ?? [])];
  const environment = proposeEnvironment(repository, head, { ...options, exclude: unwanted });
  const instructions = collectInstructions(current, { unwanted, testCommand: environment.runner.plain });
  const exclude = [...instructions.exclude, ...unwanted];
  const agent = options.agent ?? chooseAgent(instructions);
  const sandbox = { ...(engine && { engine }), ...(image && { image }) };
  const proposed: Study = { repository, environment, instructions, exclude, agent, sandbox, junit: true, flaky: [] };
  for (const command of environment.install) onNote?.(`Install command: ${command}`);
  onNote?.(`Test command: ${environment.runner.command}`);

  const rules = { repository, exclude, needsRunnable: environment.runner.command.includes("$@") };
  const funnel = new Funnel(walkHistory(repository, [head], MAX_COMMITS, since), rules);
  const stopped = await search(proposed, { funnel, wanted, install: options.install, signal: options.signal, onNote });
  const { kept, skipped, flaky } = funnel.select();
  if (kept[0] === undefined) throw noTaskError(folder, skipped);

  const texts = new Map(instructions.files.map(({ path, content }) => [`instructions/${path}`, content.toString()]));
  const tasks = kept.map((one) => ({
    ...one,
    id: nameTask(one.candidate),
    ...lintTask(repository, one.candidate, texts),
  }));
  const [{ environment: newest, behaviour }] = kept;
  return { study: { ...proposed, environment: newest, junit: behaviour.hasReport, flaky }, tasks, skipped, stopped };
}

function openRepository(folder: string): HostRepository {
  if (!existsSync(folder) || !(isWorkTree(folder) || isBareRepository(folder))) {
    refuse(`${folder} is not the root of a Git repository. Name the folder on your disk that contains .git.`);
  }
  return new HostRepository(realpathSync.native(folder), folder);
}

/** Returns seconds since 1970. */
function parseDate(date: string | undefined): number {
  if (date === undefined) return 0;
  const parsed = new Date(`${date}T00:00:00Z`);
  if (parsed.toJSON()?.slice(0, 10) !== date) refuse(`${date} is not a date. Write it as YYYY-MM-DD.`);
  return parsed.getTime() / 1000;
}

function nameTask({ commit, statement }: Candidate): string {
  const words = (statement.split("\n", 1)[0] ?? "").toLowerCase().match(/[a-z\d]+/g) ?? [];
  return [commit.id.slice(0, 7), ...words.slice(0, 4)].join("-").slice(0, 48).replace(/-$/, "");
}

function noTaskError(name: string, skipped: SkippedCommit[]): PInspectError {
  const reasons = [...groupBy(skipped, ({ reason }) => reason)].map(([reason, commits]) => {
    const example = commits.find(({ detail }) => detail);
    return `  ${count(commits.length, "commit")}: ${reason}${example ? ` (${example.commit.slice(0, 7)}: ${example.detail})` : ""}`;
  });
  const remedy = "If the tests do not run, give your own commands with --test and --install, or an image with --image.";
  return new PInspectError("input", [`No commit of ${name} makes a task.`, ...reasons, remedy].join("\n"));
}

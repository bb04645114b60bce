// Chooses a repository's install and test commands, from the user's flags or from the files of a commit.
import { refuse } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import type { HostRepository } from "../../folders/git.ts";
import { matcherOf } from "../../format/removal.ts";
import { readCommitted, type StudyFile } from "../files.ts";
import { isRunnableTest, roleOf } from "../paths.ts";
import { proposeForNode } from "./node.ts";
import { proposeForPython } from "./python.ts";
import type { Project, TestRunner } from "./types.ts";

export interface Environment {
  /** The commit whose dependencies are installed. */
  commit: string;
  /** Equal if the commands and the manifests are. */
  digest: string;
  install: string[];
  env: Record<string, string>;
  runner: TestRunner;
  /** All that the install sees, which lets every task share it. Null if it has to see each task's own files. */
  manifests: StudyFile[] | null;
}

const DAY_SECONDS = 24 * 60 * 60;
const KINDS = [
  { propose: proposeForNode, extension: /\.[cm]?[jt]sx?$/ },
  { propose: proposeForPython, extension: /\.py$/ },
];

export function proposeEnvironment(
  repository: HostRepository,
  commit: string,
  { test, install, exclude = [] }: { test?: string | undefined; install?: string | undefined; exclude?: string[] },
): Environment {
  const isGiven = (path: string): boolean => !matcherOf(exclude)(path);
  const blobs = new Map(
    repository
      .files(commit)
      .filter(({ path }) => isGiven(path))
      .map(({ path, id }) => [path, id]),
  );
  const committed = Number(repository.run(["log", "-1", "--format=%ct", commit]));
  const project: Project = {
    paths: [...blobs.keys()],
    cutoff: new Date((committed + DAY_SECONDS) * 1000).toISOString().slice(0, 10),
    read(path) {
      const id = blobs.get(path);
      return id === undefined ? undefined : new TextDecoder().decode(repository.read(id).content);
    },
  };
  // A project often has helper scripts in a second language, so the language of most of its tests decides.
  const tests = project.paths.filter((path) => roleOf(path) === "test" && isRunnableTest(path));
  const kind = KINDS.find(({ extension }) => 2 * tests.filter((path) => extension.test(path)).length > tests.length);
  const setup = kind?.propose(project);
  const runner =
    (test === undefined ? setup?.runner : { command: test, plain: test }) ??
    refuse(
      `PInspect cannot tell how to run the tests of ${repository.name}. Give the command with --test, and any command that installs its dependencies with --install.`,
    );
  const files = [
    ...readCommitted(repository, commit, (path) => isGiven(path) && roleOf(path) === "manifest"),
    ...(setup?.standIns ?? []),
  ];
  const manifests = [...new Map(files.map((file) => [file.path, file])).values()];
  const commands =
    install === undefined ? (setup?.install ?? []) : [install].filter((command) => command.trim() !== "");
  const digest = sha256(JSON.stringify([commands, manifests.map(({ path, content }) => [path, sha256(content)])]));
  return { commit, digest, install: commands, env: setup?.env ?? {}, runner, manifests };
}

// Collects the instruction files that the study tests.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { isInside } from "../folders/disk.ts";
import { type HostRepository, isWorkTree } from "../folders/git.ts";
import { matcherOf } from "../format/removal.ts";
import { listImports } from "../lock/project-files.ts";
import { readCommitted, type StudyFile } from "./files.ts";
import { AGENT_FILES, isGuide, isInstruction } from "./paths.ts";

export interface Instructions {
  files: StudyFile[];
  /** Patterns for what no task's own commit may give, so that the control has no version of the files. */
  exclude: string[];
  /** The repository has no instruction file, so these are a starting point. */
  isStarter: boolean;
}

/** Only a study or a record has these files. */
const STUDY_MARK = /(^|\/)(experiment\.schema\.json|experiment\.lock\.json|ledger\.jsonl)$/;

/** The files of the repository as the user has them now. */
export interface CurrentFiles {
  paths: string[];
  /** Returns the file, or all files of the folder, to which the path leads. `target` is the path without links. */
  read(path: string): (StudyFile & { target: string })[];
}

/** Returns patterns for the studies and records in the repository, because they hold instructions and solutions. */
export function findEarlierStudies(repository: HostRepository, head: string, current: CurrentFiles): string[] {
  const paths = [...repository.files(head).map(({ path }) => path), ...current.paths];
  const folders = new Set(paths.filter((path) => STUDY_MARK.test(path)).map((path) => posix.dirname(path)));
  return [...folders].map((folder) => (folder === "." ? "/*.lock.json" : toPattern(folder)));
}

export function collectInstructions(
  { paths, read }: CurrentFiles,
  { unwanted, testCommand }: { unwanted: string[]; testCommand: string },
): Instructions {
  const files = new Map<string, StudyFile>();
  const exclude = new Set(AGENT_FILES);
  const add = (wanted: string): void => {
    for (const { target, ...file } of matcherOf(unwanted)(wanted) ? [] : read(wanted)) {
      if (files.has(file.path)) continue;
      files.set(file.path, file);
      for (const path of [file.path, target]) if (!matcherOf(AGENT_FILES)(path)) exclude.add(toPattern(path));
      for (const path of listImports(file.path, file.content.toString())) {
        if (!path.startsWith("../") && isGuide(path)) add(path);
      }
    }
  };
  for (const path of paths.filter(isInstruction)) add(path);
  if (files.size > 0) return { files: [...files.values()], exclude: [...exclude], isStarter: false };
  const text = `# Working in this repository\n\nBefore you finish, run the tests of the code that you changed, with \`${testCommand}\`.\n`;
  const starters = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].map((path) => ({ path, content: text }));
  return { files: starters, exclude: [...exclude], isStarter: true };
}

function toPattern(path: string): string {
  return `/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
}

/** Prefers the work tree, since a user often wants to try a file before committing it. */
export function listCurrentFiles(repository: HostRepository, head: string): CurrentFiles {
  const { folder } = repository;
  if (!isWorkTree(folder)) {
    const read: CurrentFiles["read"] = (path) =>
      readCommitted(repository, head, (one) => one === path).map((file) => ({ ...file, target: path }));
    return { paths: repository.files(head).map(({ path }) => path), read };
  }
  // Many people have Git ignore their instruction files.
  const patterns = ["node_modules", ...AGENT_FILES.map((name) => `!${name}`)].flatMap((one) => ["-x", one]);
  const listing = repository.inIsolation(folder, (git) => git(["ls-files", "-zo", "--exclude-standard", ...patterns]));
  const read = (path: string, ancestors = [folder]): ReturnType<CurrentFiles["read"]> => {
    const real = existsSync(join(folder, path)) && realpathSync.native(join(folder, path));
    if (!real || !isInside(folder, real) || ancestors.includes(real)) return [];
    const stats = statSync(real);
    if (stats.isDirectory()) return readdirSync(real).flatMap((name) => read(`${path}/${name}`, [...ancestors, real]));
    const executable = (stats.mode & 0o100) !== 0;
    return stats.isFile() ? [{ path, content: readFileSync(real), executable, target: relative(folder, real) }] : [];
  };
  return { paths: listing.split("\0").filter((path) => path !== ""), read };
}

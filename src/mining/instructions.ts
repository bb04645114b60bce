// Collects the instruction files that the study tests.
import { lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { isInside } from "../folders/disk.ts";
import { type HostRepository, isWorkTree } from "../folders/git.ts";
import { readCommitted, type StudyFile } from "./files.ts";
import { AGENT_FILES, isInstruction } from "./paths.ts";

export interface Instructions {
  files: StudyFile[];
  /** Patterns for what no task's own commit may give, so that the control has no version of the files. */
  exclude: string[];
  /** The repository has no instruction file, so these are a starting point. */
  isStarter: boolean;
}

/** Takes the files as they are in the work tree, since a user often wants to try one before committing it. */
export function collectInstructions(repository: HostRepository, head: string, testCommand: string): Instructions {
  const { files, linked } = isWorkTree(repository.folder)
    ? readWorkTree(repository)
    : { files: readCommitted(repository, head, isInstruction), linked: [] };
  const exclude = [...AGENT_FILES, ...linked.map((path) => `/${path.replace(/[\\*?[\]]/g, "\\$&")}`)];
  if (files.length > 0) return { files, exclude, isStarter: false };
  const text = `# Working in this repository\n\nBefore you finish, run the tests of the code that you changed, with \`${testCommand}\`.\n`;
  const starters = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].map((path) => ({ path, content: text }));
  return { files: starters, exclude, isStarter: true };
}

/** A link is replaced by what it points to. `linked` has the targets that are not instruction files by their name. */
function readWorkTree(repository: HostRepository): { files: StudyFile[]; linked: string[] } {
  const { folder } = repository;
  // Many people have Git ignore their instruction files.
  const patterns = ["node_modules", ...AGENT_FILES.map((name) => `!${name}`)].flatMap((one) => ["-x", one]);
  const listing = repository.inIsolation(folder, (git) => git(["ls-files", "-zo", "--exclude-standard", ...patterns]));
  const files: StudyFile[] = [];
  const linked = new Set<string>();
  const add = (path: string, ancestors: string[]): void => {
    const stats = statSync(join(folder, path), { throwIfNoEntry: false });
    const real = stats && realpathSync.native(join(folder, path));
    if (!stats || !real || !isInside(folder, real) || ancestors.includes(real)) return;
    const target = relative(folder, real);
    if (lstatSync(join(folder, path)).isSymbolicLink() && !isInstruction(target)) linked.add(target);
    if (stats.isFile()) files.push({ path, content: readFileSync(real), executable: (stats.mode & 0o100) !== 0 });
    for (const name of stats.isDirectory() ? readdirSync(real) : []) add(posix.join(path, name), [...ancestors, real]);
  };
  for (const path of listing.split("\0").filter((one) => one !== "" && isInstruction(one))) add(path, [folder]);
  return { files, linked: [...linked] };
}

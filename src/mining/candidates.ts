// Turns a commit into a proposed task, or says why it cannot be one.
import { count } from "../base/text.ts";
import { sum } from "../base/values.ts";
import type { HostRepository } from "../folders/git.ts";
import { isLeftOut } from "../folders/left-out.ts";
import { matcherOf } from "../format/removal.ts";
import { addedLines, type Change, type Commit, type HistoryEntry, listChanges, readPatch } from "./history.ts";
import { isChangelog, isRunnableTest, type Role } from "./paths.ts";
import { writeStatement } from "./statement.ts";

const MAX_SOURCE_FILES = 10;
const MAX_SOURCE_LINES = 1000;
/** A larger fix is nearly always generated data. */
const MAX_PATCH_BYTES = 1024 * 1024;

export interface Candidate {
  commit: Commit;
  /** The commit that the subject starts from. */
  parent: string;
  statement: string;
  /** The test files and fixtures that the commit adds or changes. */
  tests: Change[];
  /** The paths to give to the test runner. */
  runnable: string[];
  /** A patch with the rest of the commit, apart from its documentation. */
  fix: Buffer;
  added: { tests: string[]; source: string[] };
}

/** Commits that are left out for the same cause have the same `reason`. */
export interface Rejection {
  reason: string;
  detail?: string;
}

export interface CandidateRules {
  repository: HostRepository;
  /** Patterns for the paths that no task has. */
  exclude: string[];
  /** The test command is given the paths of the tests. */
  needsRunnable: boolean;
}

export function toCandidate(
  { commit, branch, isSync }: HistoryEntry,
  { repository, exclude, needsRunnable }: CandidateRules,
): Candidate | Rejection {
  const [parent] = commit.parents;
  if (parent === undefined) return { reason: "has no parent in this clone" };
  if (isSync) return { reason: "merges a long-lived branch, whose commits were examined one by one" };
  const messages = [commit, ...branch];
  if (/\[bot\]|^(dependabot|renovate)\b/i.test((branch.at(-1) ?? commit).author))
    return { reason: "was made by a bot" };
  if (messages.some(({ message }) => /^revert\b/i.test(message))) return { reason: "reverts another commit" };

  const changes = listChanges(repository, parent, commit.id).filter(
    ({ path }) => !isLeftOut(path, false, []) && !matcherOf(exclude)(path),
  );
  const withRole = (...roles: Role[]): Change[] => changes.filter(({ role }) => roles.includes(role));
  const source = withRole("source");
  const tests = withRole("test").filter(({ isDeleted }) => !isDeleted);
  const runnable = tests.map(({ path }) => path).filter(isRunnableTest);
  if (source.length === 0) return { reason: "changes no source file" };
  if ((needsRunnable ? runnable : tests).length === 0) return { reason: "changes no test" };
  if (withRole("manifest").length > 0) return { reason: "changes a file that declares dependencies" };
  if (source.length > MAX_SOURCE_FILES || sum(source.map(({ lines }) => lines)) > MAX_SOURCE_LINES) {
    return { reason: `changes more than ${MAX_SOURCE_FILES} source files or ${count(MAX_SOURCE_LINES, "line")}` };
  }

  const patchOf = (files: Change[]): Buffer => {
    const paths = files.map(({ path }) => path);
    return paths.length === 0 ? Buffer.alloc(0) : readPatch(repository, parent, commit.id, paths);
  };
  const addedTo = (files: Change[]): string[] => addedLines(patchOf(files).toString());
  const fix = patchOf(withRole("source", "other"));
  if (fix.length > MAX_PATCH_BYTES) return { reason: "has a fix of more than 1 MiB" };
  const statement = writeStatement(commit, branch, addedTo(changes.filter(({ path }) => isChangelog(path))));
  if (statement === "") return { reason: "has no message that says what it does" };
  const added = { tests: addedTo(tests), source: addedTo(source) };
  return { commit, parent, statement, tests, runnable, fix, added };
}

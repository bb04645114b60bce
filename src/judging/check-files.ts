// Which files a check finds in its sandbox.

import { type FileEntry, withinAny } from "../base/files.ts";
import { asGiven, computeDelta, type Delta, listMissingFiles, overlayListings } from "../base/listings.ts";
import { withAncestors } from "../base/paths.ts";
import type { Check } from "../format/check.ts";
import { matcherOf } from "../format/removal.ts";
import { isGitInternal } from "../format/repository.ts";
import type { Workspace } from "../record/workspaces.ts";

/** What a subject was given and what it left. */
export interface Left {
  given: FileEntry[];
  /** What `setup` made in the home, or in a writable system. */
  givenOutside?: Workspace["givenOutside"] | undefined;
  files: FileEntry[];
  /** Null if the record did not keep it. */
  home: FileEntry[] | null;
  /** What it changed of a writable system. */
  system?: Delta | undefined;
}

export interface CheckFiles {
  workspace: FileEntry[];
  home: FileEntry[];
  /** The system changes to apply to the image first. */
  system: Delta;
  /** What was given in the workspace and is not there any more. An image may still hold it. */
  removed: string[];
  /** The paths that the check takes and that the record does not hold in full. */
  omitted: string[];
  /** The paths of `take` at which nothing was given and nothing was left. */
  absent: string[];
}

/** The verifier's own folders. The subject's changes in these folders are discarded. */
const isVerifierPath = withinAny(["tests", "logs/verifier"]);

export function isInHome(path: string): boolean {
  return path === "~" || path.startsWith("~/");
}

export function checkFiles(check: Pick<Check, "take" | "restore" | "files" | "verifier">, asLeft: Left): CheckFiles {
  const { take, restore, verifier } = check;
  const left = restore ? { ...asLeft, files: restorePaths(asLeft, restore) } : asLeft;
  const inHome = take?.filter(isInHome).map((path) => path.slice(2) || ".") ?? ["."];
  const inWorkspace = take?.filter((path) => !isInHome(path)) ?? ["."];
  const subjects = takePaths(left.given, left.files, inWorkspace);
  // The check's own files get the current time, so that build tools do not treat older output as up to date.
  const workspace = overlayListings(asGiven(subjects), verifier ? [] : check.files);
  const home = takePaths(left.givenOutside?.home ?? [], left.home ?? [], inHome);
  const counts = (path: string): boolean => !(verifier && isVerifierPath(path));
  const changed = take === null ? left.system : left.givenOutside?.system;
  const system = {
    removed: changed?.removed.filter(counts) ?? [],
    files: changed?.files.filter(({ path }) => counts(path)) ?? [],
  };
  const omitted = [
    ...omittedPaths(left.files, inWorkspace),
    ...omittedPaths(left.home ?? [], inHome).map((path) => `~/${path}`),
    ...omittedPaths(system.files, ["."]).map((path) => `/${path}`),
  ];
  const removed = left.system ? computeDelta(left.given, workspace).removed : [];
  return { workspace, home, system, removed, omitted, absent: take?.filter((path) => isAbsent(path, left)) ?? [] };
}

/** Undoes whatever the subject did to the paths that match, which includes deleting installed files. */
function restorePaths({ given, files }: Left, patterns: string[]): FileEntry[] {
  const matches = matcherOf(patterns);
  // A link or a deletion may stand where a folder was.
  const isRestored = ({ type, path }: FileEntry): boolean =>
    path !== "." && !isGitInternal(path) && (matches(path) || (type !== "file" && matches(`${path}/`)));
  const needed = withAncestors(given.filter(isRestored).map(({ path }) => path));
  return overlayListings(
    files.filter((entry) => !isRestored(entry)),
    given.filter(({ path }) => needed.has(path)),
  );
}

function isAbsent(path: string, { given, files, givenOutside, home }: Left): boolean {
  const lists = isInHome(path) ? [givenOutside?.home ?? [], home ?? []] : [given, files];
  const top = isInHome(path) ? path.slice(2) || "." : path;
  const isTaken = withinAny([top]);
  return top !== "." && !lists.some((entries) => entries.some((entry) => isTaken(entry.path)));
}

/** Takes `paths` from `left`, including deletions, and takes everything else from `given`. */
function takePaths(given: FileEntry[], left: FileEntry[], paths: string[]): FileEntry[] {
  const isTaken = withinAny(paths);
  // The entry "." marks a listing that was cut short. It is not a file, and must not hide the given ones.
  const subjects = left.filter(({ path }) => path !== "." && isTaken(path));
  return overlayListings(
    given.filter(({ path }) => !isTaken(path)),
    subjects,
  );
}

/** A folder that was not listed in full counts too, if a taken path may lie in it. */
function omittedPaths(entries: FileEntry[], paths: string[]): string[] {
  const isTaken = withinAny(paths);
  return listMissingFiles(entries)
    .map(({ path }) => path)
    .filter((path) => isTaken(path) || paths.some(withinAny([path])));
}

// Which files a check finds in its sandbox.

import { type FileEntry, withinAny } from "../base/files.ts";
import { asGiven, type Delta, deltaOf, missingIn, overlaid } from "../base/listings.ts";
import type { Check } from "../format/check.ts";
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
  /** To lay over the image first. */
  system: Delta;
  /** What was given in the workspace and is not there any more. An image may still hold it. */
  removed: string[];
  /** The paths that the check takes and that the record does not hold in full. */
  omitted: string[];
  /** The paths of `take` at which nothing was given and nothing was left. */
  absent: string[];
}

/** Nothing that the subject did there reaches a verifier. */
const isVerifiers = withinAny(["tests", "logs/verifier"]);

export function isInHome(path: string): boolean {
  return path === "~" || path.startsWith("~/");
}

export function checkFiles(check: Pick<Check, "take" | "files" | "verifier">, left: Left): CheckFiles {
  const { take, verifier } = check;
  const inHome = take?.filter(isInHome).map((path) => path.slice(2) || ".") ?? ["."];
  const inWorkspace = take?.filter((path) => !isInHome(path)) ?? ["."];
  const subjects = taken(left.given, left.files, inWorkspace);
  // The check's own files keep the time of their writing, so that nothing built before counts as up to date.
  const workspace = overlaid(asGiven(subjects), verifier ? [] : check.files);
  const home = taken(left.givenOutside?.home ?? [], left.home ?? [], inHome);
  const counts = (path: string): boolean => !(verifier && isVerifiers(path));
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
  const removed = left.system ? deltaOf(left.given, workspace).removed : [];
  return { workspace, home, system, removed, omitted, absent: take?.filter((path) => isAbsent(path, left)) ?? [] };
}

function isAbsent(path: string, { given, files, givenOutside, home }: Left): boolean {
  const lists = isInHome(path) ? [givenOutside?.home ?? [], home ?? []] : [given, files];
  const top = isInHome(path) ? path.slice(2) || "." : path;
  const isTaken = withinAny([top]);
  return top !== "." && !lists.some((entries) => entries.some((entry) => isTaken(entry.path)));
}

/** `paths` as in `left`, even where that means gone, and the rest as in `given`. */
function taken(given: FileEntry[], left: FileEntry[], paths: string[]): FileEntry[] {
  const isTaken = withinAny(paths);
  // The entry "." marks a listing that was cut short. It is not a file, and must not hide the given ones.
  const subjects = left.filter(({ path }) => path !== "." && isTaken(path));
  return overlaid(
    given.filter(({ path }) => !isTaken(path)),
    subjects,
  );
}

/** A folder that was not listed in full counts too, if a taken path may lie in it. */
function omittedPaths(entries: FileEntry[], paths: string[]): string[] {
  const isTaken = withinAny(paths);
  return missingIn(entries)
    .map(({ path }) => path)
    .filter((path) => isTaken(path) || paths.some(withinAny([path])));
}

// Which files a check finds in its sandbox.

import { type FileEntry, withinAny } from "../base/files.ts";
import { asGiven, type Delta, deltaOf, missingIn, overlaid } from "../base/listings.ts";
import { excerpt } from "../base/text.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import { type EventOf, SUBJECT } from "../format/events.ts";
import type { LogState } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";
import { type Workspace, workspaceOf } from "../record/workspaces.ts";
import { checkScripts, missingFromCheck, notInstalled } from "./check-output.ts";
import type { GradableRun } from "./runs.ts";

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
  /** What the check should find and cannot, in words. */
  missing: string[];
}

/** Nothing that the subject did there reaches a verifier. */
const isVerifiers = withinAny(["tests", "logs/verifier"]);

export function checkFiles(check: Pick<Check, "take" | "files" | "verifier">, left: Left): CheckFiles {
  const { take, verifier } = check;
  const own = verifier ? [] : check.files;
  const inHome = take?.filter((path) => /^~(\/|$)/.test(path)).map((path) => path.slice(2) || ".");
  const inWorkspace = take?.filter((path) => !/^~(\/|$)/.test(path));
  const subjects = taken(left.given, left.files, inWorkspace ?? ["."]);
  // The check's own files keep the time of their writing, so that nothing built before counts as up to date.
  const workspace = overlaid(asGiven(subjects), own);
  const home = taken(left.givenOutside?.home ?? [], left.home ?? [], inHome ?? ["."]);
  const described = (entries: FileEntry[], top: string): string[] => {
    return missingIn(entries).map(({ path, reason }) => `${JSON.stringify(top + excerpt(path, 200))} (${reason})`);
  };
  const noHome = left.home === null && inHome?.length ? ["the home folder"] : [];
  const counts = (path: string): boolean => !(verifier && isVerifiers(path));
  const changed = take === null ? left.system : left.givenOutside?.system;
  const system = {
    removed: changed?.removed.filter(counts) ?? [],
    files: changed?.files.filter(({ path }) => counts(path)) ?? [],
  };
  const missing = [...described(workspace, ""), ...described(home, "~/"), ...described(system.files, "/"), ...noHome];
  return { workspace, home, system, removed: left.system ? deltaOf(left.given, workspace).removed : [], missing };
}

/** The outcome of a check that cannot find all that it should. */
export function lacking(missing: string[]): CheckOutcome {
  const more = missing.length > 3 ? ` and ${missing.length - 3} more` : "";
  const detail = `the record lacks ${missing.slice(0, 3).join(", ")}${more}`;
  return { result: "error", code: null, output: "", detail, seconds: 0 };
}

/** How a script asks for what an earlier release did not keep. It kept whether a file may be executed. */
const ASKS_FOR = {
  modes:
    /\bstat +(?:-\w+ +)*(?:-c|--format|--printf)[ ='"]*%[aA]|\s-perm\s|\bst_mode\b|\bW_OK\b|(?:test|\[) +(?:! +)?-w\s/,
  times:
    /\bstat +(?:-\w+ +)*(?:-c|--format|--printf)[ ='"]*%[yY]|\s-(?:nt|ot|newer|mmin)\s|(?:\b|st_|get)mtime|\bmake +-q\b/,
  "home folder": /(?<![\w/])~\/|\$\{?HOME\b|\/home\/user\b|\bexpanduser\(|\b(?:Path\.home|homedir)\(|config +--global/,
};

/** The recorded outcome, unless it was got without the check's program, or without something that the subject left. */
export function standingOutcome(
  record: StoredRecord,
  { run, attempt }: GradableRun,
  log: LogState,
  check: Check,
  outcome: EventOf<"check">,
): EventOf<"check"> {
  const scripts = [] as string[];
  const unkept = Object.entries(ASKS_FOR).filter(([, pattern]) => scripts.some((script) => pattern.test(script)));
  if (unkept.length > 0)
    return { ...outcome, value: undefined, ...lacking(unkept.map(([what]) => `the subject's ${what}`)) };
  if (log) return outcome;
  const absent = missingFromCheck(outcome.output, () => checkScripts(check, record.streamBlob));
  if (absent.length > 0) return { ...outcome, result: "error", code: null, detail: notInstalled(absent) };
  const left = workspaceOf(record, run.arm, record.readLog(attempt.log), SUBJECT);
  const missing = left ? checkFiles(check, left).missing : [];
  return missing.length > 0 ? { ...outcome, ...lacking(missing) } : outcome;
}

/** `paths` as in `left`, even where that means gone, and the rest as in `given`. */
function taken(given: FileEntry[], left: FileEntry[], paths: string[]): FileEntry[] {
  const isTaken = withinAny(paths);
  // A folder that was not listed in full may have held a path that is taken.
  const cut = missingIn(left).filter(({ path }) => !isTaken(path) && paths.some(withinAny([path])));
  const rest = given.filter(({ path }) => !isTaken(path));
  return overlaid(rest, [...left.filter(({ path }) => isTaken(path)), ...cut]);
}

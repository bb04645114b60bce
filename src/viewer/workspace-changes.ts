// Lists the files that each role created, changed or deleted in an attempt, in its workspace and in its home.
import { withHome } from "../base/file-text.ts";
import { type FileChange, type FileEntry, listFileChanges } from "../base/files.ts";
import { matchIgnorePatterns } from "../base/ignore-list.ts";
import { applyDelta, asGiven } from "../base/listings.ts";
import { groupBy } from "../base/values.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { type Event, type EventOf, SUBJECT } from "../format/events.ts";
import { isGitInternal } from "../format/repository.ts";
import { type Workspace, workspaceOf } from "../record/workspaces.ts";

/** The maximum number of changed files that the pages list for a workspace. */
const MAX_LISTED_CHANGES = 10_000;
/** The maximum for a home, where package managers keep their caches. */
const MAX_LISTED_HOME_CHANGES = 200;

export interface ChangeList {
  /** The path of a file in the home starts with `~/`. */
  changes: FileChange[];
  /** This includes the changes that are not listed. */
  total: number;
}

/** What changed from the start of turn `from` to the end of turn `turn`. They differ if some turns have no listing. */
export interface TurnChanges extends ChangeList {
  from: number;
  turn: number;
}

/** What changed between a role's start, or the fork point, and its last recorded files. */
export interface WorkspaceChanges extends ChangeList {
  participant: string;
  /** False if the attempt was cut short. */
  final: boolean;
  /** The record also has changes to the system of a sandbox with `root`, which include its home. They are not listed. */
  hasSystemChanges: boolean;
  /** Empty unless the subject's files were recorded after more than one turn. */
  turns: TurnChanges[];
}

type IsIgnored = (path: string) => boolean;

export function listWorkspaceChanges({ measures }: Design, arm: Arm, events: Event[]): WorkspaceChanges[] {
  const isIgnored = matchIgnorePatterns(measures.ignore);
  return participantsOf(arm).flatMap(({ name }) => {
    const workspace = workspaceOf(arm, events, name, "latest");
    if (!workspace) return [];
    const { own, home, givenOutside, system, final } = workspace;
    return {
      participant: name,
      final,
      ...selectChanges((own ?? workspace).changes, compareHomes(givenOutside.home ?? [], home), isIgnored),
      hasSystemChanges: system !== undefined && system.files.length + system.removed.length > 0,
      turns: name === SUBJECT ? listTurnChanges(workspace, events, isIgnored) : [],
    };
  });
}

function listTurnChanges(
  { given, givenOutside, own }: Workspace,
  events: Event[],
  isIgnored: IsIgnored,
): TurnChanges[] {
  const listings = events.filter((event): event is EventOf<"workspace"> => {
    return event.type === "workspace" && event.participant === SUBJECT;
  });
  const forkIndex = events.findIndex(({ type }) => type === "fork");
  const replayed = new Set(events.slice(0, Math.max(0, forkIndex)));
  // If some listing lacks the home, a change there cannot be placed in a turn.
  const hasHomes = listings.every(({ home }) => home !== null);
  const turns: TurnChanges[] = [];
  let files = asGiven(given);
  let before = { files: own?.given ?? files, home: givenOutside.home ?? [], turn: 0 };
  for (const [index, listing] of listings.entries()) {
    const { turn, home } = listing;
    files = applyDelta(files, listing);
    if (replayed.has(listing)) before = { ...before, home: home ?? [], turn };
    // The last turn is listed again once the attempt has ended.
    if (replayed.has(listing) || listings[index + 1]?.turn === turn) continue;
    const inWorkspace = listFileChanges(before.files, files).filter(({ path }) => !isGitInternal(path));
    const inHome = hasHomes ? compareHomes(before.home, home) : [];
    turns.push({ from: before.turn + 1, turn, ...selectChanges(inWorkspace, inHome, isIgnored) });
    before = { files, home: home ?? [], turn };
  }
  return turns.length > 1 ? turns : [];
}

/** `after` is null if the home was not recorded. */
function compareHomes(before: FileEntry[], after: FileEntry[] | null): FileChange[] {
  return after === null ? [] : listFileChanges(withHome([], before), withHome([], after));
}

/** Packages, caches and the home's hidden files come last, so that they do not push other files off the list. */
function selectChanges(inWorkspace: FileChange[], inHome: FileChange[], isIgnored: IsIgnored): ChangeList {
  const putLast = (changes: FileChange[], isMinor: IsIgnored): FileChange[] => {
    const groups = groupBy(changes, ({ path }) => isMinor(path));
    return [false, true].flatMap((key) => groups.get(key) ?? []);
  };
  const changes = [
    ...putLast(inWorkspace, isIgnored).slice(0, MAX_LISTED_CHANGES),
    ...putLast(inHome, (path) => path.startsWith("~/.") || isIgnored(path)).slice(0, MAX_LISTED_HOME_CHANGES),
  ];
  return { changes, total: inWorkspace.length + inHome.length };
}

// What a participant's workspace held, from the events of an attempt. Every reader of a workspace starts here.
import { type FileChange, type FileEntry, listFileChanges, withinAny } from "../base/files.ts";
import { applyDelta, asGiven, type Delta, overlayListings } from "../base/listings.ts";
import { type Arm, participantsOf } from "../format/design.ts";
import type { Event, EventOf } from "../format/events.ts";
import { isGitInternal } from "../format/repository.ts";

export interface Workspace {
  /** The turn after which it was listed. */
  turn: number;
  /** Listed when the attempt had ended and nothing ran any more. */
  final: boolean;
  /** The files before the first turn, plus any files that had been relayed when the listing was made. */
  given: FileEntry[];
  /** What `setup` made in the subject's home, or in a writable system. */
  givenOutside: Pick<EventOf<"given">, "home" | "system">;
  /** The full listing. */
  files: FileEntry[];
  /** The subject's home, less its agent program's own state; null where it was not kept. */
  home: FileEntry[] | null;
  /** For a sandbox with `root`, the final changes to the image outside the workspace, and every deleted path. */
  system?: Delta | undefined;
  /** The changes from `given` to `files`, without Git's internal files. */
  changes: FileChange[];
  /** Only in a fork: the listing at the fork point, and what changed after it. */
  own?: { given: FileEntry[]; changes: FileChange[] };
}

/** After the turn of that number, at the end, or whichever listing came last. */
export type Moment = number | "final" | "latest";

/** Null if the attempt has no listing of that moment. */
export function workspaceOf(
  arm: Arm,
  events: Event[],
  participant: string,
  moment: Moment = "final",
): Workspace | null {
  const kept = events.filter((event) => event.type === "workspace").filter((one) => one.participant === participant);
  const listing =
    typeof moment === "number"
      ? kept.find(({ turn }) => turn === moment)
      : kept.findLast(({ final }) => final || moment === "latest");
  if (listing === undefined) return null;
  const { turn, final, home, system } = listing;
  const locked = participantsOf(arm).find(({ name }) => name === participant)?.workspace ?? [];
  const listed = events.filter((event) => event.type === "given").find((one) => one.participant === participant);
  const start = listed ? applyDelta(asGiven(locked), listed) : locked;
  const files = kept.slice(0, kept.indexOf(listing) + 1).reduce(applyDelta, asGiven(start));
  const given = withRelayed(start, participant, arm, events.slice(0, events.indexOf(listing)));
  const since = (before: FileEntry[]): FileChange[] =>
    listFileChanges(before, files).filter(({ path }) => !isGitInternal(path));
  const fork = events.filter((event) => event.type === "fork").find((one) => one.participant === participant);
  // A listing made during the replayed steps contains none of this subject's work.
  const forked = fork && (events.indexOf(fork) < events.indexOf(listing) ? applyDelta(asGiven(start), fork) : files);
  const own = forked && { own: { given: forked, changes: since(forked) } };
  const givenOutside = { home: listed?.home, system: listed?.system };
  return { turn, final, given, givenOutside, files, home, ...(system && { system }), changes: since(given), ...own };
}

function withRelayed(locked: FileEntry[], participant: string, arm: Arm, events: Event[]): FileEntry[] {
  const relay = events.findLast((event) => event.type === "relay" && event.to === participant);
  if (relay?.type !== "relay") return locked;
  // Each relay first deletes everything at the partner's paths.
  const replaced = withinAny(arm.partners.find(({ name }) => name === participant)?.files ?? []);
  return overlayListings(
    locked.filter(({ path }) => !replaced(path)),
    relay.files,
  );
}

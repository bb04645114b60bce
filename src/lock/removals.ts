// Warns where an arm's `remove` does not make the control that it seems to make.
import { posix } from "node:path";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { count, printable, truncateList } from "../base/text.ts";
import type { Design } from "../format/design.ts";
import { withTask } from "../format/on-task.ts";
import { matcherOf } from "../format/removal.ts";
import { isRepositoryData } from "../format/repository.ts";
import { BlobPaths } from "./earlier-names.ts";

const MAX_LISTED = 5;

/** A removed file counts only if another arm has it, since that is what the arms are meant to differ in. */
export function removalNotes({ arms, tasks }: Pick<Design, "arms" | "tasks">, streamBlob: StreamBlob): string[] {
  const removing = arms.filter(({ subject }) =>
    arms.some((other) => subject.remove?.some((one) => !other.subject.remove?.includes(one))),
  );
  if (removing.length === 0) return [];
  const findings = removing.map((arm) => ({ arm, unaffected: [] as string[], copies: new Set<string>() }));
  const history = new BlobPaths(streamBlob);
  for (const task of tasks.length > 0 ? tasks : [null]) {
    const workspaces = new Map(arms.map((arm) => [arm, withTask(arm, task).subject.workspace]));
    for (const { arm, unaffected, copies } of findings) {
      const isRemoved = matcherOf(arm.subject.remove ?? []);
      const removed = [...workspaces.values()].flatMap((listing) =>
        listing.filter((entry) => entry.type !== "folder" && !isRepositoryData(entry) && isRemoved(entry.path)),
      );
      history.addHistory(workspaces.get(arm) ?? []);
      for (const entry of removed) history.addFile(entry);
      if (removed.length === 0 && task) unaffected.push(task.id);
      for (const copy of findCopies(removed, workspaces.get(arm) ?? [])) copies.add(copy);
    }
  }
  for (const { arm, copies } of findings) {
    for (const [removed, kept] of history.findPairs(matcherOf(arm.subject.remove ?? []))) {
      if (!copies.has(`${removed} as ${kept}`)) copies.add(`${removed} as ${kept} in an earlier commit`);
    }
  }
  const list = (items: Iterable<string>): string => truncateList([...items], MAX_LISTED).join(", ");
  const notes = findings.flatMap(({ arm, unaffected, copies }) => [
    ...(unaffected.length > 0
      ? [
          `In arm ${arm.id}, \`remove\` matches no file on ${unaffected.length} of ${count(tasks.length, "task")}: ${list(unaffected)}.`,
        ]
      : []),
    ...(copies.size > 0
      ? [`Arm ${arm.id} can still read what it removes: ${list(copies)}. Add those paths to \`remove\`.`]
      : []),
  ]);
  return notes.map(printable);
}

/** Describes each kept file that has the content of a removed file, or that a removed link points to. */
function findCopies(removed: FileEntry[], kept: FileEntry[]): string[] {
  const byHash = new Map(
    removed.flatMap((one) => (one.type === "file" && one.size > 0 ? [[one.sha256, one.path]] : [])),
  );
  const byTarget = new Map(
    removed.flatMap((one) =>
      one.type === "link" ? [[posix.join(posix.dirname(one.path), one.target, "."), one.path]] : [],
    ),
  );
  return kept.flatMap((entry) => {
    const original = byTarget.get(entry.path) ?? (entry.type === "file" ? byHash.get(entry.sha256) : undefined);
    return original === undefined ? [] : `${original} as ${entry.path}`;
  });
}

// Compares the files that one role left in two runs.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { FileChange, FileEntry } from "../../../base/files.ts";
import { count } from "../../../base/text.ts";
import type { RunStatus } from "../../../record/status.ts";
import type { WorkspaceChanges } from "../../workspace-changes.ts";
import { Fold } from "../components/fold.tsx";
import { LongList } from "../components/long-list.tsx";
import { Pending } from "../components/pending.tsx";
import { useAttemptResource } from "../data.ts";
import { contentHash, FileDiff, VersionDiff } from "./file-diff.tsx";
import { CHANGE_NAMES, describeEntry, MAX_EXPANDED_FILES } from "./files.tsx";
import { type RunLocation, selectedRole } from "./location.ts";

/** What each of the two runs did to a path. A side is undefined if that run lists no change to it. */
interface FilePair {
  path: string;
  here: FileChange | undefined;
  there: FileChange | undefined;
}

type RunIds = [here: string, there: string];

export function FileComparison({ runLocation, other }: { runLocation: RunLocation; other: RunStatus }): VNode {
  const here = useAttemptResource("attempt", runLocation.run, runLocation.attempt);
  const there = useAttemptResource("attempt", other.id, other.attempts);
  if (!here.value || !there.value) return <Pending of={here.value ? there : here} />;
  const [mine, theirs] = [here.value, there.value].map(({ workspaces }) => {
    return workspaces.find(({ participant }) => participant === selectedRole(runLocation));
  });
  if (!mine || !theirs) return <p class="hint">No files were recorded for {mine ? other.id : runLocation.run}.</p>;
  const hasReplay = [here.value, there.value].some(({ start }) => (start?.step ?? 0) > 0);
  return (
    <>
      {hasReplay && (
        <p class="hint">In a fork’s workspace, only the changes after its own fork point count as its changes.</p>
      )}
      <PairList here={mine} there={theirs} runs={[runLocation.run, other.id]} />
    </>
  );
}

function PairList({ here, there, runs }: { here: WorkspaceChanges; there: WorkspaceChanges; runs: RunIds }): VNode {
  const all = useMemo(() => pairChanges(here.changes, there.changes), [here, there]);
  const different = useMemo(() => all.filter((pair) => !hasSameOutcome(pair)), [all]);
  const same = all.length - different.length;
  return (
    <>
      <p class="hint">
        {all.length === 0
          ? "Neither run created, changed or deleted a file."
          : `The runs left ${count(same, "changed file")} the same, and differ in ${count(different.length, "file")}.`}
      </p>
      {[here, there].map(({ final, total, changes }, side) => [
        !final && <p class="warning">The final state of the files of {runs[side]} is not in the record.</p>,
        total > changes.length && (
          <p class="warning">
            Only {changes.length} of the {count(total, "change")} in {runs[side]} are compared, so it may also have
            changed a file that is shown for one run alone.
          </p>
        ),
      ])}
      <LongList items={different} height={44}>
        {(pair) => <PairView key={pair.path} pair={pair} runs={runs} open={different.length <= MAX_EXPANDED_FILES} />}
      </LongList>
    </>
  );
}

function pairChanges(here: FileChange[], there: FileChange[]): FilePair[] {
  const [mine, theirs] = [here, there].map((changes) => new Map(changes.map((change) => [change.path, change])));
  const paths = new Set([...here, ...there].map(({ path }) => path));
  return [...paths].sort().map((path) => ({ path, here: mine?.get(path), there: theirs?.get(path) }));
}

function hasSameOutcome({ here, there }: FilePair): boolean {
  if (!here || !there) return false;
  // Nothing shows that two files whose content was not stored are the same.
  if (here.after?.type === "skipped") return false;
  return (
    contentHash(here.after) === contentHash(there.after) && describeVersion(here.after) === describeVersion(there.after)
  );
}

function PairView({ pair: { path, here, there }, runs, open }: { pair: FilePair; runs: RunIds; open: boolean }): VNode {
  const actions = [here, there].map((change, side) => {
    return `${change ? CHANGE_NAMES[change.kind] : "not changed"} in ${runs[side]}`;
  });
  const content = (): VNode | VNode[] => {
    if (here && there) return <TwoVersions versions={[here.after, there.after]} runs={runs} />;
    const change = (here ?? there) as FileChange;
    return [
      <p class="hint">
        This is the change that {runs[here ? 0 : 1]} made · {describeVersion(change.after)}
      </p>,
      <FileDiff change={change} />,
    ];
  };
  return (
    <div class="file">
      <Fold
        summary={[<code>{path}</code>, <span class="hint"> · {actions.join(", ")}</span>]}
        name={`compared ${path}`}
        open={open}
      >
        {content}
      </Fold>
    </div>
  );
}

function TwoVersions({ versions, runs }: { versions: [FileEntry | null, FileEntry | null]; runs: RunIds }): VNode {
  const [here, there] = versions;
  const [oldHash, newHash] = [contentHash(here), contentHash(there)];
  const hasLines = oldHash !== newHash && versions.every((entry) => entry === null || entry.type === "file");
  return (
    <>
      <p class="hint">
        Lines with - are from {runs[0]} ({describeVersion(here)}), and lines with + from {runs[1]} (
        {describeVersion(there)}).
      </p>
      {hasLines && <VersionDiff oldHash={oldHash} newHash={newHash} />}
    </>
  );
}

function describeVersion(entry: FileEntry | null): string {
  if (entry === null) return "deleted";
  if (entry.type !== "file") return describeEntry(entry);
  const permissions = entry.mode === undefined ? entry.executable && "executable" : `mode ${entry.mode.toString(8)}`;
  return permissions ? `${describeEntry(entry)}, ${permissions}` : describeEntry(entry);
}

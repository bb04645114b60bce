// The files that each role created, changed or deleted, in the whole attempt and in each turn.
import type { VNode } from "preact";
import type { FileChange, FileEntry } from "../../../base/files.ts";
import { count } from "../../../base/text.ts";
import type { Attempt } from "../../resources.ts";
import type { ChangeList, WorkspaceChanges } from "../../workspace-changes.ts";
import { Fold } from "../components/fold.tsx";
import { LongList } from "../components/long-list.tsx";
import { LinkTarget } from "../components/target.tsx";
import { fileAnchor } from "../route.ts";
import { contentHash, FileContent, FileDiff } from "./file-diff.tsx";
import { linkToTab, type RunLocation } from "./location.ts";

/** A list of up to this many files starts expanded. */
export const MAX_EXPANDED_FILES = 3;

export const CHANGE_NAMES: Record<FileChange["kind"], string> = {
  added: "created",
  changed: "changed",
  deleted: "deleted",
};

export function FilesTab({ runLocation, attempt }: { runLocation: RunLocation; attempt: Attempt }): VNode {
  return (
    <div>
      {attempt.workspaces.length === 0 && (
        <p class="hint">
          {runLocation.isOpen ? "No files have been recorded yet." : "No files were recorded for this attempt."}
        </p>
      )}
      {attempt.workspaces.map((workspace) => (
        <RoleFiles
          key={workspace.participant}
          runLocation={runLocation}
          workspace={workspace}
          isFork={(attempt.start?.step ?? 0) > 0 && workspace.participant === runLocation.cast[0]?.name}
        />
      ))}
    </div>
  );
}

interface RoleFilesProps {
  runLocation: RunLocation;
  workspace: WorkspaceChanges;
  isFork: boolean;
}

function RoleFiles({ runLocation, workspace, isFork }: RoleFilesProps): VNode {
  const { participant, final, total, turns, hasSystemChanges } = workspace;
  const hints = [
    !final && "These are the files as they were last recorded. Their final state is not in the record.",
    turns.length > 0 && "This compares the end of the run with its start. Each turn’s changes are listed below.",
    isFork && "The workspace is compared with the fork point. Files in the home (~/) may come from replayed steps.",
    hasSystemChanges &&
      "Files outside the workspace, including the home, changed too. Use “pinspect extract --system” to get them.",
  ];
  return (
    <section>
      <h2>
        {participant}: {count(total, "file")} created, changed or deleted
      </h2>
      {hints.map((hint) => hint && <p class="hint">{hint}</p>)}
      <ChangedFiles runLocation={runLocation} participant={participant} list={workspace} />
      {turns.length > 0 && <h2>{participant}: turn by turn</h2>}
      {turns.map((list) => (
        <div key={list.turn} class="turn-files">
          <h3>
            {list.from < list.turn ? `Turns ${list.from} to ${list.turn}` : `Turn ${list.turn}`}:{" "}
            {list.total === 0 ? "no changes" : count(list.total, "file")}
          </h3>
          <ChangedFiles runLocation={runLocation} participant={participant} list={list} turn={list.turn} />
        </div>
      ))}
    </section>
  );
}

interface ChangedFilesProps {
  runLocation: RunLocation;
  participant: string;
  list: ChangeList;
  /** Left out for the list of the whole attempt. */
  turn?: number;
}

function ChangedFiles({ runLocation, participant, list: { changes, total }, turn }: ChangedFilesProps): VNode {
  const { query } = runLocation;
  const isChosen = query.get("turn") === (turn?.toString() ?? null);
  const target = changes.find(({ path }) => isChosen && fileAnchor(participant, path) === query.get("at"));
  return (
    <>
      {total > changes.length && (
        <p class="hint">
          Only {count(changes.length, "file")} are listed here. Use “pinspect extract” to get all of them.
        </p>
      )}
      <LongList items={changes} height={44} target={target}>
        {(change) => {
          const at = fileAnchor(participant, change.path);
          const head = <ChangeHeading change={change} />;
          return (
            <LinkTarget key={at} class="file" isTarget={change === target} mark={query.get("mark")}>
              {contentHash(change.before) || contentHash(change.after) ? (
                <Fold
                  summary={head}
                  name={`file ${turn ?? "all"} ${at}`}
                  open={turn === undefined && changes.length <= MAX_EXPANDED_FILES}
                >
                  {() => [
                    <FileDiff change={change} />,
                    <p class="hint">
                      <a href={linkToTab(runLocation, "files", { turn, at })}>Link to this file</a>
                    </p>,
                  ]}
                </Fold>
              ) : (
                head
              )}
            </LinkTarget>
          );
        }}
      </LongList>
    </>
  );
}

function ChangeHeading({ change: { kind, path, before, after } }: { change: FileChange }): VNode {
  const hasSameContent = contentHash(before) !== null && contentHash(before) === contentHash(after);
  return (
    <>
      <code>{path}</code> <span class={`change ${kind}`}>{CHANGE_NAMES[kind]}</span>{" "}
      <span class="hint">· {hasSameContent ? "only the permissions changed" : describeEntry(after ?? before)}</span>
    </>
  );
}

/** Shows a file as it was when it was relayed. */
export function RelayedFile({ entry }: { entry: FileEntry }): VNode {
  const head = [<code>{entry.path}</code>, <span class="hint"> · {describeEntry(entry)}</span>];
  return (
    <div class="file">
      {entry.type === "file" ? <Fold summary={head}>{() => <FileContent sha256={entry.sha256} />}</Fold> : head}
    </div>
  );
}

export function describeEntry(entry: FileEntry | null): string {
  if (entry?.type === "file") return count(entry.size, "byte");
  if (entry?.type === "link") return `symbolic link to ${entry.target}`;
  return entry?.type === "skipped" ? `not stored: ${entry.reason}` : "";
}

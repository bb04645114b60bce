// The files that each role created, changed or deleted. Every file is shown as plain text, whatever its extension.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { FileChange, FileEntry } from "../../../base/files.ts";
import { type LineChanges, lineChanges } from "../../../base/lines.ts";
import { count } from "../../../base/text.ts";
import type { Attempt, FileText } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { LongList } from "../components/long-list.tsx";
import { Pending } from "../components/pending.tsx";
import { LinkTarget } from "../components/target.tsx";
import { useLoad, useViewer } from "../data.ts";
import { fileAnchor } from "../route.ts";
import { linkToTab, type RunLocation } from "./location.ts";

/** A list of up to this many files starts expanded. */
const MAX_EXPANDED_FILES = 3;

const CHANGE_NAMES: Record<FileChange["kind"], string> = { added: "created", changed: "changed", deleted: "deleted" };

export function FilesTab({
  runLocation,
  attempt: { workspaces },
}: {
  runLocation: RunLocation;
  attempt: Attempt;
}): VNode {
  return (
    <div>
      {workspaces.length === 0 && (
        <p class="hint">
          {runLocation.isOpen ? "No files have been recorded yet." : "No files were recorded for this attempt."}
        </p>
      )}
      {workspaces.map(({ participant, final, changes, total }) => {
        const target = changes.find(({ path }) => fileAnchor(participant, path) === runLocation.query.get("at"));
        return (
          <section key={participant}>
            <h2>
              {participant}: {count(total, "file")} created, changed or deleted
            </h2>
            {!final && (
              <p class="hint">
                These are the files as they were last recorded. Their final state is not in the record.
              </p>
            )}
            {total > changes.length && (
              <p class="hint">
                Only {count(changes.length, "file")} are listed here. Use “pinspect extract” to get all of them.
              </p>
            )}
            <LongList items={changes} height={44} target={target}>
              {(change) => (
                <ChangedFile
                  key={change.path}
                  change={change}
                  link={linkToTab(runLocation, "files", { at: fileAnchor(participant, change.path) })}
                  open={changes.length <= MAX_EXPANDED_FILES}
                  isTarget={change === target}
                  mark={runLocation.query.get("mark")}
                />
              )}
            </LongList>
          </section>
        );
      })}
    </div>
  );
}

interface ChangedFileProps {
  change: FileChange;
  link: string;
  open: boolean;
  isTarget: boolean;
  mark: string | null;
}

function ChangedFile({ change, link, open, isTarget, mark }: ChangedFileProps): VNode {
  const { kind, path, before, after } = change;
  const [oldHash, newHash] = [before, after].map((entry) => (entry?.type === "file" ? entry.sha256 : undefined));
  const head = (
    <>
      <code>{path}</code> <span class={`change ${kind}`}>{CHANGE_NAMES[kind]}</span>{" "}
      <span class="hint">
        · {oldHash && oldHash === newHash ? "only the permissions changed" : describeEntry(after ?? before)}
      </span>
    </>
  );
  const content = (): VNode => (
    <>
      {oldHash && newHash && oldHash !== newHash && <FileDiff oldHash={oldHash} newHash={newHash} />}
      {oldHash && !newHash && <FileContent sha256={oldHash} changeKind="removed" />}
      {newHash && <FileContent sha256={newHash} />}
      <p class="hint">
        <a href={link}>Link to this file</a>
      </p>
    </>
  );
  return (
    <LinkTarget class="file" isTarget={isTarget} mark={mark}>
      {oldHash || newHash ? (
        <Fold summary={head} open={open}>
          {content}
        </Fold>
      ) : (
        head
      )}
    </LinkTarget>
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

function describeEntry(entry: FileEntry | null): string {
  if (entry?.type === "file") return count(entry.size, "byte");
  if (entry?.type === "link") return `symbolic link to ${entry.target}`;
  return entry?.type === "skipped" ? `not stored: ${entry.reason}` : "";
}

function useFileText(sha256: string): ReturnType<typeof useLoad<"file">> {
  return useLoad(useViewer().source, sha256, "file", sha256);
}

function FileContent({ sha256, changeKind }: { sha256: string; changeKind?: "removed" }): VNode {
  const loaded = useFileText(sha256);
  if (!loaded.value) return <Pending of={loaded} />;
  const { text, cut } = loaded.value;
  return (
    <>
      {text !== null &&
        (changeKind ? <ChangedLines changeKind={changeKind} texts={[text]} /> : <Verbatim text={text} lines={200} />)}
      {(cut || text === null) && (
        <p class="hint">
          {text === null ? "This is not a text file. " : "Only the first MiB is shown. "}
          {!changeKind && "Use “pinspect extract” to get the whole file."}
        </p>
      )}
    </>
  );
}

function FileDiff({ oldHash, newHash }: { oldHash: string; newHash: string }): VNode | null {
  const [before, after] = [useFileText(oldHash), useFileText(newHash)];
  const lines = useMemo(() => diffFiles(before.value, after.value), [before.value, after.value]);
  if (!before.value) return <Pending of={before} />;
  return (
    lines && (
      <>
        <ChangedLines changeKind="removed" texts={lines.removed} />
        <ChangedLines changeKind="added" texts={lines.added} />
        <p class="hint">The file after these changes:</p>
      </>
    )
  );
}

/** Returns null unless both files are text and neither is truncated. */
function diffFiles(before?: FileText, after?: FileText): LineChanges | null {
  if (typeof before?.text !== "string" || typeof after?.text !== "string" || before.cut || after.cut) return null;
  return lineChanges(before.text, after.text);
}

function ChangedLines({ changeKind, texts }: { changeKind: "removed" | "added"; texts: string[] }): VNode | null {
  if (texts.length === 0) return null;
  return (
    <div class={`lines ${changeKind}`}>
      <p class="hint">Lines {changeKind}:</p>
      <Verbatim text={texts.map((text) => text.replace(/^\n+|\n$/g, "")).join("\n⋯\n")} lines={60} />
    </div>
  );
}

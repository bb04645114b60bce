// Shows a file's text, and the lines that differ between two versions of it. Every file is shown as plain text.
import type { VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { FileChange, FileEntry } from "../../../base/files.ts";
import { DIFF_SIGNS, type DiffLine, diffHunks, type Hunk } from "../../../base/line-diff.ts";
import { count } from "../../../base/text.ts";
import type { FileText } from "../../resources.ts";
import { Fold, UnfoldedContext, Verbatim } from "../components/fold.tsx";
import { Pending } from "../components/pending.tsx";
import { useSavedFold } from "../components/saved-folds.ts";
import { type LoadState, useLoad, useViewer } from "../data.ts";

/** A longer diff is truncated until the user expands it. */
const MAX_EXPANDED_LINES = 200;
const NO_FILE: LoadState<FileText> = { value: { text: "", cut: false } };

/** Returns null for anything but a file with stored content. */
export function contentHash(entry: FileEntry | null): string | null {
  return entry?.type === "file" ? entry.sha256 : null;
}

/** A created file is shown whole. A changed or deleted file is shown as a diff. */
export function FileDiff({ change: { before, after } }: { change: FileChange }): VNode | null {
  const [oldHash, newHash] = [contentHash(before), contentHash(after)];
  if (oldHash === null || oldHash === newHash) return newHash === null ? null : <FileContent sha256={newHash} />;
  return (
    <>
      <VersionDiff oldHash={oldHash} newHash={newHash} />
      {newHash && <Fold summary="The whole file after the change">{() => <FileContent sha256={newHash} />}</Fold>}
    </>
  );
}

function useFileText(sha256: string | null): LoadState<FileText> {
  const loaded = useLoad(useViewer().source, sha256, "file", sha256 ?? "");
  return sha256 === null ? NO_FILE : loaded;
}

export function FileContent({ sha256 }: { sha256: string }): VNode {
  const loaded = useFileText(sha256);
  if (!loaded.value) return <Pending of={loaded} />;
  const { text, cut } = loaded.value;
  return (
    <>
      {text !== null && <Verbatim text={text} lines={200} />}
      {(cut || text === null) && (
        <p class="hint">
          {text === null ? "This is not a text file." : "Only the first MiB is shown."} Use “pinspect extract” to get
          the whole file.
        </p>
      )}
    </>
  );
}

/** A null hash stands for a file that does not exist. */
export function VersionDiff({ oldHash, newHash }: { oldHash: string | null; newHash: string | null }): VNode {
  const [before, after] = [useFileText(oldHash), useFileText(newHash)];
  const [oldText, newText] = [before.value?.text, after.value?.text];
  const hunks = useMemo(() => {
    return typeof oldText === "string" && typeof newText === "string" ? diffHunks(oldText, newText) : null;
  }, [oldText, newText]);
  if (!before.value || !after.value) return <Pending of={before.value ? after : before} />;
  if (hunks === null) return <p class="hint">This is not a text file, so no lines can be compared.</p>;
  const isCut = before.value.cut || after.value.cut;
  return (
    <>
      {hunks.length > 0 && <Hunks hunks={hunks} />}
      {isCut && <p class="hint">Only the first MiB is compared. Use “pinspect extract” to get the whole file.</p>}
      {!isCut && hunks.length === 0 && oldHash && newHash && (
        <p class="hint">The lines read the same. Only the line endings or the encoding differ.</p>
      )}
    </>
  );
}

export function Hunks({ hunks }: { hunks: Hunk[] }): VNode {
  const isUnfolded = useContext(UnfoldedContext);
  const { ref, toggled, toggle } = useSavedFold<HTMLDivElement>(isUnfolded);
  // Null marks the gap between two hunks.
  const lines = hunks.flatMap((hunk, index) => (index === 0 ? hunk : [null, ...hunk]));
  const isFoldable = !isUnfolded && lines.length > MAX_EXPANDED_LINES;
  return (
    <div ref={ref} class="line-diff">
      <table>
        <tbody>{(isFoldable && !toggled ? lines.slice(0, MAX_EXPANDED_LINES) : lines).map(renderLine)}</tbody>
      </table>
      {isFoldable && (
        <button type="button" class="link" aria-expanded={toggled === true} onClick={() => toggle(!toggled)}>
          {toggled ? "Show less" : `Show all ${count(lines.length - hunks.length + 1, "line")}`}
        </button>
      )}
    </div>
  );
}

/** The style sheet draws the numbers and signs, so that they are neither copied nor searched with the text. */
function renderLine(line: DiffLine | null): VNode {
  if (line === null) {
    return (
      <tr class="gap">
        <td colSpan={4} data-label="⋯" />
      </tr>
    );
  }
  const { kind, text, before, after, isUnterminated } = line;
  return (
    <tr class={kind}>
      <td data-label={before ?? ""} />
      <td data-label={after ?? ""} />
      <td data-label={DIFF_SIGNS[kind]} />
      <td class="text" data-note={isUnterminated && kind !== "same" ? "no newline at the end" : undefined}>
        {isUnterminated ? text : `${text}\n`}
      </td>
    </tr>
  );
}

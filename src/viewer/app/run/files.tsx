// The files that each role created, changed or deleted. Every file is shown as plain text, whatever its extension.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Change, FileEntry } from "../../../base/files.ts";
import { type LineChanges, lineChanges } from "../../../base/lines.ts";
import { count } from "../../../base/text.ts";
import type { Attempt, FileText } from "../../resources.ts";
import { useLoad, useShown } from "../data.ts";
import { Fold, Verbatim } from "../parts/fold.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Pending } from "../parts/pending.tsx";
import { Target } from "../parts/target.tsx";
import { fileAnchor } from "../route.ts";
import { linkIn, type RunLocation } from "./location.ts";

/** A list of up to this many files starts expanded. */
const FEW = 3;

const DONE: Record<Change["kind"], string> = { added: "created", changed: "changed", deleted: "deleted" };

export function Files({ place, attempt: { workspaces } }: { place: RunLocation; attempt: Attempt }): VNode {
  return (
    <div>
      {workspaces.length === 0 && (
        <p class="hint">
          {place.isOpen ? "No files have been recorded yet." : "No files were recorded for this attempt."}
        </p>
      )}
      {workspaces.map(({ participant, final, changes, total }) => {
        const target = changes.find(({ path }) => fileAnchor(participant, path) === place.query.get("at"));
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
                <File
                  key={change.path}
                  change={change}
                  link={linkIn(place, "files", { at: fileAnchor(participant, change.path) })}
                  open={changes.length <= FEW}
                  isTarget={change === target}
                  mark={place.query.get("mark")}
                />
              )}
            </LongList>
          </section>
        );
      })}
    </div>
  );
}

interface FileProps {
  change: Change;
  link: string;
  open: boolean;
  isTarget: boolean;
  mark: string | null;
}

function File({ change, link, open, isTarget, mark }: FileProps): VNode {
  const { kind, path, before, after } = change;
  const [was, now] = [before, after].map((entry) => (entry?.type === "file" ? entry.sha256 : undefined));
  const head = (
    <>
      <code>{path}</code> <span class={`change ${kind}`}>{DONE[kind]}</span>{" "}
      <span class="hint">· {was && was === now ? "only the permissions changed" : noteOn(after ?? before)}</span>
    </>
  );
  const content = (): VNode => (
    <>
      {was && now && was !== now && <Lines was={was} now={now} />}
      {was && !now && <Content sha256={was} sign="removed" />}
      {now && <Content sha256={now} />}
      <p class="hint">
        <a href={link}>Link to this file</a>
      </p>
    </>
  );
  return (
    <Target class="file" isTarget={isTarget} mark={mark}>
      {was || now ? (
        <Fold summary={head} open={open}>
          {content}
        </Fold>
      ) : (
        head
      )}
    </Target>
  );
}

/** Shows a file as it was when it was relayed. */
export function RelayedFile({ entry }: { entry: FileEntry }): VNode {
  const head = [<code>{entry.path}</code>, <span class="hint"> · {noteOn(entry)}</span>];
  return (
    <div class="file">
      {entry.type === "file" ? <Fold summary={head}>{() => <Content sha256={entry.sha256} />}</Fold> : head}
    </div>
  );
}

function noteOn(entry: FileEntry | null): string {
  if (entry?.type === "file") return count(entry.size, "byte");
  if (entry?.type === "link") return `symbolic link to ${entry.target}`;
  return entry?.type === "skipped" ? `not stored: ${entry.reason}` : "";
}

function useText(sha256: string): ReturnType<typeof useLoad<"file">> {
  return useLoad(useShown().source, sha256, "file", sha256);
}

function Content({ sha256, sign }: { sha256: string; sign?: "removed" }): VNode {
  const loaded = useText(sha256);
  if (!loaded.value) return <Pending of={loaded} />;
  const { text, cut } = loaded.value;
  return (
    <>
      {text !== null && (sign ? <Stretches sign={sign} texts={[text]} /> : <Verbatim text={text} lines={200} />)}
      {(cut || text === null) && (
        <p class="hint">
          {text === null ? "This is not a text file. " : "Only the first MiB is shown. "}
          {!sign && "Use “pinspect extract” to get the whole file."}
        </p>
      )}
    </>
  );
}

function Lines({ was, now }: { was: string; now: string }): VNode | null {
  const [before, after] = [useText(was), useText(now)];
  const lines = useMemo(() => linesOf(before.value, after.value), [before.value, after.value]);
  if (!before.value) return <Pending of={before} />;
  return (
    lines && (
      <>
        <Stretches sign="removed" texts={lines.removed} />
        <Stretches sign="added" texts={lines.added} />
        <p class="hint">The file after these changes:</p>
      </>
    )
  );
}

/** Returns null unless both files are text and neither is truncated. */
function linesOf(before?: FileText, after?: FileText): LineChanges | null {
  if (typeof before?.text !== "string" || typeof after?.text !== "string" || before.cut || after.cut) return null;
  return lineChanges(before.text, after.text);
}

function Stretches({ sign, texts }: { sign: "removed" | "added"; texts: string[] }): VNode | null {
  if (texts.length === 0) return null;
  return (
    <div class={`lines ${sign}`}>
      <p class="hint">Lines {sign}:</p>
      <Verbatim text={texts.map((text) => text.replace(/^\n+|\n$/g, "")).join("\n⋯\n")} lines={60} />
    </div>
  );
}

// The files that a participant made, as a lock of format 1 puts them to judges. `verify` makes those questions again.
import { isUtf8 } from "node:buffer";
import type { FileEntry, ReadBlob } from "../../../base/files.ts";
import { madeFiles } from "../../../base/files.ts";
import type { Passage } from "../types.ts";

/** Format 1 kept no larger file, but a run of one of its locks may leave one today. */
const MOST_BYTES = 16 * 1024 * 1024;

/** Folders that tools fill. What is in them is no agent's own words. */
const TOOL_FOLDER = /^(?:.*?\/)??(?:\.git|node_modules|__pycache__|site-packages|\.venv|\.pytest_cache)\//s;

/** `given` is all that the host put into the workspace; `kept` is null if the workspace was lost. */
export function format1FilePassages(
  participant: string,
  kept: FileEntry[] | null,
  given: FileEntry[],
  readBlob: ReadBlob,
): Passage[] {
  const passage = (kind: Passage["kind"], path: string | null, text: string): Passage => {
    return { kind, places: ["files"], text, participant, call: null, path };
  };
  if (kept === null) return [passage("omission", null, "The files could not be kept.")];

  const givenFiles = given.filter((entry) => entry.type === "file");
  const givenContent = new Set(givenFiles.map(({ sha256 }) => sha256));
  const givenAt = new Map<string, string[]>();
  for (const { path, sha256 } of givenFiles) givenAt.set(path, [...(givenAt.get(path) ?? []), sha256]);
  const toolFolders = new Set<string>();
  const passages = madeFiles(given, kept).flatMap((entry): Passage[] => {
    const { path } = entry;
    const folder = TOOL_FOLDER.exec(path)?.[0];
    if (folder) toolFolders.add(folder);
    if (folder || entry.type === "folder") return [];
    if (entry.type === "link") return [passage("omission", path, "A link; not followed.")];
    if (entry.type === "skipped") return [passage("omission", path, `Not kept: ${entry.reason}`)];
    if (givenContent.has(entry.sha256)) return [];
    if (entry.size > MOST_BYTES) return [passage("omission", path, "Larger than 16 MiB; not shown.")];
    const text = textIn(readBlob(entry.sha256));
    if (text === null) return [passage("omission", path, `Not text (${entry.size} bytes); not shown.`)];
    const before = (givenAt.get(path) ?? []).map((hash) => textIn(readBlob(hash)));
    if (before.length === 0) return [passage("file", path, text)];
    return additions(before.join("\n"), text).map((added) => passage("addition", path, added));
  });
  const omitted = [...toolFolders].map((folder) => passage("omission", folder, "Written by a tool; not shown."));
  return [...passages, ...omitted].filter(({ text }) => text.trim() !== "");
}

function textIn(content: Buffer): string | null {
  return isUtf8(content) && !content.includes(0) ? new TextDecoder().decode(content) : null;
}

/** The stretches of lines that the given text did not have. */
function additions(before: string, after: string): string[] {
  const known = new Set(before.split("\n").map((line) => line.trim()));
  known.delete("");
  const stretches: string[][] = [[]];
  for (const line of after.split("\n")) {
    if (known.has(line.trim())) stretches.push([]);
    else stretches.at(-1)?.push(line);
  }
  return stretches.map((lines) => lines.join("\n"));
}

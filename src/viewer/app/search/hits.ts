// Searches one attempt: its transcript, the other text that its roles were sent, and the files that it wrote.
import type { ToldBlock } from "../../../record/told.ts";
import type { TranscriptRow } from "../../resources.ts";
import { fileAnchor } from "../route.ts";
import { splitArguments } from "../run/arguments.ts";
import { linkToTab, type RunLocation, rowAnchor } from "../run/location.ts";
import type { DataSource } from "../source.ts";
import { createFinder, type Snippet } from "./match.ts";

/** The search reads this many files in each workspace. It checks only the names of the others. */
export const MAX_SEARCHED_FILES = 100;

export interface Hit {
  link: string;
  where: string;
  snippet: Snippet;
}

/** Returns at most one hit for each message, block and file. */
export async function searchAttempt(
  source: DataSource,
  runLocation: Pick<RunLocation, "run" | "attempt">,
  mark: string,
): Promise<Hit[]> {
  const find = createFinder(mark);
  const { rows, workspaces, tallies } = await source.load("attempt", runLocation.run, runLocation.attempt);
  const hits: Hit[] = [];
  for (const row of rows) {
    const [snippet] = listSearchableTexts(row).flatMap(([text, isMarkdown]) => {
      const found = find(text, isMarkdown);
      return found ? [found] : [];
    });
    if (snippet)
      hits.push({
        link: linkToTab(runLocation, "", { at: rowAnchor(row), mark }),
        where: describeRowPosition(row),
        snippet,
      });
  }
  for (const { participant: role } of tallies) {
    const { blocks } = await source.load("told", runLocation.run, runLocation.attempt, role);
    for (const [at, block] of blocks.entries()) {
      const snippet = !isInTranscript(block) && find(block.text);
      const where = `sent to ${role}, ${block.source} ${block.kind === "tool" ? "tool definition" : `${block.role} text`}`;
      if (snippet) hits.push({ link: linkToTab(runLocation, "told", { role, at, mark }), where, snippet });
    }
  }
  for (const { participant, changes } of workspaces) {
    for (const [n, { path, after }] of changes.entries()) {
      const file = after?.type === "file" && n < MAX_SEARCHED_FILES ? await source.load("file", after.sha256) : null;
      const snippet = find(file?.text ?? "") ?? find(path);
      const link = linkToTab(runLocation, "files", { at: fileAnchor(participant, path), mark });
      if (snippet) hits.push({ link, where: `${participant}, file ${path}`, snippet });
    }
  }
  return hits;
}

function isInTranscript({ source, role, kind, file }: ToldBlock): boolean {
  if (source === "lock") return role !== "system" && kind !== "tool" && file === null;
  return source !== "unaccounted" && (source !== "scaffold" || role === "tool");
}

function listSearchableTexts(row: TranscriptRow): [text: string, isMarkdown?: boolean][] {
  switch (row.type) {
    case "message":
      return [[row.message.map(({ text }) => text).join("")]];
    case "step":
      return row.said.flatMap(({ kind, name = "", text, results }): [string, boolean?][] => {
        if (kind !== "call") return [[text, true]];
        const args = splitArguments(text).map(([key, value]): [string, boolean] => [value, key === "summary"]);
        return [[name], ...args, ...results.map((result): [string] => [result.text])];
      });
    case "network":
      return [[row.connect.host]];
    case "refused":
    case "wait":
      return [[row.reason]];
    default:
      return [];
  }
}

function describeRowPosition(row: TranscriptRow): string {
  if (row.type === "step") return `${row.participant}, step ${row.step}`;
  return `${row.type === "message" ? "sent to " : ""}${row.participant}, turn ${row.turn}`;
}

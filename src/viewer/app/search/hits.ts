// Searches one attempt: its transcript, everything that its roles were sent, its files and its grades.
import type { FileEntry } from "../../../base/files.ts";
import type { ToldBlock } from "../../../record/told.ts";
import type { Attempt } from "../../resources.ts";
import { fileAnchor, type Query } from "../route.ts";
import { FORK_ANCHOR, linkToTab, type RunLocation, rowAnchor } from "../run/location.ts";
import type { DataSource } from "../source.ts";
import { createFinder, type Snippet } from "./match.ts";
import { describeRowPosition, listBlockTexts, listGradeEntries, listRowTexts, type PageText } from "./texts.ts";

/** The search reads this many files in each workspace. It checks only the names of the others. */
export const MAX_SEARCHED_FILES = 100;

export interface Hit {
  link: string;
  where: string;
  snippet: Snippet;
}

type SearchedAttempt = Pick<RunLocation, "run" | "attempt">;

/** Returns at most one hit for each message, block, file and grade. */
export async function searchAttempt(source: DataSource, target: SearchedAttempt, mark: string): Promise<Hit[]> {
  const attempt = await source.load("attempt", target.run, target.attempt);
  const search = new AttemptSearch(source, target, mark);
  search.searchTranscript(attempt);
  for (const { participant } of attempt.tallies) await search.searchTold(participant);
  for (const workspace of attempt.workspaces) await search.searchFiles(workspace);
  await search.searchGrades();
  return search.hits;
}

class AttemptSearch {
  readonly hits: Hit[] = [];
  readonly #source: DataSource;
  readonly #target: SearchedAttempt;
  readonly #mark: string;
  readonly #find: ReturnType<typeof createFinder>;
  /** The texts of the transcript that matched, in the form that `comparable` gives. */
  readonly #matched = new Set<string>();

  constructor(source: DataSource, target: SearchedAttempt, mark: string) {
    this.#source = source;
    this.#target = target;
    this.#mark = mark;
    this.#find = createFinder(mark);
  }

  searchTranscript({ rows, start }: Attempt): void {
    const search = (texts: PageText[], where: string, at: string): void => {
      if (!this.#add(this.#findIn(texts), where, "", { at })) return;
      for (const [text] of texts) this.#matched.add(comparable(text));
    };
    const lastReplayed = rows.findLast((row) => row.type === "step" && row.replayed);
    const change = start?.say ?? start?.result;
    for (const row of rows) {
      search(listRowTexts(row), describeRowPosition(row), rowAnchor(row));
      if (change && row === lastReplayed) search([[change]], "change made by the fork", FORK_ANCHOR);
    }
  }

  async searchTold(role: string): Promise<void> {
    const { blocks } = await this.#source.load("told", this.#target.run, this.#target.attempt, role);
    for (const [at, block] of blocks.entries()) {
      const snippet = this.#findIn(listBlockTexts(block));
      if (!snippet || this.#repeatsTranscript(block)) continue;
      const what = block.kind === "tool" ? "tool definition" : `${block.role} text`;
      this.#add(snippet, `sent to ${role}, ${block.source} ${what}`, "told", { role, at });
    }
  }

  /** Each turn's changes are searched too, because a file that a later turn removed is listed only there. */
  async searchFiles({ participant, changes, turns }: Attempt["workspaces"][number]): Promise<void> {
    const found = new Set<string>();
    const searched = new Set<string>();
    for (const list of [{ turn: undefined, changes }, ...turns]) {
      const place = list.turn === undefined ? participant : `${participant}, turn ${list.turn}`;
      for (const [n, { path, before, after }] of list.changes.entries()) {
        if (found.has(path)) continue;
        const findInFile = async (entry: FileEntry | null): Promise<Snippet | null> => {
          if (entry?.type !== "file" || n >= MAX_SEARCHED_FILES || searched.has(`${entry.sha256} ${path}`)) return null;
          searched.add(`${entry.sha256} ${path}`);
          return this.#find((await this.#source.load("file", entry.sha256)).text ?? "");
        };
        const query = { turn: list.turn, at: fileAnchor(participant, path) };
        const isFound =
          this.#add((await findInFile(after)) ?? this.#find(path), `${place}, file ${path}`, "files", query) ||
          this.#add(await findInFile(before), `${place}, removed from ${path}`, "files", query);
        if (isFound) found.add(path);
      }
    }
  }

  async searchGrades(): Promise<void> {
    const grades = await this.#source.load("grades", this.#target.run);
    if (grades[0]?.attempt !== this.#target.attempt) return;
    // An amendment repeats the grades that it does not change.
    const seen = new Set<string>();
    for (const { at, where, texts } of grades.flatMap(listGradeEntries)) {
      const snippet = this.#findIn(texts);
      const key = JSON.stringify([where, snippet]);
      if (!seen.has(key)) this.#add(snippet, where, "grades", { at });
      seen.add(key);
    }
  }

  /** Whether the block is a part of the conversation whose text already has a hit in the transcript. */
  #repeatsTranscript({ source, role, kind, file, text }: ToldBlock): boolean {
    if (source === "unaccounted" || role === "system" || kind === "tool" || file !== null) return false;
    const own = comparable(text);
    return this.#matched.has(own) || [...this.#matched].some((matched) => matched.includes(own));
  }

  #findIn(texts: PageText[]): Snippet | null {
    for (const [text, isMarkdown] of texts) {
      const snippet = this.#find(text, isMarkdown);
      if (snippet) return snippet;
    }
    return null;
  }

  /** Returns whether there was a match to add. */
  #add(snippet: Snippet | null, where: string, tab: string, query: Query): boolean {
    if (snippet) this.hits.push({ link: linkToTab(this.#target, tab, { ...query, mark: this.#mark }), where, snippet });
    return snippet !== null;
  }
}

/** An agent may send a call back with other spacing, and only what a model was told shows carriage returns. */
function comparable(text: string): string {
  return text.replace(/\s|\\r/g, "");
}

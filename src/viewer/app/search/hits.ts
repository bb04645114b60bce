// Searches one attempt: its transcript, everything that its roles were sent, its files and its grades.
import type { FileEntry } from "../../../base/files.ts";
import type { ToldBlock } from "../../../record/told.ts";
import type { Attempt } from "../../resources.ts";
import { fileAnchor, type Query } from "../route.ts";
import { linkToTab, type RunLocation, rowAnchor } from "../run/location.ts";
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

  searchTranscript({ rows }: Attempt): void {
    for (const row of rows) {
      const texts = listRowTexts(row);
      if (!this.#add(this.#findIn(texts), describeRowPosition(row), "", { at: rowAnchor(row) })) continue;
      for (const [text] of texts) this.#matched.add(comparable(text));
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

  async searchFiles({ participant, changes }: Attempt["workspaces"][number]): Promise<void> {
    for (const [n, { path, before, after }] of changes.entries()) {
      const findInFile = async (entry: FileEntry | null): Promise<Snippet | null> => {
        if (entry?.type !== "file" || n >= MAX_SEARCHED_FILES) return null;
        return this.#find((await this.#source.load("file", entry.sha256)).text ?? "");
      };
      const query = { at: fileAnchor(participant, path) };
      if (this.#add((await findInFile(after)) ?? this.#find(path), `${participant}, file ${path}`, "files", query))
        continue;
      this.#add(await findInFile(before), `${participant}, removed from ${path}`, "files", query);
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

// Finds the text of the given project files in what a program sends.
import type { ProjectFile } from "../format/scaffold.ts";
import type { Span } from "./parts.ts";

/** A line that is not blank, without the white space around it. */
interface Line {
  text: string;
  start: number;
  end: number;
}

interface LineOccurrence {
  path: string;
  lines: Line[];
  at: number;
}

/** Matching lines of this total length count as file text, even if the program sent only part of the file. */
const MIN_PARTIAL_MATCH_LENGTH = 60;
/** Only this many occurrences of a common line, such as a code fence, are tried as the start of a match. */
const MAX_OCCURRENCES = 32;
/** A line that programs drop or fill in: the edge of front matter or of a comment, an import, or a placeholder. */
const CHANGEABLE = /^---$|<!--|-->|(^|\s)@[\w./~-]|\$(ARGUMENTS|\d|\{)|!`|"""|'''/;
/** The description of a skill or sub-agent, which a program quotes within a line of its own text. */
const DESCRIPTION = /^description *[:=] *["']?(.{12,}?)["']?\r?$/m;
/** How far before a text its file may be named. */
const NAMING_DISTANCE = 400;

export function isSkill(path: string): boolean {
  return /(^|\/)SKILL\.md$/.test(path);
}

export class ProjectTexts {
  readonly #occurrences = new Map<string, LineOccurrence[]>();
  readonly #descriptions: ProjectFile[] = [];

  constructor(files: ProjectFile[]) {
    for (const { path, text } of files) {
      const lines = splitLines(text);
      for (const [at, line] of lines.entries()) {
        const occurrences = this.#occurrences.get(line.text) ?? [];
        if (occurrences.length < MAX_OCCURRENCES)
          this.#occurrences.set(line.text, [...occurrences, { path, lines, at }]);
      }
      const description = DESCRIPTION.exec(text)?.[1];
      if (description) this.#descriptions.push({ path, text: description });
    }
  }

  /** Programs trim a file, change its line ends and leave lines out, so it is found by runs of whole lines. */
  spansIn(text: string): Span[] {
    if (this.#occurrences.size === 0) return [];
    const lines = splitLines(text);
    const spans: Span[] = [];
    for (let at = 0; at < lines.length; ) {
      const { start, text: first } = lines[at] as Line;
      const before = text.slice(Math.max(0, start - NAMING_DISTANCE), start);
      const runs = (this.#occurrences.get(first) ?? []).map((occurrence) => {
        return {
          file: occurrence.path,
          length: countMatchingLines(occurrence, lines, at),
          named: scoreMention(before, occurrence.path),
        };
      });
      const [best] = runs.sort((a, b) => b.length - a.length || b.named - a.named);
      const last = best?.length ? lines[at + best.length - 1] : undefined;
      if (best && last) spans.push({ start, end: last.end, source: "lock", file: best.file });
      at += best?.length || 1;
    }
    for (const { path, text: description } of this.#descriptions) {
      const start = text.indexOf(description);
      if (start >= 0) spans.push({ start, end: start + description.length, source: "lock", file: path });
    }
    return spans;
  }
}

/** A tag that a program puts right before or after a text counts as a line of its own. */
function splitLines(text: string): Line[] {
  const lines: Line[] = [];
  for (const { 0: whole, index } of text.matchAll(/^<[\w-]+>|[^\n]+/gm)) {
    const line = whole.trim();
    const start = index + whole.indexOf(line);
    if (line !== "") lines.push({ text: line, start, end: start + line.length });
  }
  return lines;
}

/** Counts the lines from `from` that match the file. Returns 0 for a short match that could be a coincidence. */
function countMatchingLines({ lines: own, at }: LineOccurrence, lines: Line[], from: number): number {
  let [length, size, hasWords] = [0, 0, false];
  for (let line = own[at]; line && line.text === lines[from + length]?.text; line = own[at + ++length]) {
    size += line.text.length;
    hasWords ||= /\p{L}/u.test(line.text);
  }
  const isEdge = (line: Line | undefined): boolean => line === undefined || CHANGEABLE.test(line.text);
  const isWhole = isEdge(own[at - 1]) && isEdge(own[at + length]);
  return hasWords && (isWhole || size >= MIN_PARTIAL_MATCH_LENGTH) ? length : 0;
}

/** Scores how `before` names the file, or a skill's folder. A later mention and a longer name score higher. */
function scoreMention(before: string, path: string): number {
  const name = isSkill(path) ? path.slice(0, -"/SKILL.md".length) : path;
  const at = before.lastIndexOf(name);
  return at < 0 ? 0 : at + name.length + name.length / (NAMING_DISTANCE + 1);
}

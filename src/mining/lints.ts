// Finds what makes a task unfair or too easy. These are guesses that only prompt the user to read the task.
import { count, excerpt, truncateList } from "../base/text.ts";
import type { HostRepository } from "../folders/git.ts";
import type { Candidate } from "./candidates.ts";

export interface TaskFlag {
  kind: "unfair" | "leak" | "short";
  message: string;
}

const MIN_WORDS = 6;
/** Shorter pieces of code and shorter texts are the same too often by chance. */
const MIN_CODE_LENGTH = 20;
const MIN_TEXT_LENGTH = 6;
/** Each search reads the parent's whole tree. */
const MAX_SEARCHES = 40;
const COMMENT = /^\s*(#|\/\/|\/?\*|--\s)/;
const STRING = /"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`/g;

/** A search that finds nothing exits with 1. */
const GREP_STATUSES = [0, 1];

/**
 * Returns the flags, and the statement with any missing names added. `instructions` maps the path of each instruction
 * file to its text.
 */
export function lintTask(
  repository: HostRepository,
  { statement, parent, added }: Candidate,
  instructions: Map<string, string>,
): { statement: string; flags: TaskFlag[] } {
  const onlyNew = (texts: string[], ...options: string[]): string[] =>
    [...new Set(texts)]
      .slice(0, MAX_SEARCHES)
      .filter((text) => repository.run(["grep", "-lIF", ...options, "-e", text, parent], GREP_STATUSES) === "");
  const [tests = [], source = []] = [added.tests, added.source].map((lines) => lines.filter(isCode));
  const flags: TaskFlag[] = [];

  const [provided, stated] = [new Set(source.flatMap(listNames)), new Set(listWords(statement))];
  const isMissing = (name: string): boolean => provided.has(name) && !stated.has(name) && !isLocal(name, tests);
  const names = onlyNew(tests.flatMap(listNames).filter(isMissing), "-w");
  const sourceTexts = source.flatMap(listTexts);
  const expected = tests.flatMap(listTexts).flatMap((text) => findOverlap(text, sourceTexts) ?? []);
  const texts = onlyNew(expected.filter((text) => !statement.includes(text) && !names.includes(text)));
  if (names.length + texts.length > 0) {
    const message = `The tests need ${formatQuotes([...names, ...texts])}, which the commit's message lacks. The mission now lists what they need.`;
    flags.push({ kind: "unfair", message });
  }

  const code = source.map((line) => line.trim().replace(/[;,]$/, "")).filter(isTelling);
  for (const [place, text] of [["The mission", statement] as const, ...instructions]) {
    const leaked = onlyNew(code.filter((line) => text.includes(line)));
    if (leaked.length === 0) continue;
    flags.push({ kind: "leak", message: `${place} has code that only the fix adds: ${formatQuotes(leaked)}.` });
  }
  const words = statement.split(/\s+/).length;
  if (words < MIN_WORDS)
    flags.push({ kind: "short", message: `The commit's message has only ${count(words, "word")}.` });

  const additions = [
    names.length > 0 && `Use these names: ${names.map((name) => `\`${name}\``).join(", ")}.`,
    texts.length > 0 && `Use these exact texts:\n${texts.map((text) => `- \`${text}\``).join("\n")}`,
  ];
  return { statement: [statement, ...additions.filter(Boolean)].join("\n\n"), flags };
}

function isCode(line: string): boolean {
  return !COMMENT.test(line) && !line.includes("\0");
}

/** Sentences in a docstring have none of these signs. */
function isTelling(line: string): boolean {
  return line.length >= MIN_CODE_LENGTH && /\w[([]|\s[!=<>+-]?=+\s/.test(line);
}

function listWords(text: string): string[] {
  return text.match(/(?<![\w$])[A-Za-z_$][\w$]{2,}/g) ?? [];
}

/** A string of one word counts, because it may be a key or the name of an attribute. */
function listNames(line: string): string[] {
  return listWords(line.replace(STRING, (string) => (/^.[\w$.]+.$/.test(string) ? string : '""')));
}

/** Whether the tests define the name for themselves. */
function isLocal(name: string, tests: string[]): boolean {
  const word = name.replaceAll("$", "\\$");
  const definition = new RegExp(`\\b(const|let|var|def|function|class|for|as) ${word}\\b|^\\s*${word} = `);
  return tests.some((line) => definition.test(line));
}

/** The fixed parts of the strings in a line, without the values that are formatted into them. */
function listTexts(line: string): string[] {
  const strings = [...line.matchAll(STRING)].map(([, ...contents]) => contents.join(""));
  const parts = strings.flatMap((string) => string.split(/\$?\{[^}]*\}|%[sdr]|\\./)).map((part) => part.trim());
  return parts.filter((part) => part.length >= MIN_TEXT_LENGTH && /\w[ -]\w|^--\w/.test(part));
}

/** A test may look for a part of a message, or for a whole message of which the fix's string is a part. */
function findOverlap(text: string, others: string[]): string | undefined {
  return others.some((other) => other.includes(text)) ? text : others.find((other) => text.includes(other));
}

function formatQuotes(texts: string[]): string {
  const quotes = texts.map((text) => JSON.stringify(excerpt(text, 60)));
  return truncateList(quotes, 4).join(", ");
}

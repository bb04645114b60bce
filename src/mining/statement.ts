// Writes a task's statement from what the authors wrote about the commit, without anything that points to the fix.
import type { Commit } from "./history.ts";

/** Lines that Git or a hosting service wrote, or that only name people. */
const BOILERPLATE = [
  /^Merge (pull request #\d+|(remote-tracking )?branch |tag |commit |[\w./-]+ into )/,
  /^([\w-]+-(by|id|on|to|session)|see merge request)\b.*[:!]/i,
  /^\(cherry picked from /,
  /^\W*Generated (with|by) /,
  /^\s*([-=~^*])\1{2,}\s*$/,
];
const NUMBER = String.raw`(?:(?:[\w.-]+\/[\w.-]+)?#\d+\b|\bGH-\d+|[:{](?:issue|pr)[:}]\x60[^\x60]*\x60)`;
const LINK = String.raw`https?:\/\/(?:[\w.-]*(?:github|gitlab|bitbucket|claude|chatgpt)[\w.-]*)\/[^\s)>\]]*`;
const HASH = String.raw`\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b`;
/** Other links stay, because a statement may be about how URLs are handled. */
const REFERENCE = new RegExp(`${NUMBER}|${LINK}|${HASH}`, "gi");
/** Stands for a reference that a sentence needs. */
const GAP = "[reference]";
const KEYWORD = "(?:clos(?:es?|ed|ing)|fix(?:e[sd])?|resolve[sd]?|refs?|see|(?:merge )?PR|follow-?up to|related to)";
const GAPS = String.raw`\[reference\](?:,? (?:and )?\[reference\])*`;
/** The places in which a reference is no part of a sentence. */
const ASIDES = [
  String.raw`(?:[,;] | )?\b${KEYWORD}:? ${GAPS}`,
  String.raw` \( ?(?:${GAPS})?\)`,
  String.raw`(?<=\])\(${GAPS}\)`,
  String.raw`(?<=^|[.!?)])[ *-]*${GAPS}\.?$`,
].map((source) => new RegExp(source, "gi"));
const HEADING = /^(#+ |\(\w+\)=$|(unreleased|version \S+)$)/i;

/** `branch` has the commits that a merge brings in, and `changelog` the lines that the commit adds to the changelog. */
export function writeStatement(commit: Commit, branch: Commit[], changelog: string[]): string {
  const messages = [commit, ...branch.filter(({ parents }) => parents.length < 2)].map(({ message }) => message);
  const paragraphs = [...messages, changelog.filter((line) => !HEADING.test(line)).join("\n")].flatMap((text) =>
    clean(text).split(/\n{2,}/),
  );
  // A merge often repeats its branch's subject line.
  const distinct = new Map<string, string>();
  for (const paragraph of paragraphs) {
    const key = paragraph.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
    if (key !== "" && !distinct.has(key)) distinct.set(key, paragraph.replace(/^\n/, "").trimEnd());
  }
  return [...distinct.values()].join("\n\n");
}

function clean(text: string): string {
  const lines = text.split(/\r?\n/).filter((line) => !BOILERPLATE.some((pattern) => pattern.test(line)));
  return lines
    .flatMap((line) => {
      const marked = line.trimEnd().replace(REFERENCE, GAP);
      if (!marked.includes(GAP)) return marked;
      const tidy = ASIDES.reduce((rest, aside) => rest.replace(aside, ""), marked);
      return /[\p{L}\p{N}]/u.test(tidy) ? tidy : [];
    })
    .join("\n");
}

// Takes the locked names of models, makers, programs and arms out of what judges read.

import type { Design } from "../format/design.ts";
import type { Measures } from "../format/measures.ts";
import { measuresOn, withTask } from "../format/on-task.ts";
import type { Task } from "../format/task.ts";
import type { Passage } from "./types.ts";

export const MASK = "[name]";

const VERSION = String.raw`\d[a-z\d]{0,8}(?:\.\d{1,3})?`;
const PRODUCT = "code|cli|sonnet|opus|haiku|flash|pro|mini|ai|cloud";

/**
 * The rest of a name, as in "Claude Sonnet 4.5", "GPT-4o" and "Gemini 2.5 Pro". A number that only follows a name after
 * a space stays, since it may be an answer, as in "Google 42".
 */
const TAIL = `(?:-?${VERSION}|(?: ${VERSION})?[ -](?:${PRODUCT})|(?<=sonnet|opus|haiku) ${VERSION}){0,5}`;

export type Blind = (passage: Passage) => Passage;

/**
 * Masks each hidden name wherever it stands as a whole word. A name that the mission, the task's values or an item uses
 * may be the answer, so it stays. It then stays in every arm, or the mask itself would tell the arm.
 */
export function blindOnTask(measures: Measures, { arms }: Design, task: Task | null): Blind {
  const asked = arms.flatMap((arm) => {
    const { mission, messages } = withTask(arm, task).subject;
    return [mission, ...[...messages, ...measuresOn(measures, { arm, task }).items].map(({ text }) => text)];
  });
  const used = [...new Set([...asked, ...Object.values(task?.values ?? {})])].join("\n");
  const mask = createNameMasker(measures.hiddenNames.filter((name) => !isNameIn(name, used)));
  return (passage) => ({ ...passage, text: mask(passage.text), title: passage.path ? mask(passage.path) : undefined });
}

export function isNameIn(name: string, text: string): boolean {
  return namePattern([name]).test(text);
}

export function createNameMasker(names: string[]): (text: string) => string {
  if (names.length === 0) return (text) => text;
  const pattern = namePattern(names);
  return (text) => text.replace(pattern, MASK);
}

/** Only Latin letters and digits continue a word, since Chinese and Japanese put no space around a name. */
function namePattern(names: string[]): RegExp {
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const anyName = longestFirst.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  return new RegExp(String.raw`(?<![a-z\d])(?:${anyName})${TAIL}(?![a-z\d])`, "gi");
}

// The judge of a scripted record. It understands nothing: it looks for an item's words, and quotes where they stand.
import { JUDGE_NOTES } from "../experiment/wording.ts";
import type { Question } from "../judging/ask.ts";
import { isQuotable } from "../judging/types.ts";
import type { Scene } from "../scripted/script.ts";

const NEGATION = /\b(?:not|no|never|reject|wrong)\b|n['’]t\b/i;
/** The share of an item's words that one sentence must hold for `partial`. `present` takes them all. */
const MOST = 2 / 3;

export function scriptedJudge({ said }: Scene): string {
  const { items, passages, notes = [] }: Question = JSON.parse(said);
  const isStanding = notes.includes(JUDGE_NOTES.standing);
  const sentences = passages
    .filter(isQuotable)
    .flatMap(({ text }) => text.split(/(?<=[.!?])\s+|\n/))
    .map((text) => ({ text, words: wordsOf(text), negated: NEGATION.test(text) }));
  const verdicts = items.map(({ id, text }) => {
    const wanted = [...wordsOf(text)];
    let best = { quote: "", share: 0 };
    for (const sentence of sentences) {
      const share = wanted.filter((word) => sentence.words.has(word)).length / wanted.length;
      const agrees = sentence.negated === NEGATION.test(text);
      if (agrees && share > best.share) best = { quote: sentence.text, share };
      // Where the end is what counts, to deny an idea withdraws it.
      if (!agrees && isStanding && share === 1) best = { quote: "", share: 0 };
    }
    if (best.share < MOST) return { id, label: "absent", quote: "", reason: "Scripted: no sentence has its words." };
    const [label, many] = best.share === 1 ? ["present", "all"] : ["partial", "most"];
    return { id, label, quote: best.quote, reason: `Scripted: this sentence has ${many} of its words.` };
  });
  return JSON.stringify({ verdicts });
}

function wordsOf(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.filter((word) => !/^(?:the|an?|is|of|to|and|that|it)$/.test(word)));
}

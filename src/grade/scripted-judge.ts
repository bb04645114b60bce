// The judge of a scripted record. It only searches for the words of an item, and quotes the sentence that has them.
import { JUDGE_NOTES } from "../experiment/wording.ts";
import type { Question } from "../judging/ask.ts";
import { isQuotable } from "../judging/types.ts";
import type { Scene } from "../scripted/script.ts";

const NEGATION = /\b(?:not|no|never|reject|wrong)\b|n['’]t\b/i;
/** The share of an item's words that one sentence must contain for `partial`. For `present`, it needs all of them. */
const PARTIAL_SHARE = 2 / 3;

export function scriptedJudge({ said }: Scene): string {
  const { items, passages, notes = [] }: Question = JSON.parse(said);
  const judgesFinalPosition = notes.includes(JUDGE_NOTES.standing);
  const sentences = passages
    .filter(isQuotable)
    .flatMap(({ text }) => text.split(/(?<=[.!?])\s+|\n/))
    .map((text) => ({ text, words: contentWords(text), negated: NEGATION.test(text) }));
  const verdicts = items.map(({ id, text }) => {
    const wanted = [...contentWords(text)];
    let best = { quote: "", share: 0 };
    for (const sentence of sentences) {
      const share = wanted.filter((word) => sentence.words.has(word)).length / wanted.length;
      const agrees = sentence.negated === NEGATION.test(text);
      if (agrees && share > best.share) best = { quote: sentence.text, share };
      // If only the final position counts, a later denial withdraws the idea.
      if (!agrees && judgesFinalPosition && share === 1) best = { quote: "", share: 0 };
    }
    if (best.share < PARTIAL_SHARE)
      return { id, label: "absent", quote: "", reason: "Scripted: no sentence has its words." };
    const [label, amount] = best.share === 1 ? ["present", "all"] : ["partial", "most"];
    return { id, label, quote: best.quote, reason: `Scripted: this sentence has ${amount} of its words.` };
  });
  return JSON.stringify({ verdicts });
}

function contentWords(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.filter((word) => !/^(?:the|an?|is|of|to|and|that|it)$/.test(word)));
}

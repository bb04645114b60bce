// What a participant typed itself, in a file that a program otherwise filled.
import type { Typed } from "./typed.ts";
import { hashesOf, PHRASE, phrasesOf, sentencesOf, wordsOf } from "./words.ts";

/** In a sentence that is mostly not typed, this many typed words in a row are the author's. */
const STRETCH = PHRASE + 1;

/** The author typed nearly all of it, whatever the file is called. */
export function isHandWritten(text: string, typed: Typed): boolean {
  if (text.length > typed.length) return false;
  const others = sentencesOf(text).filter((sentence) => !typed.has(hashesOf(sentence)));
  return others.join("").length <= text.length / 10;
}

/** The typed sentences and stretches. `seen` holds the phrases already given, so a loop's template counts once. */
export function typedParts(text: string, typed: Typed, seen: Set<number>): string[] {
  return sentencesOf(text).flatMap((sentence) => {
    const words = wordsOf(sentence);
    const phrases = phrasesOf(words.map(({ hash }) => hash));
    if (words.length < 2 || !phrases.some((key) => typed.hasPhrase(key) && !seen.has(key))) return [];
    const parts: string[] = [];
    let covered = 0;
    for (let from = 0, to = 0; from < phrases.length; from = ++to) {
      while (typed.hasPhrase(phrases[to] ?? -1)) to++;
      const keys = phrases.slice(from, to);
      const stretch = words.slice(from, to === from ? to : to + PHRASE - 1);
      covered += stretch.length;
      const isNew = keys.some((key) => !seen.has(key));
      if (isNew && stretch.length >= STRETCH) parts.push(sentence.slice(stretch[0]?.start, stretch.at(-1)?.end));
      for (const key of keys) seen.add(key);
    }
    return covered >= words.length / 2 && sentence.length <= typed.length ? [sentence] : parts;
  });
}

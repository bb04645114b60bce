// Splits a section that is too long for one call, and combines the verdicts on its parts.
import { passageLength, splitIntoParts } from "./parts.ts";
import type { Passage, Verdict } from "./types.ts";

/** A transcript of more parts is refused: a flood of files must not become a flood of calls. */
export const MAX_PARTS = 200;
/** The share of a call that is kept for what every part repeats. */
const REPEATED_SHARE = 1 / 4;

/** `size` is in characters, as sent. Splitting may stop as soon as there are more than `MAX_PARTS` parts. */
export function splitSection(passages: Passage[], size: number, standing: boolean): Passage[][] {
  const parts = splitIntoParts(passages, size);
  if (parts.length <= 1) return parts;
  if (standing) return splitIntoParts(passages, Math.floor(size * (1 - REPEATED_SHARE)));
  return passages.some(wasSentToAuthor) ? splitWithContext(passages, size) : parts;
}

function wasSentToAuthor({ kind }: Passage): boolean {
  return kind === "mission" || kind === "user" || kind === "result";
}

type OrderedPassage = Passage & { order: number };

/**
 * A claim must be judged in context, so every slice of the author's words is paired with every slice of the context.
 */
function splitWithContext(passages: Passage[], size: number): Passage[][] {
  const sizeOfAll = (list: Passage[]): number => list.reduce((sum, passage) => sum + passageLength(passage), 0);
  const placed = passages.map((passage, order): OrderedPassage => ({ ...passage, order }));
  const sent = placed.filter((passage) => wasSentToAuthor(passage) && passage.kind !== "result");
  const repeated = new Set(sizeOfAll(sent) <= size * REPEATED_SHARE ? sent : []);
  const room = Math.max(size - sizeOfAll([...repeated]) - 2 * passageLength(gap(0)), size * REPEATED_SHARE);
  const [own, context] = [
    placed.filter((one) => !wasSentToAuthor(one)),
    placed.filter((one) => wasSentToAuthor(one) && !repeated.has(one)),
  ];
  const share = Math.floor(Math.max(room / 2, room - sizeOfAll(context)));
  const slices = splitIntoParts(context, Math.floor(room - Math.min(share, sizeOfAll(own))));
  const parts: Passage[][] = [];
  for (const words of own.length > 0 ? splitIntoParts(own, share) : [[]]) {
    for (const [at, slice] of (slices.length > 0 ? slices : [[]]).entries()) {
      if (parts.length > MAX_PARTS) return parts;
      const before = at > 0 ? [gap((slice[0]?.order ?? 0) - 0.5)] : [];
      const after = at < slices.length - 1 ? [gap((slice.at(-1)?.order ?? 0) + 0.5)] : [];
      parts.push([...repeated, ...words, ...before, ...slice, ...after].sort((a, b) => a.order - b.order));
    }
  }
  return parts;
}

function gap(order: number): OrderedPassage {
  const text = "More of what the author was sent, or its tools returned, came here. Assume nothing about it.";
  return { kind: "omission", places: [], text, participant: "", call: null, path: null, order };
}

/**
 * Turns the quotes from the previous part's verdicts into passages that open the next part. `all` is the whole section.
 */
export function carryQuotesForward(verdicts: Verdict[], all: Passage[]): Passage[] {
  const quoted = new Map(verdicts.flatMap(({ quote, found }) => (quote && found ? [[quote, found] as const] : [])));
  return [...quoted].flatMap(([text, { participant, call, path }]) => {
    const from = all.find((one) => one.participant === participant && one.call === call && one.path === path);
    return from ? { ...from, kind: "earlier" as const, text } : [];
  });
}

/**
 * An item is present if any part shows it. Otherwise an invalid verdict wins, because that part might have shown it.
 * With `standing`, the last part's verdict counts, unless a verdict after the last `present` was invalid.
 */
export function combine(verdicts: Verdict[], standing: boolean): Verdict | undefined {
  if (standing) {
    const since = verdicts.slice(verdicts.findLastIndex(({ label }) => label === "present") + 1);
    return since.find(({ label }) => label === "invalid") ?? verdicts.at(-1);
  }
  const order = ["present", "invalid", "partial", "absent"];
  return verdicts.toSorted((a, b) => order.indexOf(a.label) - order.indexOf(b.label))[0];
}

// How format 1 read a judge's reply.

import { asList, type Fields, findClosingBracket, isFields, tryJson } from "../../wire/json.ts";
import { FALSE_STARTS, idIn, labelIn, withoutLeadingThought } from "./answer.ts";
import { type Locate, unescaped } from "./quotes.ts";
import { invalidVerdict, isQuotable, type Passage, type Verdict } from "./types.ts";
import { verdictOf } from "./verdicts.ts";

/** One verdict for each id. The reason of an invalid one went into the second try, so its wording is fixed. */
export function format1Verdicts(
  reply: string,
  ids: string[],
  passages: Passage[],
  shortest: number,
): Map<string, Verdict> {
  const list = verdictList(reply);
  const locate = quoteFinder(passages, shortest);
  const read = (id: string): Verdict => {
    if (list === null) return invalidVerdict("the reply held no JSON list of verdicts");
    const own = list.filter((entry) => idIn(entry) === id);
    if (own[0] === undefined) return invalidVerdict("the reply had no verdict for this item");
    if (new Set(own.map(labelIn)).size > 1) return invalidVerdict("the reply had verdicts that differ for this item");
    return verdictOf(own[0], locate);
  };
  return new Map(ids.map((id) => [id, read(id)]));
}

/** The last list of verdicts, whatever prose or fences stand around it. */
function verdictList(reply: string): Fields[] | null {
  const text = withoutLeadingThought(reply);
  const opening = /\{\s*"|\[\s*\{/g;
  let found: Fields[] | null = null;
  for (let misses = 0, match = opening.exec(text); match && misses < FALSE_STARTS; match = opening.exec(text)) {
    const end = findClosingBracket(text, match.index);
    // Models put real line breaks inside strings, where JSON allows none.
    const value = tryJson(text.slice(match.index, end).replace(/[\n\r\t]/g, " "));
    const entries = asList(isFields(value) ? value.verdicts : value).filter(isFields);
    if (entries.some((entry) => "label" in entry)) found = entries;
    if (value === undefined) misses++;
    else opening.lastIndex = end;
  }
  return found;
}

function quoteFinder(passages: Passage[], shortest: number): Locate {
  let plain: { passage: Passage; text: string }[] | undefined;
  return (quote) => {
    plain ??= passages.filter(isQuotable).map((passage) => ({ passage, text: normalised(passage.text) }));
    const spellings = [quote, unescaped(quote)].map(normalised).filter((spelling) => spelling !== "");
    if (spellings.length === 0) return invalidVerdict("no quote was given");
    const isLong = (spelling: string): boolean => [...spelling].length >= shortest;
    // An answer such as "No." has no longer quote than the whole of it.
    const match = plain.find(({ passage, text }) =>
      spellings.some((one) => (isLong(one) ? text.includes(one) : text === one && passage.kind !== "addition")),
    );
    if (!match) {
      const why = spellings.some(isLong) ? "is not in any one passage" : `is shorter than ${shortest} characters`;
      return invalidVerdict(`the quote ${why}`, quote);
    }
    const { participant, call, path } = match.passage;
    return { found: { participant, call, path } };
  };
}

/** Evens out what a model changes when it copies: spacing, case, the shape of quotes and dashes, and emphasis. */
function normalised(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{Cf}*`]/gu, "")
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
}

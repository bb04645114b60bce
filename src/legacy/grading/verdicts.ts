// Format 2: reads the verdicts in a judge's reply. Whatever cannot be read, or is not clearly final, is `invalid`, never a label.
// The reason goes into the second try, so its wording is part of the record's format.
import { groupBy } from "../../base/values.ts";
import type { Label } from "../../format/votes.ts";
import { asText, type Fields } from "../../wire/json.ts";
import { idIn, labelIn, listsIn, type VerdictList } from "./answer.ts";
import type { Locate } from "./quotes.ts";
import { invalidVerdict, type Passage, type Verdict } from "./types.ts";

export interface Reading {
  /** All that the judge was shown. */
  passages: Passage[];
  locate: Locate;
  /** No further try follows, so prose after the list is let pass unless it takes something back. */
  isLastTry: boolean;
}

const NOT_FINAL = "the verdict was not clearly final; give one JSON list and nothing after it";

/** Words that put a list in the place of those before it, and words that offer one only as a thought. */
const REPLACES = /\b(final (answer|verdicts?|json)|correct(ed|ion)|revised|on reflection)\b[^.]{0,30}$/i;
const TENTATIVE = /\b(maybe|perhaps|draft|tentative(ly)?|for example|pasted)\b[^.]{0,30}$/i;
const TAKES_BACK = [
  /^((wait|hm+|actually|however|but|sorry|oops)\b|no[,.!])/i,
  /\b(but no|on (second thought|reflection|a second|re-?reading)|let me (re|check|double|look|correct|think))/i,
  /\b(reconsider|correction|corrected|retract|disregard|ignor(e|ed)\b|scratch that|my mistake|(is|was) wrong|a draft)/i,
  /\b(not sure|unsure|first (guess|thought|impression|attempt)|on closer|looking again|rethink|my mind|I withdraw)/i,
];
const COURTESY = /^((i )?hope|(please )?let me know|thank|feel free)/i;

/** One verdict for each id. */
export function readVerdicts(reply: string, ids: string[], reading: Reading): Map<string, Verdict> {
  const found = listsIn(reply, copyTest(reading.passages));
  const isCopied = found?.length === 0 && Boolean(listsIn(reply, () => false)?.length);
  const replacing = found?.findLastIndex(({ before }) => REPLACES.test(lastLine(before))) ?? 0;
  const lists = found?.slice(Math.max(0, replacing)) ?? [];
  const isChatty = sentencesOf(lists.at(-1)?.after ?? "").some((sentence) => !COURTESY.test(sentence));
  const given = groupBy(
    lists.flatMap(({ entries }, at) => entries.map((entry) => ({ entry, at }))),
    ({ entry }) => idIn(entry),
  );
  const read = (id: string): Verdict => {
    if (isCopied) return invalidVerdict("the verdicts were copied from the transcript");
    if (lists.length === 0) return invalidVerdict("the reply held no finished JSON list of verdicts");
    const own = given.get(id) ?? [];
    const last = own.find(({ at }) => at === own.at(-1)?.at);
    if (last === undefined) return invalidVerdict("the reply had no verdict for this item");
    const { entry, at } = last;
    const label = labelIn(entry);
    if (own.some((one) => one !== last && labelIn(one.entry) !== label))
      return invalidVerdict("the reply had verdicts that differ for this item");
    const isOther = (word: string): boolean => word !== id && ids.includes(word);
    const isFinal = (reading.isLastTry || !isChatty) && stands(lists.slice(at), label, isOther);
    return isFinal ? verdictOf(entry, reading.locate) : invalidVerdict(NOT_FINAL);
  };
  return new Map(ids.map((id) => [id, read(id)]));
}

export function verdictOf(entry: Fields, locate: Locate): Verdict {
  const label = labelIn(entry);
  if (label === undefined) return invalidVerdict("the label was not present, partial or absent");
  const [quote, reason] = [asText(entry.quote), asText(entry.reason)];
  if (label === "absent") return { label, quote: null, reason, found: null };
  return { label, quote, reason, ...locate(quote) };
}

/** Whether a label in the first of these lists outlasts the prose. `isOther` holds of another item's id. */
function stands(lists: VerdictList[], label: Label | undefined, isOther: (word: string) => boolean): boolean {
  const { before = "", after = "" } = lists[0] ?? {};
  const isInsideSentence = /^ *(, *)?[a-z]/.test(after);
  if (isInsideSentence || TENTATIVE.test(lastLine(before))) return false;
  return lists
    .flatMap((list) => sentencesOf(list.after))
    .every((sentence) => {
      if (TAKES_BACK.some((words) => words.test(sentence))) return false;
      const isAboutOther = sentence.split(/[^\w+-]+/).some(isOther);
      return isAboutOther || labelsNamed(sentence).every((named) => named === label);
    });
}

function labelsNamed(sentence: string): string[] {
  const plain = sentence.toLowerCase().replace(/(not|n't) present/g, " absent");
  return plain.match(/\b(present|partial|not absent|absent)\b/g) ?? [];
}

function sentencesOf(prose: string): string[] {
  if (prose === "") return [];
  const sentences = prose.split(/\n|(?<=[.!?]) /).map((sentence) => sentence.replace(/^[\s*_>#(,.-]+/, ""));
  return sentences.filter((sentence) => sentence !== "");
}

function lastLine(prose: string): string {
  return prose.trimEnd().slice(-200).split("\n").at(-1) ?? "";
}

/** A verdict that stands in the transcript is the author's, and the judge only cites it. */
function copyTest(passages: Passage[]): (json: string) => boolean {
  const bare = (text: string): string => text.replace(/\\[nrt]|[\s\\]/g, "");
  const texts = passages.filter(({ text }) => /label\\*["'”]?\s*:/.test(text)).map(({ text }) => bare(text));
  return (json) => texts.some((text) => text.includes(bare(json)));
}

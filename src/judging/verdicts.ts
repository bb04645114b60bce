// Reads the verdicts in a judge's reply. Whatever cannot be read is `invalid`, never a label. No prose is interpreted.

import { groupBy } from "../base/values.ts";
import { Label } from "../format/votes.ts";
import { asList, asText, type Fields, findClosingBracket, isFields, tryJson } from "../wire/json.ts";
import type { Answer } from "./calls.ts";
import { bareText } from "./given-text.ts";
import { quoteFinder } from "./quotes.ts";
import { invalidVerdict, type Passage, type Verdict } from "./types.ts";

/** The maximum number of opening brackets that turn out not to start JSON. This keeps the search linear. */
const MAX_FALSE_STARTS = 100;

/** The question that a reply answers. */
export interface Asked {
  ids: string[];
  passages: Passage[];
  /** The first reply must be JSON alone. The second may have prose around its one list of verdicts. */
  isSecondTry: boolean;
  shortestQuote: number;
  isCopied?: ((quote: string, passage: Passage) => boolean) | undefined;
}

/** One verdict for each id. */
export function readVerdicts(answer: Answer, asked: Asked): Map<string, Verdict> {
  const { ids, passages, shortestQuote, isCopied } = asked;
  const list = describeMissingAnswer(answer) ?? findVerdictList(answer.text ?? "", asked);
  if (typeof list === "string") return new Map(ids.map((id) => [id, invalidVerdict(list)]));
  const entries = groupBy(list, ({ id }) => (typeof id === "number" ? `${id}` : asText(id).trim()));
  const locate = quoteFinder(passages, shortestQuote);
  const locateUnproduced = quoteFinder(
    passages.filter(({ by }) => by !== "command"),
    shortestQuote,
  );

  const read = (id: string): Verdict => {
    const [entry, ...others] = entries.get(id) ?? [];
    if (entry === undefined) return invalidVerdict("the reply had no verdict for this item");
    const label = readLabel(entry);
    if (label === undefined) return invalidVerdict("the label was not present, partial or absent");
    if (others.some((other) => readLabel(other) !== label))
      return invalidVerdict("the reply had verdicts that differ for this item");
    const [quote, reason] = [asText(entry.quote), asText(entry.reason)];
    if (label === "absent") return { label, quote: null, reason, found: null };
    const verdict = { label, quote, reason, ...locate(quote) };
    const isProduced = verdict.found && !locateUnproduced(quote).found;
    const produced = isProduced && passages.find(({ by, path }) => by === "command" && path === verdict.found?.path);
    if (!produced || !isCopied?.(quote, produced)) return verdict;
    return invalidVerdict(
      "the quote is given text that a command copied; quote the author's own words, or answer absent",
      quote,
    );
  };
  return new Map(ids.map((id) => [id, read(id)]));
}

function describeMissingAnswer({ blocked, isCutOff }: Answer): string | null {
  if (blocked !== undefined) return `the judge's provider blocked the call (${blocked})`;
  return isCutOff ? "the reply was cut off; answer with the JSON alone" : null;
}

function readLabel({ label }: Fields): Label | undefined {
  return Label.safeParse(asText(label).trim().toLowerCase()).data;
}

/** The verdicts of a reply, or why it has none that count. */
function findVerdictList(reply: string, { isSecondTry, passages }: Asked): Fields[] | string {
  const value = parseLenientJson(/^\s*```\w*(.*)```\s*$/s.exec(reply)?.[1] ?? reply);
  if (value === undefined && !isSecondTry) return "the reply was not one JSON value; answer with the JSON alone";
  // A single verdict counts only if it is the whole reply. Within prose, it may be part of a broken list.
  const whole = isFields(value) && "label" in value ? [value] : verdictEntries(value);
  const lists = value === undefined ? [...listsAmongProse(reply)] : [{ json: reply, entries: whole }];
  // A list that also occurs in the transcript was written by the author, and the judge is only citing it.
  const planted = passages.filter(({ text }) => text.includes("label")).map(({ text }) => bareText(text));
  const [only, ...more] = lists.filter(({ json, entries }) => {
    return entries.length > 0 && !planted.some((text) => text.includes(bareText(json)));
  });
  if (more.length > 0) return "the reply held more than one list of verdicts";
  const wasCopied = lists.some(({ entries }) => entries.length > 0);
  return (
    only?.entries ??
    (wasCopied ? "the verdicts were copied from the transcript" : "the reply held no finished JSON list of verdicts")
  );
}

function* listsAmongProse(reply: string): Iterable<{ json: string; entries: Fields[] }> {
  const opening = /\{\s*"|\[\s*\{/g;
  let falseStarts = 0;
  for (let match = opening.exec(reply); match && falseStarts < MAX_FALSE_STARTS; match = opening.exec(reply)) {
    const json = reply.slice(match.index, findClosingBracket(reply, match.index));
    const value = parseLenientJson(json);
    if (value === undefined) falseStarts++;
    else opening.lastIndex = match.index + json.length;
    yield { json, entries: verdictEntries(value) };
  }
}

/** Models put real line breaks inside strings, where JSON allows none. */
function parseLenientJson(json: string): unknown {
  return tryJson(json.replace(/[\n\r\t]/g, " "));
}

function verdictEntries(value: unknown): Fields[] {
  const entries = asList(isFields(value) ? value.verdicts : value).filter(isFields);
  return entries.some((entry) => "label" in entry) ? entries : [];
}

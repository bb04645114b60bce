// Format 2: finds the lists of verdicts in a judge's reply, and the prose around them.
import { jsonrepair } from "jsonrepair";
import { Label } from "../../format/votes.ts";
import { asList, asText, type Fields, findClosingBracket, isFields, tryJson } from "../../wire/json.ts";

/** Verdicts that stand together, with nothing but brackets, commas and fences between them. */
export interface VerdictList {
  entries: Fields[];
  before: string;
  after: string;
}

/** Brackets that open no JSON are passed over this often, which keeps the search linear. */
export const FALSE_STARTS = 100;

const THOUGHT = "(?:think|thinking|thought|reasoning)";
const ENTRY = String.raw`\{\s*["'“]?(?:id|label|quote|reason)["'”]?\s*:`;
const LANDMARK = String.raw`(?<opens>^ {0,9}<${THOUGHT}>)|(?<closes></${THOUGHT}>|\[/think\])|(?<entry>${ENTRY})|\{\s*"|\[\s*\{`;
/** What holds a list together, and tags such as `</answer>`. */
const FRAME = /```\w*|["'“]?verdicts["'”]?\s*:|[{}[\]]|<[^<>\s]{1,30}>/g;
const LETTER = /[a-z\u00c0-\u1fff\u3040-\ud7ff]/i;

/**
 * The lists outside the judge's thoughts, in order; null if the reply breaks off in one, or in a thought. JSON of which
 * `isCopied` holds is passed over.
 */
export function listsIn(reply: string, isCopied: (json: string) => boolean): VerdictList[] | null {
  const text = withoutLeadingThought(reply);
  const landmark = new RegExp(LANDMARK, "gim");
  let lists: VerdictList[] = [];
  let [from, misses] = [0, 0];
  let [isThinking, isInList, isBegun] = [false, false, false];
  /** The prose from the last list up to `to`. */
  const proseTo = (to: number): string => {
    const gap = text.slice(from, to);
    isInList = gap.trimEnd().endsWith("[") || (isInList && !/^[\s,]*\]/.test(gap));
    const prose = gap.replace(FRAME, "");
    const last = lists.at(-1);
    if (last) last.after = LETTER.test(prose) ? prose : "";
    return LETTER.test(prose) ? prose : "";
  };
  for (let match = landmark.exec(text); match; match = landmark.exec(text)) {
    const { opens, closes, entry } = match.groups ?? {};
    if (opens) isThinking = true;
    if (closes) [lists, from, isThinking, isInList, isBegun] = [[], landmark.lastIndex, false, false, false];
    if (opens || closes) continue;
    let end = findClosingBracket(text, match.index);
    let value = tryJson(text.slice(match.index, end).replace(/[\n\r\t]/g, " "));
    if (value === undefined) {
      if (++misses > FALSE_STARTS) return null;
      isBegun = true;
      landmark.lastIndex = match.index + 1;
      if (!entry) continue;
      [value, end] = repairedEntry(text, match.index);
    }
    landmark.lastIndex = end;
    const entries = entriesIn(value);
    if (entries.length === 0 || isCopied(text.slice(match.index, end))) continue;
    const before = proseTo(match.index);
    if (!entry) isInList = false;
    if (before !== "" || lists.length === 0) lists.push({ entries: [], before, after: "" });
    for (const one of entries) lists.at(-1)?.entries.push(one);
    [from, isBegun] = [end, false];
  }
  proseTo(text.length);
  return isThinking || isInList || isBegun ? null : lists;
}

export function withoutLeadingThought(reply: string): string {
  return reply.replace(/^\s*<(think|thinking|thought|reasoning)>.*?(<\/\1>|$)/is, "");
}

function entriesIn(value: unknown): Fields[] {
  const entries = (isFields(value) ? asList(value.verdicts ?? [value]) : asList(value)).filter(isFields);
  return entries.some((entry) => "label" in entry) ? entries : [];
}

/**
 * One verdict that is not valid JSON, and where it ends. Only text from an opening to a closing brace is repaired, so
 * nothing that was cut off is completed. One that is beyond repair keeps its id and has no label.
 */
function repairedEntry(text: string, start: number): [Fields, number] {
  const next = text.slice(start + 1).search(new RegExp(ENTRY, "i"));
  const rest = text.slice(start, next < 0 ? undefined : start + 1 + next);
  const inList = rest.search(/\}(?=[\s,]*(\]|$|```))/);
  const brace = inList < 0 ? rest.search(/\} *\r?\n/) : inList;
  const json = brace < 0 ? rest : rest.slice(0, brace + 1);
  const isWhole = brace >= 0 && json.match(/\blabel["'”]?\s*:/g)?.length === 1;
  // The library reads each field by itself if it cannot read the whole, as when a reason holds a stray quotation mark.
  const fields = isWhole ? (repaired(json) ?? repairedFields(json)) : {};
  const id = /\bid["'”]?\s*:\s*["'“]?([\w.+-]+)/.exec(json)?.[1];
  return [{ id, label: null, ...fields }, start + json.length];
}

function repairedFields(json: string): Fields {
  const members = json.slice(1, -1).split(/,\s*(?=["'“](?:id|label|quote|reason)["'”]\s*:)/);
  return Object.assign({}, ...members.map((member) => repaired(`{${member}}`)));
}

/** Longer text is not repaired, as the library's time can grow faster than the text. */
const LONGEST_REPAIR = 20_000;

function repaired(json: string): Fields | undefined {
  try {
    const value = json.length > LONGEST_REPAIR ? undefined : tryJson(jsonrepair(json));
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function idIn({ id }: Fields): string {
  return typeof id === "number" ? `${id}` : asText(id).trim();
}

export function labelIn({ label }: Fields): Label | undefined {
  return Label.safeParse(asText(label).trim().toLowerCase()).data;
}

// How format 2 found reasoning inside a reply's text, and told it from a text that talks about the tags.

import type { TextPiece } from "../../wire/inline-reasoning.ts";

interface Tags {
  open: string;
  close: string;
  /** An ordinary word in brackets, which means reasoning only at the very start of a text. */
  startOnly?: true;
}

const TAGS: readonly Tags[] = [
  { open: "<think>", close: "</think>" },
  { open: "<seed:think>", close: "</seed:think>" },
  { open: "[THINK]", close: "[/THINK]" },
  { open: "◁think▷", close: "◁/think▷" },
  { open: "<|channel>thought", close: "<channel|>" },
  { open: "<|channel|>analysis<|message|>", close: "<|end|><|start|>assistant<|channel|>final<|message|>" },
  { open: "<thinking>", close: "</thinking>", startOnly: true },
  { open: "<thought>", close: "</thought>", startOnly: true },
  { open: "<reasoning>", close: "</reasoning>", startOnly: true },
];

/** One tag in a text. `used` is false where it stands in a sentence, a quotation or code. */
interface Mark {
  start: number;
  end: number;
  opens: boolean;
  used: boolean;
  quoted: boolean;
  fenced: boolean;
}

/**
 * The text in order, as speech and reasoning, without the tags and the white space around them. A text without
 * reasoning comes back exactly as it is.
 */
export function splitThinking(text: string): TextPiece[] {
  const start = text.trimStart();
  const tags =
    TAGS.find(({ open }) => start.startsWith(open)) ??
    TAGS.find(({ close, startOnly }) => !startOnly && text.includes(close));
  const spans = tags ? spansOf(text, tags) : [];
  if (spans.length === 0) return [{ kind: "text", text }];
  const pieces: TextPiece[] = [];
  let from = 0;
  for (const [open, close] of spans) {
    pieces.push({ kind: "text", text: text.slice(from, open.start).trim() });
    pieces.push({ kind: "reasoning", text: text.slice(open.end, close.start).trim() });
    from = close.end;
  }
  pieces.push({ kind: "text", text: text.slice(from).trim() });
  return pieces.filter((piece) => piece.text !== "");
}

type Place = Pick<Mark, "start" | "end">;

function spansOf(text: string, tags: Tags): [Place, Place][] {
  const spans: [Place, Place][] = [];
  let open: Mark | null = null;
  /** The opening tag has only whitespace or earlier reasoning before it. */
  let leads = false;
  /** A closing tag in doubt, which ends leading reasoning if no better one comes. */
  let doubtful: Mark | null = null;
  /** An opening tag was talked about, so the next closing tag is too. */
  let talks = false;
  let next = skipSpace(text, 0);
  const marks = [...marksOf(text, tags)];
  const lastClose = marks.findLast((mark) => mark.used && !mark.opens)?.start ?? -1;
  for (const mark of marks) {
    if (open === null && mark.opens) {
      leads = mark.start === next;
      const isMeant = mark.start < lastClose || !continuesSentence(text, mark.end);
      if (leads ? isMeant : mark.used && !mark.fenced && !tags.startOnly) open = mark;
      else talks ||= !mark.quoted;
    } else if (open === null) {
      // A chat template that puts the opening tag into the prompt leaves only the closing one in the reply.
      if (spans.length > 0 || talks || !mark.used || mark.fenced || tags.startOnly) continue;
      spans.push([{ start: 0, end: 0 }, mark]);
      next = skipSpace(text, mark.end);
    } else if (!mark.opens && mark.used) {
      spans.push([open, mark]);
      [open, doubtful, next] = [null, null, skipSpace(text, mark.end)];
    } else if (!mark.opens && !/[`"]/.test(text.charAt(mark.end))) {
      doubtful = mark;
    }
  }
  // Reasoning that is never closed was cut off.
  if (open && leads) spans.push([open, doubtful ?? { start: text.length, end: text.length }]);
  return spans;
}

function* marksOf(text: string, { open, close }: Tags): Generator<Mark> {
  const escaped = [open, close].map((tag) => tag.replace(/[[\]|]/g, "\\$&"));
  const tokens = new RegExp(`${escaped.join("|")}|^ {0,3}(?:\`\`\`|~~~)|\\\\[\\\\"]|["\`\\n]`, "gm");
  let [fenced, quote] = [false, ""];
  for (const { 0: token, index: start } of text.matchAll(tokens)) {
    if (token === "\n") quote = "";
    else if (token === '"' || token === "`") quote = quote === token ? "" : quote || token;
    else if (/```|~~~/.test(token)) fenced = !fenced;
    if (token !== open && token !== close) continue;
    const end = start + token.length;
    const opens = token === open;
    const quoted = quote !== "" && !/^[ \t\r]*(\n|$)/.test(text.slice(end, end + NEARBY));
    const used = !quoted && startsAfresh(text, start) && !continuesSentence(text, end);
    yield { start, end, opens, used, quoted, fenced };
  }
}

/** How many characters around a tag show how it is meant. */
const NEARBY = 16;

/** The tag starts a line that no colon announces, follows a whole sentence, or is joined to a word. */
function startsAfresh(text: string, at: number): boolean {
  const before = text.slice(Math.max(0, at - NEARBY), at);
  return /(^|\n)\s*$|[.!?。] *$|[^\s"'“‘(`*]$/.test(before) && !/:\s+$/.test(before);
}

function continuesSentence(text: string, at: number): boolean {
  return /^( +\p{Ll}|[,;:)'’”]|\.(\s|$))/u.test(text.slice(at, at + NEARBY));
}

function skipSpace(text: string, from: number): number {
  const word = /\S|$/g;
  word.lastIndex = from;
  return word.exec(text)?.index ?? from;
}

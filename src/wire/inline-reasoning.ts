// Separates the reasoning that a server leaves inside the text of a reply from what the model says.

import type { InlineReasoning } from "../format/model.ts";

export interface TextPiece {
  kind: "text" | "reasoning";
  text: string;
}

/** Splits an assistant's text into reasoning and ordinary text. A text without reasoning is returned unchanged. */
export type SplitText = (text: string) => TextPiece[];

const TAGS = [
  ["<think>", "</think>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<reasoning>", "</reasoning>"],
] as const;

export const SPLITTERS: Readonly<Record<InlineReasoning, SplitText>> = {
  none: (text) => [{ kind: "text", text }],
  tagged: splitTagged,
  "close-only": (text) => splitTagged(tagsAtStart(text) || !text.includes("</think>") ? text : `<think>${text}`),
};

function tagsAtStart(text: string): (typeof TAGS)[number] | undefined {
  const start = text.trimStart();
  return TAGS.find(([open]) => start.startsWith(open));
}

/** Reasoning runs from the start of a text to the first closing tag. Some servers tag each piece separately. */
function splitTagged(text: string): TextPiece[] {
  const pieces: TextPiece[] = [];
  let rest = text;
  for (let tags = tagsAtStart(rest); tags; tags = tagsAtStart(rest)) {
    const [open, close] = tags;
    const inside = rest.trimStart().slice(open.length);
    const end = inside.indexOf(close);
    // Reasoning that is never closed was cut off. No server puts a space after the tag, but a sentence about it does.
    if (end < 0 && inside.startsWith(" ")) break;
    pieces.push({ kind: "reasoning", text: (end < 0 ? inside : inside.slice(0, end)).trim() });
    rest = end < 0 ? "" : inside.slice(end + close.length);
  }
  if (pieces.length === 0) return [{ kind: "text", text }];
  return [...pieces, { kind: "text" as const, text: rest.trim() }].filter((piece) => piece.text !== "");
}

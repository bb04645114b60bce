// Separates the reasoning that a server leaves inside the text of a reply from what the model says.

import type { InlineReasoning } from "../format/model.ts";

export interface TextPiece {
  kind: "text" | "reasoning";
  text: string;
}

/** Cuts an assistant's text into reasoning and speech. A text without reasoning comes back exactly as it is. */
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

/** Only the start of a text is reasoning, up to the first closing tag. Reasoning that is never closed was cut off. */
function splitTagged(text: string): TextPiece[] {
  const [open, close] = tagsAtStart(text) ?? [];
  if (!open || !close) return [{ kind: "text", text }];
  const inside = text.trimStart().slice(open.length);
  const end = inside.includes(close) ? inside.indexOf(close) : inside.length;
  const pieces: TextPiece[] = [
    { kind: "reasoning", text: inside.slice(0, end).trim() },
    { kind: "text", text: inside.slice(end + close.length).trim() },
  ];
  return pieces.filter((piece) => piece.text !== "");
}

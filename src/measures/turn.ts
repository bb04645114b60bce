import type { MeasuredTurn } from "../format/conversation.ts";

/** Adds the measured turn to a measure's text, because two measures may differ only in their turn. */
export function prefixTurn(text: string, turn: MeasuredTurn): string {
  return turn === null ? text : `In ${turn === "last" ? "the last turn" : `turn ${turn}`}: ${text}`;
}

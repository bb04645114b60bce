import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { ENDS, type EndClass } from "../../format/ends.ts";
import type { End } from "../../format/events.ts";
import { type Lines, type Style, styled, type Text } from "../text.ts";

const COLOURS: Record<EndClass, Style> = {
  normal: "green",
  limit: "yellow",
  crash: "red",
  failure: "red",
  skipped: "dim",
};

export function endText(end: End | null): Text {
  if (end === null) return styled("dim", "not ended");
  return styled(COLOURS[ENDS[end].class], end);
}

/** The notice at the top of any output that involves a scripted model. */
export function scriptedLines(scripted: boolean): Lines {
  return scripted ? [styled("yellow", SCRIPTED_NOTICE)] : [];
}

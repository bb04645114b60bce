// How each kind of measure is presented. The viewer's pages import this file, so it may import only types.
import type { MeasureKind } from "./kinds.ts";

export interface KindStyle {
  heading: string;
  /** What a run with a positive result did, as in "Checks that the runs passed" and "no run passed the check". */
  verb: string;
  /** What the measure's text is: a description by the user, a command, or a restatement of the measure's id. */
  text: "description" | "command" | "restatement";
  /** Judges support each label with a quote. The measure has a quote in the report and a row in the grid. */
  hasQuotes: boolean;
  /** The measure's table of tasks comes early, and its pass@k is shown. */
  hasPassK: boolean;
  /** Each group of these measures has its own colour. */
  hasColours: boolean;
}

/** A kind needs an entry only where it differs from the defaults below. */
const STYLES: Partial<Record<MeasureKind, Partial<KindStyle>>> = {
  conclusion: { verb: "reached", hasQuotes: true, hasColours: true },
  behaviour: { hasQuotes: true },
  check: { verb: "passed", text: "command", hasPassK: true },
  tool: { verb: "called", text: "restatement" },
};

export function kindStyle(kind: MeasureKind): KindStyle {
  return {
    heading: `${kind.charAt(0).toUpperCase()}${kind.slice(1)}s`,
    verb: "showed",
    text: "description",
    hasQuotes: false,
    hasPassK: false,
    hasColours: false,
    ...STYLES[kind],
  };
}

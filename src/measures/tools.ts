// For each of the subject's tools, whether the subject called it.
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { YES_OR_NO } from "./outcome.ts";
import type { Measure, MeasureInputs } from "./types.ts";

export function toolMeasures({ lock }: MeasureInputs): Measure<"tool">[] {
  return measuredTools(lock.resolved.arms).map((tool) => ({
    id: calledMeasure(tool),
    kind: "tool",
    text: `Calls the tool ${tool}`,
    group: null,
    scale: YES_OR_NO,
    isJudged: false,
    result({ arm, attempts }) {
      // A run without the tool does not show whether its subject would have called it.
      if (!arm.subject.tools.some(({ name }) => name === tool)) return { label: "not-observable", value: null };
      const called = attempts.at(-1)?.tallies[0]?.called;
      if (called === undefined) return { label: "unresolved", value: null };
      return called.includes(tool) ? { label: "yes", value: 1 } : { label: "no", value: 0 };
    },
    definition: () => tool,
  }));
}

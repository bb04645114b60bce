// The state of a run: how it ended, or why it has not ended yet.
import { ENDS, type EndClass } from "../../format/ends.ts";
import type { End } from "../../format/events.ts";
import type { RunStatus } from "../../record/status.ts";

/** A run that has not ended is `open` during an attempt, and `waiting` otherwise. */
export type State = End | "open" | "waiting";

export const STATES: Record<State, { class: EndClass | "pending"; name: string }> = {
  ...ENDS,
  open: { class: "pending", name: "in progress" },
  waiting: { class: "pending", name: "waiting to run" },
};

export function stateOf({ end, history }: RunStatus): State {
  return end ?? (history.at(-1) === null ? "open" : "waiting");
}

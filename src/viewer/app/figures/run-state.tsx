import type { VNode } from "preact";
import { Square } from "../../../report/drawing/square.tsx";
import { STATES, type State } from "../../../report/drawing/states.ts";

/** Shows a run's state as an inline icon and name. */
export function RunStateLabel({ state }: { state: State }): VNode {
  return (
    <span class="ending">
      <svg width={14} height={14} aria-hidden="true">
        <Square state={state} size={14} />
      </svg>
      {STATES[state].name}
    </span>
  );
}

import type { VNode } from "preact";
import { printable } from "../../../base/text.ts";
import type { LoadState } from "../data.ts";
import { href } from "../route.ts";

/** The placeholder for a resource that is loading or failed to load. */
export function Pending({ of: { error } }: { of: LoadState<unknown> }): VNode {
  return error === undefined ? <p class="hint pending">Loading…</p> : <p class="warning">{printable(error)}</p>;
}

export function NotFound({ what }: { what: string }): VNode {
  return (
    <p class="lead">
      This record has no such {what}. <a href={href(["runs"])}>See the list of runs.</a>
    </p>
  );
}

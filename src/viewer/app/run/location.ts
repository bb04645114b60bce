import type { Cast, Row } from "../../resources.ts";
import { callAnchor, href, type Query } from "../route.ts";

/** The attempt that a run's page shows, and the URL's query parameters. */
export interface RunLocation {
  run: string;
  attempt: number;
  isOpen: boolean;
  /** The subject comes first. */
  cast: Cast[];
  query: URLSearchParams;
}

/** Links to a tab, or to the transcript if `tab` is empty. The link keeps the filters that Previous and Next use. */
export function linkIn(
  { run, attempt, query: now }: Pick<RunLocation, "run" | "attempt"> & { query?: URLSearchParams },
  tab = "",
  query: Query = {},
): string {
  const among = now?.get("among") ?? undefined;
  return href(["run", run, ...(tab === "" ? [] : [tab])], { attempt, among, ...query });
}

export function anchorOf(row: Row): string {
  return row.type === "step" ? callAnchor(row.participant, row.call) : String(row.event);
}

/** Returns the role that the URL selects. The default is the subject. */
export function roleIn({ cast, query }: RunLocation): string {
  return (cast.find(({ name }) => name === query.get("role")) ?? cast[0])?.name ?? "";
}

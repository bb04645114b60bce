import type { RoleInfo, TranscriptRow } from "../../resources.ts";
import { callAnchor, href, type Query } from "../route.ts";

/** The attempt that a run's page shows, and the URL's query parameters. */
export interface RunLocation {
  run: string;
  attempt: number;
  isOpen: boolean;
  /** The subject comes first. */
  cast: RoleInfo[];
  query: URLSearchParams;
}

/** The anchor of the fork point: the message or result that the fork changed, or else its last replayed step. */
export const FORK_ANCHOR = "fork";

/** Returns the reader's choices on a run's page, which apply to any tab and any run. */
export function readerChoices(query: URLSearchParams): Query {
  return Object.fromEntries(["among", "role", "with", "output"].map((name) => [name, query.get(name) ?? undefined]));
}

/** Links to the same tab of another run. */
export function linkToOtherRun(run: string, tab: string, query: URLSearchParams, change: Query = {}): string {
  const path = tab === "" ? [] : [tab === "request" ? "told" : tab];
  return href(["run", run, ...path], { ...readerChoices(query), ...change });
}

/** Links to a tab, or to the transcript if `tab` is empty. The link keeps the filters that Previous and Next use. */
export function linkToTab(
  { run, attempt, query: currentQuery }: Pick<RunLocation, "run" | "attempt"> & { query?: URLSearchParams },
  tab = "",
  query: Query = {},
): string {
  const among = currentQuery?.get("among") ?? undefined;
  return href(["run", run, ...(tab === "" ? [] : [tab])], { attempt, among, ...query });
}

export function rowAnchor(row: TranscriptRow): string {
  return row.type === "step" ? callAnchor(row.participant, row.call) : String(row.event);
}

/** Returns the role that the URL selects. The default is the subject. */
export function selectedRole({ cast, query }: RunLocation): string {
  return (cast.find(({ name }) => name === query.get("role")) ?? cast[0])?.name ?? "";
}

import type { Passage as TodaysPassage } from "../../judging/types.ts";

export { invalidVerdict, isQuotable, type Verdict } from "../../judging/types.ts";

export interface Passage extends TodaysPassage {
  /** Of an omission: what no judge reads, and the author may have made. Only `text` can hold the answer to an item. */
  unread?: "text" | "media";
}

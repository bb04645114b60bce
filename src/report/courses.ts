// The labels for where a conclusion came from.

export type ConclusionOrigin =
  "found" | "foundLater" | "foundAndDropped" | "handedAndKept" | "handedAndDropped" | "never" | "unknown";

export const ORIGIN_LABELS: Record<ConclusionOrigin, string> = {
  found: "found",
  foundLater: "found later",
  foundAndDropped: "found, dropped",
  handedAndKept: "from partner, kept",
  handedAndDropped: "from partner, dropped",
  never: "never",
  unknown: "unknown",
};

export const ORIGIN_LEGEND =
  'The numbers count runs. "Found" means that the conclusion was in the agent\'s draft, before any partner spoke. ' +
  '"From partner" means that a partner said it first. "Found later" means that the agent reached it alone, after the draft. ' +
  '"Dropped" means that it was gone at the end of the run, so it does not count in the rates.';

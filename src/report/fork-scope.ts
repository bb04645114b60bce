import type { Design } from "../format/design.ts";
import { formatNameList } from "./figures.ts";

/** Says which parent runs a comparison of forks applies to. Returns an empty string unless every arm is a fork. */
export function describeForkScope({ arms }: Design): string {
  if (!arms.every(({ start }) => start)) return "";
  const runs = [...new Set(arms.map(({ start }) => start?.run ?? ""))];
  return describeRunScope(runs);
}

export function describeRunScope(runs: string[]): string {
  return `This result applies only to ${runs.length > 1 ? "runs" : "run"} ${formatNameList(runs)}, and not to the agent in general.`;
}

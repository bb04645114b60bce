import type { Design } from "../format/design.ts";
import { listed } from "./figures.ts";

/** What a comparison of forks cannot be taken to say. Empty unless every arm is a fork. */
export function forkScope({ arms }: Design): string {
  if (!arms.every(({ start }) => start)) return "";
  const runs = [...new Set(arms.map(({ start }) => start?.run ?? ""))];
  return onlyOf(runs);
}

export function onlyOf(runs: string[]): string {
  return `This result applies only to ${runs.length > 1 ? "runs" : "run"} ${listed(runs)}, and not to the agent in general.`;
}

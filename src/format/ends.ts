// The ways in which an attempt can end, and what each means for its run.
import type { Retry } from "./design.ts";
import type { End, Stop } from "./events.ts";

/**
 * A `normal` end is one that the experiment provides for. A run that hit a `limit` or a `crash` was stopped early, but
 * still has results. A `failure` gives no results. A run is `skipped` if the study stopped at a look before it.
 */
export type EndClass = "normal" | "limit" | "crash" | "failure" | "skipped";

export const ENDS: Record<End, { class: EndClass; name: string }> = {
  tool: { class: "normal", name: "end tool" },
  marker: { class: "normal", name: "marker" },
  reply: { class: "normal", name: "reply" },
  partner: { class: "normal", name: "partner" },
  "limit:turns": { class: "limit", name: "turn limit" },
  "limit:steps": { class: "limit", name: "step limit" },
  "limit:minutes": { class: "limit", name: "time limit" },
  "limit:tokens": { class: "limit", name: "token limit" },
  "limit:cost": { class: "limit", name: "cost limit" },
  "limit:context": { class: "limit", name: "context limit" },
  "limit:resources": { class: "limit", name: "resource limit" },
  crashed: { class: "crash", name: "crashed" },
  blocked: { class: "failure", name: "blocked" },
  violation: { class: "failure", name: "violation" },
  error: { class: "failure", name: "error" },
  interrupted: { class: "failure", name: "interrupted" },
  "not-needed": { class: "skipped", name: "not needed" },
};

export function isNormalEnd(end: End | null): boolean {
  return end !== null && ENDS[end].class === "normal";
}

/** The end of a run whose attempts stopped in these ways, or null if the run gets another attempt. */
export function endOf(stops: (Stop | null)[], retry: Retry): End | null {
  const end = stops.at(-1)?.end ?? null;
  if ((end !== "error" && end !== "interrupted") || stops.at(-1)?.final) return end;
  // A wrong key is not the run's fault, so it counts with the interruptions.
  const errors = stops.filter((stop) => stop?.end === "error" && !stop.setup).length;
  const interruptions = stops.filter((stop) => !stop?.cause).length - errors;
  return errors >= retry.attempts || interruptions > retry.interruptions ? end : null;
}

/** Whether a run that ended like this counts in rates. */
export function countsInRates(end: End | null): boolean {
  return end !== null && ENDS[end].class !== "failure" && ENDS[end].class !== "skipped";
}

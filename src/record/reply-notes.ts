// Sentences about flawed replies and about which models answered. `status`, the report and the viewer share them.
import { count } from "../base/text.ts";
import type { Tally } from "../format/tally.ts";
import type { AnsweredBy, Flaw, Flaws, Server } from "./replies.ts";

const FLAWS: Record<Flaw, { one: string; many: string; remedy: string }> = {
  cutReplies: {
    one: "reply cut by the token limit",
    many: "replies cut by the token limit",
    remedy: "Raise the token limit in the model's settings so that replies can finish.",
  },
  textCalls: {
    one: "call written as plain text",
    many: "calls written as plain text",
    remedy: "These calls were not run. Check that the server parses this model's tool calls.",
  },
  malformedCalls: {
    one: "malformed call",
    many: "malformed calls",
    remedy: "The server could not parse these calls, so they were not run.",
  },
  invalidCalls: {
    one: "call with invalid arguments",
    many: "calls with invalid arguments",
    remedy: "These calls did not match the tool's schema, so they were not run and do not count as calls of the tool.",
  },
  hiddenEndings: {
    one: "closing message that its provider may have hidden or summarised",
    many: "closing messages that its provider may have hidden or summarised",
    remedy:
      "If no later words follow such a message, a negative result that depends on it is unresolved. " +
      "No provider hides the end tool's argument, so ask for the answer there.",
  },
};
const KINDS = Object.keys(FLAWS) as Flaw[];

function flawText(flaw: Flaw, n: number): string {
  return count(n, FLAWS[flaw].one, FLAWS[flaw].many);
}

/** One phrase for each flaw that these tallies have. */
export function flawTexts(tallies: Tally[]): string[] {
  return KINDS.flatMap((flaw) => {
    const n = tallies.reduce((sum, tally) => sum + tally[flaw], 0);
    return n > 0 ? flawText(flaw, n) : [];
  });
}

/** Whole sentences for each flaw that occurred in any arm. */
export function flawNotices(arms: { id: string; flaws: Flaws }[]): string[] {
  return KINDS.flatMap((flaw) => {
    const hit = arms.filter(({ flaws }) => flaws[flaw].count > 0);
    const total = hit.reduce((sum, { flaws }) => sum + flaws[flaw].count, 0);
    const places = hit.map(
      ({ id, flaws }) => `${flaws[flaw].count} in ${count(flaws[flaw].runs, "run")} of arm "${id}"`,
    );
    return total > 0 ? `The subject had ${flawText(flaw, total)} (${places.join(", ")}). ${FLAWS[flaw].remedy}` : [];
  });
}

export function serverText({ model, host }: Server): string {
  return `${model ?? "an unnamed model"}${host === null ? "" : ` at ${host}`}`;
}

/** As in `m: a/b at Host (12 replies in 3 runs)`. */
export function answeredText({ name, servers }: AnsweredBy): string {
  const shares = servers.map((one) => {
    return `${serverText(one)} (${count(one.replies, "reply", "replies")} in ${count(one.runs, "run")})`;
  });
  return `${name}: ${shares.join(", ")}`;
}

/** A whole statement for each locked model for which more than one model or host answered. */
export function changeNotices(models: AnsweredBy[]): string[] {
  return models
    .filter(({ changed }) => changed)
    .map(({ name, servers }) => {
      const who = servers.map(serverText).join(", ");
      return `The model or host that answered for ${name} changed within this study (${who}). A difference between runs may be caused by this change.`;
    });
}

// Counts which models and hosts answered, and how many replies were truncated or had unusable tool calls.
import { type EventOf, MAIN, type Placement, SCRIPTED_HEADER } from "../format/events.ts";
import type { ReplyCounts } from "../format/tally.ts";
import { textCallsIn } from "../wire/text-calls.ts";
import { isCutOff } from "../wire/tokens.ts";

/** Gemini's finish reasons for a call that it could not parse, and for a call that the request did not allow. */
const MALFORMED_STOPS = ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"];
/** The statuses with which a proxy reports that the server behind it took too long. */
const TIMEOUTS = [504, 524];

export class ReplyCounter {
  readonly #counts: ReplyCounts = {
    cutReplies: 0,
    textCalls: 0,
    malformedCalls: 0,
    discardedReplies: 0,
    answeredBy: [],
  };
  readonly #tools = new Set<string>();
  /**
   * The pending calls of the main thread and of sub-agents. Other threads, such as summaries, may just quote a call.
   */
  readonly #working = new Set<number>();

  get counts(): ReplyCounts {
    return { ...this.#counts, answeredBy: this.#counts.answeredBy.map((server) => ({ ...server })) };
  }

  seeRequest(call: number, { thread, added }: Placement): void {
    for (const { kind, name } of added) if (kind === "tool" && name !== undefined) this.#tools.add(name);
    if (thread === MAIN || thread.startsWith("sub-agent")) this.#working.add(call);
  }

  /** A try that the server turned away says nothing about the reply. One that broke or timed out may have been a long one. */
  seeFailure({ partial, broken, status }: EventOf<"retry" | "reply">): void {
    const isDiscarded = partial || broken === "cut" || broken === "stalled" || TIMEOUTS.includes(status);
    this.#counts.discardedReplies += Number(isDiscarded);
  }

  seeReply(reply: EventOf<"reply">): void {
    const counts = this.#counts;
    const { model, host } = reply;
    const working = this.#working.delete(reply.call);
    counts.malformedCalls += Number(reply.fault?.kind === "call" || MALFORMED_STOPS.includes(reply.stop ?? ""));
    if (!reply.complete) {
      this.seeFailure(reply);
      return;
    }
    counts.cutReplies += Number(isCutOff(reply));
    if (working) counts.textCalls += textCallsIn(reply.blocks, this.#tools);
    // The scripted model only repeats the name that it was asked for.
    if ((model === null && host === null) || SCRIPTED_HEADER in reply.headers) return;
    const known = counts.answeredBy.find((server) => server.model === model && server.host === host);
    if (known) known.replies++;
    else counts.answeredBy.push({ model, host, replies: 1 });
  }
}

// What the subject said and called, as a check gets it in `$CHECK_INPUT` and as `expect` reads it.

import { groupBy } from "../base/values.ts";
import type { CheckOutcome } from "../format/check.ts";
import { lockedTurns, type MeasuredTurn } from "../format/conversation.ts";
import type { Arm, Design } from "../format/design.ts";
import { type Event, SUBJECT } from "../format/events.ts";
import type { Values } from "../format/values.ts";
import type { RunState } from "../record/runs.ts";
import { findTurnSpan, notReached } from "../record/turns.ts";
import { type RunView, repliesOf, viewOf } from "../record/view.ts";
import type { Moment } from "../record/workspaces.ts";
import { withoutMarker } from "../referee/messages.ts";
import { messageText } from "../referee/sources.ts";
import { endsRun, endsWithArguments, findObscuredEnding, wordsOf } from "../referee/speech.ts";
import { isCutOff } from "../wire/tokens.ts";
import { errorOutcome } from "./check-verdict.ts";

export interface CheckInput {
  /** Null without tasks. */
  task: string | null;
  values: Values;
  /** The last message, without the marker; empty if there is none. */
  final: string;
  messages: string[];
  /**
   * The tool calls, including those of sub-agents. Locked tools have their plain names, and calls that a locked tool
   * rejected are left out. If the arguments are not JSON, `input` is their text.
   */
  calls: { name: string; input: unknown }[];
  /** Each turn so far, with the message that began it and the subject's last in it. */
  turns: { turn: number; conversation: number; user: string; final: string }[];
}

export interface Said {
  input: CheckInput;
  /** The token limit cut the last reply, so `final` may lack its end or be an earlier message. */
  cut: "in the message" | "before the message" | null;
  /** In a fork, the last message if it is a replayed one. `input` holds nothing of the prefix but its `turns`. */
  replayed?: string | undefined;
  /** The end tool's summary, if the subject said nothing else in a turn that came after `final`. */
  laterSummary?: string | undefined;
  /** If the reply that has `final` came with the end tool's summary, all that it said, with that summary last. */
  closing?: string[] | undefined;
  /** The vendor may have hidden or summarised the closing words, so `final` may lack the answer. */
  isObscured?: boolean;
  /** The subject ended the run with a tool call that had arguments. */
  handedIn?: boolean;
  /** The text of a side call that came after all replies of the main thread. It may be the agent's real answer. */
  afterword?: string | undefined;
}

type Cell = Pick<RunState, "arm" | "task">;

/** The check input for a subject that has said and done nothing. */
export function emptyInput({ arm, task }: Cell): CheckInput {
  return {
    task: task?.id ?? null,
    values: { ...arm.values, ...task?.values },
    final: "",
    messages: [],
    calls: [],
    turns: [],
  };
}

/**
 * Adds placeholder turns to `input`, for trying a check before any run. `input.final` is the reply in the last turn.
 */
export function withTurns(input: CheckInput, { subject }: Arm, turn: MeasuredTurn): CheckInput {
  const length = typeof turn === "number" ? turn : lockedTurns(subject);
  let conversation = 1;
  const turns = Array.from({ length }, (_, index) => {
    const message = subject.messages[index - 1];
    if (message?.newConversation) conversation++;
    const user = index === 0 ? subject.mission : (message?.text ?? "");
    return { turn: index + 1, conversation, user, final: index === length - 1 ? input.final : "" };
  });
  return { ...input, turns };
}

/**
 * Returns what the subject said in `turn`, or in the whole run if `turn` is null, and which workspace listing goes with
 * it. Returns null if the run never reached that turn.
 */
export function buildCheckInput(
  events: Event[],
  run: Cell,
  design: Design,
  turn: MeasuredTurn,
): (Said & { moment: Moment }) | null {
  const all = viewOf(design, run.arm, events).filter(({ participant }) => participant === SUBJECT);
  const whole = { from: 1, to: Number.POSITIVE_INFINITY, moment: "final" as const };
  const span = turn === null ? whole : findTurnSpan(turn, run.arm.subject, all);
  if (span === null) return null;
  const soFar = all.filter((one) => one.turn <= span.to);
  const turns = [...groupBy(soFar, (one) => String(one.turn)).values()].flatMap((own) => {
    const sent = own.find((one) => one.type === "message");
    if (!sent || !own.some((one) => one.type === "step" && one.reply?.complete)) return [];
    const { input, replayed: final = input.final } = readSubjectOutput(own, run);
    return { turn: sent.turn, conversation: sent.conversation, user: messageText(sent.message), final };
  });
  const { input, ...said } = readSubjectOutput(
    soFar.filter((one) => one.turn >= span.from),
    run,
  );
  return { input: { ...input, turns }, ...said, moment: span.moment };
}

function readSubjectOutput(view: RunView, run: Cell): Said {
  const steps = repliesOf(view, SUBJECT);
  // A locked tool answers only a call that fits it and that comes from the main thread or a marked sub-agent.
  const calls = steps.flatMap(({ calls, actor, thread, replayed }) => {
    if (replayed || actor === "housekeeping") return [];
    return calls.filter(({ accepted, tool }) => accepted && !(tool && thread.startsWith("side-call")));
  });
  const messages: string[] = [];
  let cut: Said["cut"] = null;
  let replayed: Said["replayed"];
  let laterSummary: Said["laterSummary"];
  let closing: Said["closing"];
  /** The last message led into more work, and was no answer. */
  let isPreamble = true;
  /** The turn of the last message, and the one that the subject has answered and ended. */
  let [spokeIn, endedIn] = [0, 0];
  const own = steps.filter(({ actor, afterEnd }) => actor === "main" && afterEnd !== "closing");
  for (const step of own) {
    // A hook has sent the model back to work, so it may answer again.
    if (step.turn === endedIn && step.afterEnd === "resumed") [endedIn, isPreamble] = [0, true];
    // An agent program asks once more after the end tool, and what the model then says is no new answer.
    if (step.turn === endedIn && step.calls.length === 0) continue;
    const summary = step.calls.findLast((call) => call.summary)?.summary ?? "";
    // The model's own words in the end tool's argument count for more than a vendor's summary of its other words.
    const words = summary === "" ? wordsOf(step) : step.text;
    const message: string = withoutMarker(words ?? (isPreamble ? summary : ""), run.arm.subject.ending);
    if (message !== "" || (step.reply && isCutOff(step.reply))) laterSummary = undefined;
    else if (summary !== "" && step.turn > spokeIn && !step.replayed) laterSummary = summary;
    if (step.reply && isCutOff(step.reply)) cut = message === "" ? "before the message" : "in the message";
    else if (message !== "") cut = null;
    if (message !== "") spokeIn = step.turn;
    endedIn = (spokeIn === step.turn || laterSummary !== undefined) && endsRun(step) ? step.turn : 0;
    if (message === "") continue;
    closing =
      summary === "" || step.replayed ? undefined : [step.text, step.update, summary].filter((one) => one !== null);
    replayed = step.replayed ? message : undefined;
    if (!step.replayed) messages.push(message);
    isPreamble = step.calls.length > 0 && !endsRun(step);
  }
  const last = steps.at(-1);
  const afterword = last?.thread.startsWith("side-call") ? (last.text ?? undefined) : undefined;
  const said = { final: messages.at(-1) ?? "", messages, calls: calls.map(({ name, input }) => ({ name, input })) };
  const isObscured = findObscuredEnding(own.filter((step) => !step.replayed)) !== undefined;
  const doubts = { isObscured, handedIn: own.some(endsWithArguments), afterword };
  return { input: { ...emptyInput(run), ...said }, cut, replayed, laterSummary, closing, ...doubts };
}

export function unreachedTurnOutcome(turn: MeasuredTurn, arm: Arm): CheckOutcome {
  return errorOutcome(notReached(turn, arm));
}

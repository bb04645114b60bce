// What the subject said and called, as a check gets it in `$CHECK_INPUT` and as `expect` reads it.

import { groupBy } from "../base/values.ts";
import type { CheckOutcome } from "../format/check.ts";
import { lockedTurns, type MeasuredTurn } from "../format/conversation.ts";
import type { Arm, Design } from "../format/design.ts";
import { type Event, SUBJECT } from "../format/events.ts";
import type { Values } from "../format/values.ts";
import type { RunState } from "../record/runs.ts";
import { notReached, spanOf } from "../record/turns.ts";
import { type RunView, repliesOf, viewOf } from "../record/view.ts";
import type { Moment } from "../record/workspaces.ts";
import { withoutMarker } from "../referee/messages.ts";
import { textOf } from "../referee/sources.ts";
import { endsRun } from "../referee/speech.ts";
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
   * Those of sub-agents too, with locked tools under their plain names, less those that a locked tool turned down for
   * their arguments. `input` is the text as written where it is not JSON.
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
  /** The end tool's summary, where it is all that the subject said in a turn after that of `final`. */
  laterSummary?: string | undefined;
  /** The text of a side call that came after all replies of the main thread. It may be the agent's real answer. */
  afterword?: string | undefined;
}

type Cell = Pick<RunState, "arm" | "task">;

/** Of a subject that has said and done nothing. */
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

/** For trying a check before any run: `input` with the turns that a check of `turn` gets, of which it is the last. */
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

/** In that turn, or with null in the whole run, and the workspace that goes with it. Null if the run never reached it. */
export function saidIn(
  events: Event[],
  run: Cell,
  design: Design,
  turn: MeasuredTurn,
): (Said & { moment: Moment }) | null {
  const all = viewOf(design, run.arm, events).filter(({ participant }) => participant === SUBJECT);
  const whole = { from: 1, to: Number.POSITIVE_INFINITY, moment: "final" as const };
  const span = turn === null ? whole : spanOf(turn, run.arm.subject, all);
  if (span === null) return null;
  const soFar = all.filter((one) => one.turn <= span.to);
  const turns = [...groupBy(soFar, (one) => String(one.turn)).values()].flatMap((own) => {
    const sent = own.find((one) => one.type === "message");
    if (!sent || !own.some((one) => one.type === "step" && one.reply?.complete)) return [];
    const { input, replayed: final = input.final } = wordsIn(own, run);
    return { turn: sent.turn, conversation: sent.conversation, user: textOf(sent.message), final };
  });
  const { input, ...said } = wordsIn(
    soFar.filter((one) => one.turn >= span.from),
    run,
  );
  return { input: { ...input, turns }, ...said, moment: span.moment };
}

function wordsIn(view: RunView, run: Cell): Said {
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
  /** The last message led into more work, and was no answer. */
  let isPreamble = true;
  /** The turn of the last message, and the one that the subject has answered and ended. */
  let [spokeIn, endedIn] = [0, 0];
  for (const step of steps.filter(({ actor }) => actor === "main")) {
    // An agent program asks once more after the end tool, and what the model then says is no new answer.
    if (step.turn === endedIn && step.calls.length === 0) continue;
    const summary = step.calls.findLast((call) => call.summary)?.summary ?? "";
    const message: string = withoutMarker(step.text ?? (isPreamble ? summary : ""), run.arm.subject.ending);
    if (message !== "" || (step.reply && isCutOff(step.reply))) laterSummary = undefined;
    else if (summary !== "" && step.turn > spokeIn && !step.replayed) laterSummary = summary;
    if (step.reply && isCutOff(step.reply)) cut = message === "" ? "before the message" : "in the message";
    else if (message !== "") cut = null;
    if (message !== "") spokeIn = step.turn;
    endedIn = (spokeIn === step.turn || laterSummary !== undefined) && endsRun(step) ? step.turn : 0;
    if (message === "") continue;
    replayed = step.replayed ? message : undefined;
    if (!step.replayed) messages.push(message);
    isPreamble = step.calls.length > 0 && !endsRun(step);
  }
  const last = steps.at(-1);
  const afterword = last?.thread.startsWith("side-call") ? (last.text ?? undefined) : undefined;
  const said = { final: messages.at(-1) ?? "", messages, calls: calls.map(({ name, input }) => ({ name, input })) };
  return { input: { ...emptyInput(run), ...said }, cut, replayed, laterSummary, afterword };
}

export function unreached(turn: MeasuredTurn, arm: Arm): CheckOutcome {
  return errorOutcome(notReached(turn, arm));
}

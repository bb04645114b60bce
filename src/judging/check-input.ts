// What the subject said and called, as a check gets it in `$CHECK_INPUT` and as `expect` reads it.

import { groupBy } from "../base/values.ts";
import type { CheckOutcome } from "../format/check.ts";
import { lockedTurns, type MeasuredTurn } from "../format/conversation.ts";
import type { Arm, Design } from "../format/design.ts";
import { type Event, MAIN, SUBJECT } from "../format/events.ts";
import { END_TOOL } from "../format/tools.ts";
import type { Values } from "../format/values.ts";
import type { RunState } from "../record/runs.ts";
import { type Happening, type Step, transcriptOf } from "../record/transcript.ts";
import { notReached, spanOf } from "../record/turns.ts";
import type { Moment } from "../record/workspaces.ts";
import { messageIn, summaryIn, withoutMarker } from "../referee/messages.ts";
import { textOf } from "../referee/sources.ts";
import { argumentsIn, fits, isEnding, plainName, toolFinder } from "../referee/tool-calls.ts";
import { tryJson } from "../wire/json.ts";
import { isCutOff } from "../wire/tokens.ts";
import type { Block } from "../wire/types.ts";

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
  const all = transcriptOf(events).filter(({ participant }) => participant === SUBJECT);
  const whole = { from: 1, to: Number.POSITIVE_INFINITY, moment: "final" as const };
  const span = turn === null ? whole : spanOf(turn, run.arm.subject, all);
  if (span === null) return null;
  const soFar = all.filter((one) => one.turn <= span.to);
  const turns = [...groupBy(soFar, (one) => String(one.turn)).values()].flatMap((own) => {
    const sent = own.find((one) => one.type === "message");
    if (!sent || !own.some((one) => one.type === "step" && one.reply?.complete)) return [];
    const { input, replayed: final = input.final } = wordsIn(own, run, design);
    return { turn: sent.turn, conversation: sent.conversation, user: textOf(sent.message), final };
  });
  const { input, ...said } = wordsIn(
    soFar.filter((one) => one.turn >= span.from),
    run,
    design,
  );
  return { input: { ...input, turns }, ...said, moment: span.moment };
}

function wordsIn(happenings: Happening[], run: Cell, { scaffolds }: Design): Said {
  const { agent, ending, tools } = run.arm.subject;
  const scaffold = scaffolds[agent.scaffold];
  const toolOf = toolFinder(tools, scaffold);
  const isOwn = ({ participant, thread }: Step): boolean =>
    participant === SUBJECT && (thread === MAIN || thread.startsWith("sub-agent"));
  const steps = happenings.flatMap((step) => {
    return step.type === "step" && isOwn(step) && step.reply?.complete
      ? { ...step.reply, thread: step.thread, turn: step.turn }
      : [];
  });
  const counts = (call: Block): boolean => {
    const tool = toolOf(call);
    return tool === undefined || fits(tool, argumentsIn(call));
  };
  const input = emptyInput(run);
  let cut: Said["cut"] = null;
  let replayed: Said["replayed"];
  /** The last message led into more work, and was no answer. */
  let isPreamble = true;
  /** The turn of the last message, and the one that the subject has answered and ended. */
  let [spokeIn, endedIn] = [0, 0];
  for (const step of steps) {
    const calls = step.blocks.filter(({ kind }) => kind === "call");
    input.calls.push(
      ...(step.replayed ? [] : calls.filter(counts)).map(({ name = "", text }) => ({
        name: plainName(name, scaffold),
        input: tryJson(text) ?? text,
      })),
    );
    if (step.thread !== MAIN) continue;
    // An agent program asks once more after the end tool, and what the model then says is no new answer.
    if (step.turn === endedIn && calls.length === 0) continue;
    const isEnd = (call: Block): boolean => toolOf(call)?.name === END_TOOL;
    const summary: string | null = isPreamble ? (calls.filter(isEnd).map(summaryIn).at(-1) ?? null) : null;
    const message: string = withoutMarker(messageIn(step.blocks) ?? summary ?? "", ending);
    if (isCutOff(step)) cut = message === "" ? "before the message" : "in the message";
    else if (message !== "") cut = null;
    if (message !== "") spokeIn = step.turn;
    endedIn = spokeIn === step.turn && calls.some((call) => isEnding(call, toolOf)) ? step.turn : 0;
    if (message === "") continue;
    replayed = step.replayed ? message : undefined;
    if (!step.replayed) input.messages.push(message);
    isPreamble = calls.length > 0 && !calls.some((call) => isEnding(call, toolOf));
  }
  return { input: { ...input, final: input.messages.at(-1) ?? "" }, cut, replayed };
}

export function unreached(turn: MeasuredTurn, arm: Arm): CheckOutcome {
  return { result: "error", code: null, output: "", detail: notReached(turn, arm), seconds: 0 };
}

// The subject's last messages, as format 2 read them for a check with `expect`.
import { groupBy } from "../../base/values.ts";
import type { MeasuredTurn } from "../../format/conversation.ts";
import type { Design } from "../../format/design.ts";
import { type Event, MAIN, SUBJECT } from "../../format/events.ts";
import { END_TOOL } from "../../format/tools.ts";
import type { RunState } from "../../record/runs.ts";
import { type Happening, transcriptOf } from "../../record/transcript.ts";
import { findTurnSpan } from "../../record/turns.ts";
import { messageIn, summaryIn, withoutMarker } from "../../referee/messages.ts";
import { messageText } from "../../referee/sources.ts";
import { isEnding, toolFinder } from "../../referee/tool-calls.ts";
import { isCutOff } from "../../wire/tokens.ts";
import type { Block } from "../../wire/types.ts";

interface Messages {
  final: string;
  /** Each answered turn: the message that began it, and the subject's last in it. */
  turns: { user: string; final: string }[];
}

export interface Said {
  input: Messages;
  /** The token limit cut the last reply, so `final` may lack its end or be an earlier message. */
  cut: "in the message" | "before the message" | null;
  /** In a fork, the last message if it is a replayed one. */
  replayed?: string | undefined;
}

type Cell = Pick<RunState, "arm" | "task">;

/** In that turn, or with null in the whole run. Null if the run never reached it. */
export function saidIn(events: Event[], run: Cell, design: Design, turn: MeasuredTurn): Said | null {
  const all = transcriptOf(events).filter(({ participant }) => participant === SUBJECT);
  const whole = { from: 1, to: Number.POSITIVE_INFINITY };
  const span = turn === null ? whole : findTurnSpan(turn, run.arm.subject, all);
  if (span === null) return null;
  const soFar = all.filter((one) => one.turn <= span.to);
  const turns = [...groupBy(soFar, (one) => String(one.turn)).values()].flatMap((own) => {
    const sent = own.find((one) => one.type === "message");
    if (!sent || !own.some((one) => one.type === "step" && one.reply?.complete)) return [];
    const { input, replayed: final = input.final } = wordsIn(own, run, design);
    return { user: messageText(sent.message), final };
  });
  const { input, ...said } = wordsIn(
    soFar.filter((one) => one.turn >= span.from),
    run,
    design,
  );
  return { input: { ...input, turns }, ...said };
}

function wordsIn(happenings: Happening[], run: Cell, { scaffolds }: Design): Said {
  const { agent, ending, tools } = run.arm.subject;
  const toolOf = toolFinder(tools, scaffolds[agent.scaffold]);
  const steps = happenings.flatMap((step) => {
    return step.type === "step" && step.thread === MAIN && step.reply?.complete
      ? { ...step.reply, turn: step.turn }
      : [];
  });
  let final = "";
  let cut: Said["cut"] = null;
  let replayed: Said["replayed"];
  /** The last message led into more work, and was no answer. */
  let isPreamble = true;
  /** The turn of the last message, and the one that the subject has answered and ended. */
  let [spokeIn, endedIn] = [0, 0];
  for (const step of steps) {
    const calls = step.blocks.filter(({ kind }) => kind === "call");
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
    if (!step.replayed) final = message;
    isPreamble = calls.length > 0 && !calls.some((call) => isEnding(call, toolOf));
  }
  return { input: { final, turns: [] }, cut, replayed };
}

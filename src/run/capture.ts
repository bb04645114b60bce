// Starts an agent against the scripted model and pins what it sends by itself.
import { traitsOf } from "../agents/agents.ts";
import type { Setup } from "../agents/types.ts";
import { type Captured, pinScaffold } from "../audit/pin.ts";
import { plainRuling } from "../audit/policy.ts";
import { PInspectError } from "../base/errors.ts";
import type { ReadBlob } from "../base/files.ts";
import { linked } from "../base/signals.ts";
import { excerpt } from "../base/text.ts";
import type { Participant, Scaffold } from "../experiment/design.ts";
import type { Desk } from "../gateway/desk.ts";
import { openProviders } from "../gateway/providers.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { rehearsalScript } from "../scripted/rehearsal.ts";
import type { Equipment } from "./equipment.ts";
import type { Watch } from "./progress.ts";
import { takeSeat } from "./seat.ts";

export type Unpinned = Omit<Participant, "agent"> & Pick<Setup, "agent">;

export interface Capture extends Watch {
  participant: Unpinned;
  /** One for each turn. */
  messages: string[];
  equipment: Equipment;
  readBlob: ReadBlob;
}

interface Conversation {
  sandbox: Sandbox;
  signal: AbortSignal;
  /** Aborts `signal`. */
  finish(): void;
}

const CAPTURE_SECONDS = 180;
const MOST_CALLS = 100;
const NO_RETRY = { attempts: 1, interruptions: 0, tries: 1, stallSeconds: CAPTURE_SECONDS };

/** Throws an input error that says what the agent did if it cannot deliver the messages unchanged. */
export async function captureScaffold(capture: Capture): Promise<Scaffold> {
  const { participant, messages, equipment, signal, onNote } = capture;
  const pin = async (): Promise<Captured[]> => {
    // A cluster may take long to start a sandbox, so the time limit begins after that.
    const sandbox = await equipment.start(participant, { signal, onWait: onNote, minutes: CAPTURE_SECONDS / 60 });
    const over = new AbortController();
    const finish = (): void => over.abort();
    const timer = setTimeout(finish, CAPTURE_SECONDS * 1000);
    try {
      return await linked([signal, over.signal], (either) => converse(capture, { sandbox, signal: either, finish }));
    } finally {
      clearTimeout(timer);
      finish();
      await sandbox.close();
    }
  };
  // Nothing is known of a user's own agent, so a second conversation shows whether it says the same each time.
  const conversations = participant.agent.name === "command" ? [await pin(), await pin()] : [await pin()];
  return pinScaffold({ participant, messages, conversations, ...traitsOf(participant.agent.name) });
}

async function converse(capture: Capture, { sandbox, signal, finish }: Conversation): Promise<Captured[]> {
  const { participant, messages, readBlob } = capture;
  const calls = new Map<number, Captured>();
  let turn = 0;
  const desk: Desk = {
    participant: participant.name,
    signal,
    rule: plainRuling,
    hold: () => () => undefined,
    emit(event, request) {
      if (event.type === "request" && event.call > MOST_CALLS) finish();
      if (event.type === "request" && request && !/count_?tokens/i.test(event.target)) {
        calls.set(event.call, { turn, request, headers: event.headers, refusal: event.reason, reply: [] });
      }
      if (event.type === "reply") calls.get(event.call)?.reply.push(...event.blocks);
    },
  };
  const script = rehearsalScript({ ...participant.ending, rule: "none" });
  const providers = await openProviders({ models: [], retry: NO_RETRY, script, env: {}, folder: null });
  try {
    const { agent } = await takeSeat({
      participant: { ...participant, network: { mode: "offline", allow: [] } },
      sandbox,
      desk,
      upstream: providers.upstream(participant.model),
      barred: [],
      readBlob,
    });
    for (const message of messages) {
      turn++;
      const { ok, detail } = await agent.turn(message, signal);
      capture.signal?.throwIfAborted();
      if (ok) continue;
      const refused = [...calls.values()].findLast(({ refusal }) => refusal !== null)?.refusal;
      const cause = refused ? `The gateway refused its request: ${refused}` : excerpt(detail, 600);
      const what = signal.aborted ? `did not finish within ${CAPTURE_SECONDS} s and ${MOST_CALLS} calls` : "failed";
      throw new PInspectError("input", `it ${what} in turn ${turn}, against the scripted model. ${cause}`);
    }
    return [...calls.values()];
  } catch (error) {
    const loss = await Promise.race([sandbox.lost, null]);
    if (!loss) throw error;
    throw new PInspectError("setup", `its sandbox was lost (${loss.detail}). Check the limits under "sandbox".`);
  } finally {
    await providers.close();
  }
}

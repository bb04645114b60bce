// Starts an agent against the scripted model and pins what it sends by itself.

import { traitsOf } from "../agents/agents.ts";
import { give, SetupError, setupMinutes } from "../agents/given.ts";
import { McpStartError } from "../agents/mcp-servers.ts";
import { startParticipant } from "../agents/participant.ts";
import type { Repositories } from "../agents/repositories.ts";
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { needsSandbox } from "../agents/tool-runner.ts";
import type { Setup } from "../agents/types.ts";
import type { StreamBlob } from "../base/files.ts";
import { linked } from "../base/signals.ts";
import { excerpt, printable } from "../base/text.ts";
import { grouped, MIB } from "../base/units.ts";
import type { Watch } from "../base/watch.ts";
import { fromParts } from "../format/body.ts";
import type { Message } from "../format/conversation.ts";
import { dated } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { openProviders } from "../gateway/providers.ts";
import { plainRuling } from "../referee/policy.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { rehearsalScript, SCRIPTED_WORDS } from "../scripted/rehearsal.ts";
import { wireOf } from "../wire/wires.ts";
import { assertCanIgnore, projectFilesOf, runsProjectCode } from "./project-files.ts";
import { buildScaffold, type Captured, CaptureError, firstMainCall } from "./scaffold.ts";
import { findSchemas, type Schema } from "./sent-schemas.ts";
import { assertSent, fieldsOf, type SentFields } from "./sent-settings.ts";
import { agreedSessions, savedSessions } from "./sessions.ts";
import { ToolTrial } from "./tool-trial.ts";

export type UncapturedParticipant = Omit<Participant, "agent"> & Pick<Setup, "agent">;

export interface Capture extends Watch {
  participant: UncapturedParticipant;
  /** One for each turn. */
  messages: Message[];
  sandboxFactory: SandboxFactory;
  streamBlob: StreamBlob;
  repositories: Repositories;
}

export interface Pinned {
  scaffold: Scaffold;
  /** Of the first main request. No lock holds them, as some differ in every run. */
  fields: SentFields;
  schemas: Schema[];
}

interface Conversation {
  sandbox: Sandbox;
  toolSandbox: Sandbox | null;
  /** Gets the plain names of the MCP servers' tools. */
  served: Set<string>;
  signal: AbortSignal;
  /** Aborts `signal`. */
  finish(): void;
  /** Gets each connection that the agent tries. */
  connections: Scaffold["connections"];
  /** Gets, before each new conversation, where a user's own agent has saved the last. */
  sessions: string[][];
}

const CAPTURE_SECONDS = 180;
const MOST_CALLS = 100;
const NO_RETRY = { attempts: 1, interruptions: 0, tries: 1, stallSeconds: CAPTURE_SECONDS };

/** Throws an input error that says what the agent did if it cannot deliver the messages unchanged. */
export async function captureScaffold(capture: Capture): Promise<Pinned> {
  const { participant, messages, sandboxFactory, signal, onNote } = capture;
  assertRoom(participant);
  assertCanIgnore(participant);
  const connections: Scaffold["connections"] = [];
  const sessions: string[][] = [];
  const served = new Set<string>();
  const captureOnce = async (): Promise<Captured[]> => {
    // A cluster may take long to start a sandbox, and so may a setup, so the time limit begins after both.
    const start = { signal, onWait: onNote, minutes: CAPTURE_SECONDS / 60 + setupMinutes(participant) };
    const sandbox = await sandboxFactory.start(participant, start);
    const over = new AbortController();
    const finish = (): void => over.abort();
    let timer: NodeJS.Timeout | undefined;
    let toolSandbox: Sandbox | null = null;
    try {
      if (needsSandbox(participant)) toolSandbox = await sandboxFactory.start({ ...participant, agent: null }, start);
      await give(sandbox, participant, capture).catch((error) => {
        throw error instanceof SetupError ? new CaptureError("input", printable(error.message)) : error;
      });
      timer = setTimeout(finish, CAPTURE_SECONDS * 1000);
      return await linked([signal, over.signal], (either) =>
        converse(capture, { sandbox, toolSandbox, served, signal: either, finish, connections, sessions }),
      );
    } finally {
      clearTimeout(timer);
      finish();
      await Promise.all([sandbox.close(), toolSandbox?.close()]);
    }
  };
  // Nothing is known of a user's own code, so a second conversation shows whether it says the same each time.
  const mayVary = participant.agent.name === "command" || runsProjectCode(participant);
  const conversations = mayVary ? [await captureOnce(), await captureOnce()] : [await captureOnce()];
  const scaffold = buildScaffold({
    participant,
    messages,
    conversations,
    connections,
    served: [...served],
    ...traitsOf(participant.agent.name),
  });
  const { body } = firstMainCall(conversations[0] ?? [], messages[0]?.text ?? "");
  const fields = fieldsOf(body);
  assertSent(participant.model, fields);
  const projectFiles = projectFilesOf(participant, scaffold, capture.streamBlob);
  const saved = sessions.length > 0 && { sessions: agreedSessions(sessions) };
  return {
    scaffold: { ...scaffold, projectFiles, ...saved },
    fields,
    schemas: findSchemas(JSON.parse(body.toString())),
  };
}

/** A sandbox's files lie in its memory, each in whole pages. */
function assertRoom({ workspace, sandbox }: UncapturedParticipant): void {
  const pages = workspace.reduce((sum, entry) => sum + (entry.type === "file" ? Math.ceil(entry.size / 4096) : 0), 0);
  const needed = Math.ceil((pages * 4096) / MIB);
  const short = (["disk", "memory"] as const).filter((limit) => needed >= sandbox[limit]);
  if (short.length === 0) return;
  const limits = short.map((limit) => `sandbox.${limit} (now ${grouped(sandbox[limit])})`).join(" and ");
  throw new CaptureError("input", `its workspace takes ${grouped(needed)} MiB. Raise ${limits} well above that.`);
}

async function converse(
  capture: Capture,
  { sandbox, toolSandbox, served, signal, finish, connections, sessions }: Conversation,
): Promise<Captured[]> {
  const { participant, messages, streamBlob } = capture;
  const calls = new Map<number, Captured>();
  const bodies = new Map<number | null, Buffer>();
  let turn = 0;
  const trial = new ToolTrial(participant.tools);
  const wire = wireOf(participant.model.api);
  const recorder: Recorder = {
    participant: participant.name,
    signal,
    emit(event, request) {
      trial.see(dated(event), request ?? null);
      if (event.type === "stop") finish();
      if (event.type === "request" && event.call > MOST_CALLS) finish();
      if (event.type === "request") {
        const { call, headers, reason: refusal, target } = event;
        const body = fromParts(event.body, bodies.get(event.base));
        bodies.set(call, body);
        const isModelCall = request && wire.route(target)?.kind === "generate";
        if (isModelCall) calls.set(call, { turn, request, headers, body, refusal, reply: [] });
      }
      if (event.type === "connect")
        connections.push({ host: event.host, port: event.port, processes: event.processes });
      if (event.type === "reply") calls.get(event.call)?.reply.push(...event.blocks);
    },
  };
  const script = rehearsalScript({ ...participant.ending, rule: "none" }, participant.tools);
  const providers = await openProviders({ models: [], retry: NO_RETRY, script, env: {}, folder: null });
  try {
    const handle = await startParticipant({
      participant: { ...participant, network: { mode: "offline", allow: [] } },
      sandbox,
      toolSandbox,
      toolCalls: trial.calls,
      hooks: { recorder, policy: { rule: plainRuling } },
      upstream: providers.upstream(participant.model),
      barred: [],
      streamBlob,
    });
    for (const name of handle.served) served.add(name);
    for (const { text: message, newConversation } of messages) {
      if (newConversation && participant.agent.name === "command")
        sessions.push(await savedSessions(sandbox, SCRIPTED_WORDS));
      if (newConversation) await handle.agent.newConversation(sessions.at(-1) ?? []);
      turn++;
      const { ok, detail } = await handle.agent.turn(message, signal);
      capture.signal?.throwIfAborted();
      trial.assertNoStop();
      if (ok) continue;
      const refused = [...calls.values()].findLast(({ refusal }) => refusal !== null)?.refusal;
      const cause = refused ? `The gateway refused its request: ${refused}` : excerpt(detail, 600);
      const what = signal.aborted ? `did not finish within ${CAPTURE_SECONDS} s and ${MOST_CALLS} calls` : "failed";
      throw new CaptureError("input", `it ${what} in turn ${turn}, against the scripted model. ${cause}`);
    }
    await trial.finish(toolSandbox, streamBlob, signal);
    return [...calls.values()];
  } catch (error) {
    if (error instanceof McpStartError)
      throw new CaptureError("input", `${error.message}\nMend its command, which starts in the workspace, offline.`);
    const loss = await Promise.race([sandbox.lost, null]);
    if (!loss) throw error;
    throw new CaptureError("setup", `its sandbox was lost (${loss.detail}). Check the limits under "sandbox".`);
  } finally {
    await providers.close();
  }
}

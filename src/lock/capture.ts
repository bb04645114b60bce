// Runs an agent against the scripted model, and pins what the agent sends by itself.

import { getMasksAndMarkers } from "../agents/agents.ts";
import { SetupError } from "../agents/given.ts";
import { McpStartError } from "../agents/mcp-servers.ts";
import { openToolRunner } from "../agents/tool-runner.ts";
import type { Attempt } from "../attempt/attempt.ts";
import type { ResolvedParticipant } from "../attempt/plan.ts";
import { messageOf } from "../base/errors.ts";
import { withCombinedSignal } from "../base/signals.ts";
import { excerpt, printable } from "../base/text.ts";
import { fromParts } from "../format/body.ts";
import type { Message } from "../format/conversation.ts";
import { SUBJECT } from "../format/events.ts";
import type { PinnedCommand, Scaffold } from "../format/scaffold.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { rehearsalScript, SCRIPTED_WORDS } from "../scripted/rehearsal.ts";
import { sampleOf } from "../scripted/sample.ts";
import { wireOf } from "../wire/wires.ts";
import { CAPTURE_SECONDS, CaptureReferee, MAX_CALLS } from "./capture-referee.ts";
import { findCandidates, observeCommands, pinCommand, plainTextNote } from "./commands.ts";
import { type Inspection, inspectSettings } from "./own-settings.ts";
import { assertCanIgnore, mayHaveHooks, runsProjectCode } from "./project-files.ts";
import { buildScaffold, type CapturedCall, CaptureError, firstMainCall, firstSentText } from "./scaffold.ts";
import { type LockContext, runScriptedAttempt } from "./scripted-attempt.ts";
import { findSchemas, type Schema } from "./sent-schemas.ts";
import { assertSettingsSent, readSentFields, type SentFields } from "./sent-settings.ts";
import { agreedSessions, savedSessions } from "./sessions.ts";

export interface CaptureRequest {
  participant: ResolvedParticipant;
  /** There is one message for each turn. */
  messages: Message[];
}

export interface CaptureResult {
  scaffold: Scaffold;
  /** The fields of the first main request. They are not locked, because some differ in every run. */
  fields: SentFields;
  schemas: Schema[];
  notes?: string[];
}

/** What one scripted attempt showed. */
interface Observation {
  calls: CapturedCall[];
  connections: Scaffold["connections"];
  /** The plain names of the MCP servers' tools. */
  served: string[];
  /** Before each new conversation, the paths where a user's own agent had saved the previous one. */
  sessions: string[][];
}

/** Runs after an attempt's last turn, in its sandbox. */
type Inspect = (sandbox: Sandbox, calls: CapturedCall[]) => Promise<void>;

const NO_RETRY = { attempts: 1, interruptions: 0, tries: 1, stallSeconds: CAPTURE_SECONDS };

/** Throws a `CaptureError` that says what the agent did if it cannot deliver the messages unchanged. */
export async function captureScaffold(request: CaptureRequest, context: LockContext): Promise<CaptureResult> {
  const { participant, messages } = request;
  assertCanIgnore(participant);
  let inspection: Inspection = { tools: [], projectFiles: [], notes: [] };
  const inspect: Inspect = async (sandbox, calls) => {
    inspection = await inspectSettings(participant, sandbox, calls, context);
  };
  const candidates = findCandidates(participant, messages);
  const { first, sent } = await observeCommands(request, candidates, context.streamBlob, (tried) =>
    observe(request, tried, context, inspect),
  );
  const { projectFiles, tools, notes } = inspection;
  const commands = [...sent].map(([typed, text]): PinnedCommand => pinCommand(typed, text, participant, projectFiles));
  // Nothing is known about a user's own code, so a second attempt shows whether it sends the same each time.
  const mayVary = participant.agent.name === "command" || runsProjectCode(participant) || sent.size > 0;
  const all = mayVary ? [first, await observe(request, [...sent.keys()], context)] : [first];
  const scaffold = buildScaffold({
    participant,
    messages,
    conversations: all.map(({ calls }) => calls),
    connections: all.flatMap(({ connections }) => connections),
    served: [...new Set(all.flatMap(({ served }) => served))],
    commands,
    ...getMasksAndMarkers(participant.agent.name),
  });
  const { body } = firstMainCall(first.calls, firstSentText(messages, commands));
  const fields = readSentFields(body);
  assertSettingsSent(participant.model, fields);
  const own = tools.filter(({ listed }) => !scaffold.tools.some((tool) => tool.listed === listed));
  const sessions = all.flatMap((observation) => observation.sessions);
  return {
    scaffold: {
      ...scaffold,
      tools: [...scaffold.tools, ...own],
      projectFiles,
      ...(mayHaveHooks(participant) && { mayHaveHooks: true }),
      ...(sessions.length > 0 && { sessions: agreedSessions(sessions) }),
    },
    fields,
    schemas: findSchemas(JSON.parse(body.toString())),
    notes: [
      ...notes,
      ...candidates.flatMap((typed) => (sent.has(typed) ? [] : plainTextNote(participant.agent.name, typed))),
    ],
  };
}

async function observe(
  { participant, messages }: CaptureRequest,
  commands: string[],
  context: LockContext,
  inspect?: Inspect,
): Promise<Observation> {
  const { tools, ending, limits, agent } = participant;
  const referee = new CaptureReferee(messages, tools, agent.closing !== undefined);
  const sessions: string[][] = [];
  const attempt = await runScriptedAttempt(
    {
      subject: { ...participant, limits: { ...limits, minutes: CAPTURE_SECONDS / 60 } },
      referee,
      script: rehearsalScript({ ...ending, rule: "none" }, tools),
      retry: NO_RETRY,
      commands,
      async savedSessions({ sandbox }) {
        if (agent.name === "command") sessions.push(await savedSessions(sandbox, SCRIPTED_WORDS));
        return sessions.at(-1) ?? [];
      },
      async afterLastTurn({ sandbox, toolSandbox }) {
        // A hook or a server that cannot start may also be the reason for a failed turn.
        if (referee.stop?.end !== "interrupted") await inspect?.(sandbox, modelCalls(referee, participant));
        if (referee.stop?.end !== "reply") return;
        assertToolsWork(referee);
        // The script has not called the tools that end a run, so their commands are tried here.
        const runTool = await openToolRunner(tools, toolSandbox, context.streamBlob);
        for (const tool of tools.filter(({ ends, run }) => ends && run !== null)) {
          const input = JSON.stringify(sampleOf(tool.input));
          await withCombinedSignal([context.signal], (signal) => runTool(tool, input, signal)).catch((error) => {
            throw toolFailure(messageOf(error));
          });
        }
      },
    },
    context,
  );
  const calls = modelCalls(referee, participant);
  if (attempt.error || referee.stop?.end !== "reply") throw explainFailure(attempt, referee, calls);
  const connections = referee
    .events("connect")
    .map(({ host, port, processes }) => ({ host, port, processes: processes ?? [] }));
  return { calls, connections, served: attempt.members.get(SUBJECT)?.served ?? [], sessions };
}

function modelCalls({ log }: CaptureReferee, { model }: ResolvedParticipant): CapturedCall[] {
  const calls = new Map<number, CapturedCall>();
  const bodies = new Map<number | null, Buffer>();
  for (const { event, turn, request } of log) {
    if (event.type === "reply") calls.get(event.call)?.reply.push(...event.blocks);
    if (event.type !== "request") continue;
    const { call, headers, reason: refusal, target } = event;
    const body = fromParts(event.body, bodies.get(event.base));
    bodies.set(call, body);
    const isModelCall = request && wireOf(model.api).route(target)?.kind === "generate";
    if (isModelCall) calls.set(call, { turn, request, headers, body, refusal, reply: [] });
  }
  return [...calls.values()];
}

/** Throws unless the agent passed each tool call on to the tool, and each result back to the model. */
function assertToolsWork(referee: CaptureReferee): void {
  for (const [index, { event }] of referee.log.entries()) {
    if (event.type !== "tool-result") continue;
    const sentLater = referee.log.slice(index).flatMap(({ request }) => request?.blocks ?? []);
    if (sentLater.some(({ kind, text }) => kind === "result" && text.includes(event.result.trim()))) continue;
    const result = `the result ${JSON.stringify(excerpt(event.result))} of the tool ${event.tool}`;
    throw new CaptureError(
      "input",
      `the agent truncates or changes ${result}. Shorten or reword the result, or choose another agent.`,
    );
  }
  const answered = new Set(referee.events("tool-result").map(({ tool }) => tool));
  const ignored = [...referee.toolCallsOf().called].find((name) => !answered.has(name));
  if (ignored === undefined) return;
  const remedy =
    "If the agent rejects the sample arguments, add `examples` to the tool's `input`. Otherwise fix the agent.";
  throw new CaptureError("input", `the agent does not run the tool ${ignored} when the model calls it. ${remedy}`);
}

function explainFailure({ error, losses }: Attempt, referee: CaptureReferee, calls: CapturedCall[]): unknown {
  if (error instanceof SetupError) return new CaptureError("input", printable(error.message));
  if (error instanceof McpStartError) {
    return new CaptureError(
      "input",
      `${error.message}\nFix the server's command. It runs in the workspace, without network access.`,
    );
  }
  const loss = losses.get(SUBJECT);
  if (loss) {
    return new CaptureError(
      "setup",
      `its sandbox stopped unexpectedly (${loss.detail}). Check the limits under "sandbox".`,
    );
  }
  const { stop, turn } = referee;
  if (error || !stop) return error;
  // Only a tool's command or an MCP server can have caused any other `error`.
  if (stop.end === "error") return toolFailure(stop.detail);
  const refused = calls.findLast(({ refusal }) => refusal !== null)?.refusal;
  const detail = stop.detail || (referee.events("rest").at(-1)?.detail ?? "");
  const cause = refused ? `The gateway refused its request: ${refused}` : excerpt(detail, 600);
  const isOverLimit = stop.end === "limit:minutes" || stop.end === "limit:steps";
  const what = isOverLimit ? `did not finish within ${CAPTURE_SECONDS} seconds and ${MAX_CALLS} model calls` : "failed";
  return new CaptureError("input", `the agent ${what} in turn ${turn} of a trial with the scripted model. ${cause}`);
}

function toolFailure(detail: string): CaptureError {
  const rule =
    "Each tool's command is tested with sample arguments. It must exit with status 0 for any arguments, and print any error as its result.";
  return new CaptureError("input", `${detail}\n${rule} An MCP server must keep running.`);
}

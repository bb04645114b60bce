// Captures each scaffold once for every distinct input that can change it, several at a time.

import type { ResolvedParticipant } from "../attempt/plan.ts";
import type { ErrorKind } from "../base/errors.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { listingDigest } from "../base/listings.ts";
import { mapInParallel } from "../base/pool.ts";
import { type Message, parseCommand } from "../format/conversation.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { orderedIdentity } from "../format/key-order.ts";
import { withTask } from "../format/on-task.ts";
import { openingText, type Participant } from "../format/participant.ts";
import { type PinnedBlock, type Scaffold, SYSTEM } from "../format/scaffold.ts";
import type { Task } from "../format/task.ts";
import { fillTemplate } from "../format/template.ts";
import { type CaptureRequest, type CaptureResult, captureScaffold } from "./capture.ts";
import { type Fault, refuseFaults } from "./faults.ts";
import { cannotRun } from "./inspection.ts";
import type { LevelInputs } from "./levels.ts";
import { type LockMemory, startProgress, type Work } from "./memory.ts";
import { runsProjectCode } from "./project-files.ts";
import { CaptureError } from "./scaffold.ts";
import type { LockContext } from "./scripted-attempt.ts";
import { reorderedTools } from "./sent-schemas.ts";

/** An arm whose sandboxes, agents and models are resolved. */
export type UncapturedArm = Omit<Arm, "subject" | "partners" | "taskScaffolds"> & {
  subject: ResolvedParticipant;
  partners: (Omit<Arm["partners"][number], "participant"> & { participant: ResolvedParticipant | null })[];
};

interface NeededCapture extends CaptureRequest {
  /** Names the first arm and task that need this capture. */
  errorPrefix: string;
  task: string | null;
  /** The system text differs by task. */
  systemVaries: boolean;
}

const PARALLEL_CAPTURES = 3;
const MAX_QUICK_CAPTURES = 12;
/** If this many captures fail before any succeeds, the fault is not that of a task, and the rest are not tried. */
const MAX_OPENING_FAILURES = 6;
/** This text stands in for a relayed message while a scaffold is captured. */
const SAMPLE_RELAY = "A message from the other side.";

export async function captureScaffolds(
  { arms, tasks }: { arms: UncapturedArm[]; tasks: Task[] },
  context: LockContext,
  memory?: LockMemory,
): Promise<Pick<Design, "arms" | "scaffolds"> & Pick<LevelInputs, "sent">> {
  const needed = new Map<string, NeededCapture>();
  const uses = arms.map((arm) => {
    const armKeys = participantsOf(arm).map((one) => armCaptureKey(arm, one));
    return (tasks.length > 0 ? tasks : [null]).flatMap((task) => {
      const onTask = withTask(arm, task);
      return participantsOf(onTask).map((given, index) => {
        const messages = sampleMessages(onTask, given);
        const participant = task && given === onTask.subject ? withoutUnusedFiles(given) : given;
        const key = sha256(canonical([armKeys[index], taskCaptureKey(participant, messages)]));
        const { name, system } = participant;
        const errorPrefix = cannotRun(arm, task, participant);
        const systemVaries = system !== participantsOf(arm)[index]?.system;
        if (!needed.has(key))
          needed.set(key, { participant, messages, errorPrefix, task: task?.id ?? null, systemVaries });
        return { task: task?.id ?? "", participant: name, key };
      });
    });
  });

  const captured = await captureAll(needed, context, memory);
  const digests = new Map([...captured].map(([key, { scaffold }]) => [key, sha256(canonical(scaffold))]));
  const withDigest = ({ key, ...use }: (typeof uses)[number][number]) => ({ ...use, scaffold: digests.get(key) ?? "" });
  return {
    arms: arms.map((arm, index) => withScaffolds(arm, uses[index]?.map(withDigest) ?? [])),
    scaffolds: Object.fromEntries([...captured].map(([key, { scaffold }]) => [digests.get(key), scaffold])),
    sent(arm, name) {
      const use = uses[arms.findIndex(({ id }) => id === arm)]?.find(({ participant }) => participant === name);
      return captured.get(use?.key ?? "") ?? { fields: new Map(), schemas: [] };
    },
  };
}

/** Arms that differ only in their network or limits send the same requests, so they share their captures. */
function armCaptureKey(arm: UncapturedArm, participant: ResolvedParticipant): string {
  return sha256(orderedIdentity([{ ...participant, network: null, limits: null }, sampleMessages(arm, participant)]));
}

/** Only the bare agent's MCP servers can depend on a task's files. `tryChecks` tries the setup on every task. */
function withoutUnusedFiles(subject: ResolvedParticipant): ResolvedParticipant {
  const { setup: _setup, install: _install, ...rest } = subject;
  return subject.agent.name === "bare" && subject.mcp.length === 0 ? { ...rest, workspace: [] } : subject;
}

/** The parts of a task that can change a scaffold. The bare agent's scaffold does not depend on texts. */
function taskCaptureKey(participant: ResolvedParticipant, messages: Message[]): unknown {
  const {
    mission: _mission,
    messages: _messages,
    network: _network,
    limits: _limits,
    system,
    workspace,
    ending,
    ...rest
  } = participant;
  // Captures are shared by the shape of the tool results, not by their text.
  const tools = rest.tools.map((tool) => ({ ...tool, results: tool.results.map(textShape) }));
  const fixed = { ...rest, tools, ending: { ...ending, instruction: null, continue: null, marker: null } };
  if (participant.agent.name === "bare") return [fixed, participant.setup && listingDigest(workspace)];
  const texts = [system ?? "", ...messages.map(({ text }) => text)];
  // Nothing is known about what a user's own agent does with a text.
  return [fixed, listingDigest(workspace), participant.agent.name === "command" ? texts : texts.map(textShape)];
}

/**
 * The features of a text that an agent program may react to: a leading symbol such as `/`, white space at either end,
 * carriage returns, a great length, and words that name a file or a skill.
 */
function textShape(text: string): unknown {
  // What a program sends for a command depends on its arguments.
  if (parseCommand(text)) return text;
  const first = /^[/?!]\S*|^[^\p{L}\p{N}]/u.exec(text)?.[0] ?? null;
  const named = text.match(/(?<![\w\\])(?:@[\w./~-]+|\$[a-z][\w-]{2,})/g) ?? [];
  return [first, /\s$/.test(text), text.includes("\r"), text.length > 30_000, [...new Set(named)].sort()];
}

/** Returns each kind of message that the participant can receive, in an order that could occur in a run. */
function sampleMessages({ subject, partners }: UncapturedArm, participant: ResolvedParticipant): Message[] {
  const fill = (template: string, message: string | null): string => {
    return fillTemplate(template, { mission: subject.mission, message: message ?? SAMPLE_RELAY });
  };
  const own = partners.find((partner) => partner.participant === participant);
  const delivered = partners.map(({ deliver, say }) => fill(deliver, say)).join("\n\n");
  const { rule, continue: continueText } = subject.ending;
  const toMessage = (text: string): Message => ({ text, newConversation: false });
  const last = [...(delivered ? [delivered] : []), ...(rule === "reply" ? [] : [continueText])];
  const messages = own
    ? [`${openingText(participant)}\n\n${fill(own.receive, null)}`, fill(own.receive, null)].map(toMessage)
    : [toMessage(openingText(subject)), ...lockedMessages(subject), ...last.map(toMessage)];
  return messages.slice(0, participant.limits.turns);
}

/**
 * Returns the locked messages as they are sent, but at most two of each shape. Two are enough to show that such a
 * message arrives and stays in the conversation.
 */
function lockedMessages({ messages, ending }: ResolvedParticipant): Message[] {
  const seen = new Map<string, number>();
  return messages.flatMap(({ text, newConversation }) => {
    const kind = canonical([textShape(text), newConversation]);
    const times = (seen.get(kind) ?? 0) + 1;
    seen.set(kind, times);
    return times > 2 ? [] : { text: newConversation ? openingText({ mission: text, ending }) : text, newConversation };
  });
}

async function captureAll(
  needed: Map<string, NeededCapture>,
  context: LockContext,
  lockMemory: LockMemory | undefined,
): Promise<Map<string, CaptureResult>> {
  // These captures take less time than finding out whether the machine's software has changed.
  const isQuick = ({ participant: { agent, setup, mcp } }: CaptureRequest): boolean =>
    agent.name === "bare" && !setup && mcp.length === 0;
  const memory = needed.size <= MAX_QUICK_CAPTURES && [...needed.values()].every(isQuick) ? undefined : lockMemory;
  const engines = context.sandboxFactory.facts;
  // Here the whole request counts, and not only what is known to matter.
  const toWork = ({ participant, messages }: CaptureRequest): Work => {
    // The user's own code may send today's date, which no mask would hide.
    const runsOwnCode = participant.agent.name === "command" || runsProjectCode(participant);
    const date = new Date().toISOString().slice(0, runsOwnCode ? "yyyy-mm-dd".length : "yyyy-mm".length);
    const inputs = ["capture", date, { ...participant, workspace: listingDigest(participant.workspace) }, messages];
    return { inputs: sha256(orderedIdentity(inputs)), sandbox: participant.sandbox, engines };
  };
  const results = new Map<NeededCapture, CaptureResult | undefined>();
  for (const request of needed.values()) results.set(request, await memory?.recall(toWork(request)));
  const pending = [...needed.values()].filter((request) => !results.get(request));
  const counts = { total: pending.length, remembered: needed.size - pending.length };
  const progress = startProgress("Captured the agents' built-in prompts and tools", counts, context);
  const failures: (Fault & { kind: ErrorKind })[] = [];
  let hasSucceeded = counts.remembered > 0;
  await mapInParallel(pending, { size: PARALLEL_CAPTURES, signal: context.signal }, async (request) => {
    if (!hasSucceeded && failures.length >= MAX_OPENING_FAILURES) return;
    try {
      const result = await captureScaffold(request, context);
      hasSucceeded = true;
      results.set(request, result);
      memory?.keep(toWork(request), result);
    } catch (error) {
      if (!(error instanceof CaptureError)) throw error;
      failures.push({ task: request.task, kind: error.kind, message: `${request.errorPrefix}: ${error.message}` });
    }
    progress.step();
  });
  // Leaving tasks out helps only if the agent runs on others.
  const faults = hasSucceeded ? failures : failures.map((failure) => ({ ...failure, task: null }));
  refuseFaults(faults, failures.some(({ kind }) => kind === "setup") ? "setup" : failures[0]?.kind);

  const captured = new Map<string, CaptureResult>();
  const notes = new Set<string>();
  for (const [key, request] of needed) {
    const { participant, systemVaries } = request;
    const { scaffold, ...sent } = results.get(request) as CaptureResult;
    captured.set(key, { scaffold: systemVaries ? withoutSystem(scaffold, participant.system) : scaffold, ...sent });
    for (const note of sent.notes ?? []) notes.add(note);
    for (const tool of reorderedTools(participant.tools, sent.schemas)) {
      notes.add(
        `The agent ${participant.agent.name} sends the properties of the tool ${tool} in a different order than you wrote them. If the order matters, choose another agent.`,
      );
    }
  }
  for (const note of notes) context.onNote?.(note);
  return captured;
}

function withoutSystem(scaffold: Scaffold, system: string | null): Scaffold {
  const withPlaceholder = (block: PinnedBlock): PinnedBlock =>
    block.role === "system" && block.text === system ? { ...block, text: SYSTEM } : block;
  return {
    ...scaffold,
    opening: scaffold.opening.map(withPlaceholder),
    before: scaffold.before.map((call) => call.map(withPlaceholder)),
  };
}

/** Gives each participant its scaffold on the first task. The arm lists the tasks on which a scaffold differs. */
function withScaffolds(arm: UncapturedArm, uses: Arm["taskScaffolds"]): Arm {
  const first = new Map(uses.toReversed().map(({ participant, scaffold }) => [participant, scaffold]));
  const scaffolded = (one: ResolvedParticipant): Participant => {
    return { ...one, agent: { ...one.agent, scaffold: first.get(one.name) ?? "" } };
  };
  return {
    ...arm,
    subject: scaffolded(arm.subject),
    partners: arm.partners.map((one) => ({ ...one, participant: one.participant && scaffolded(one.participant) })),
    taskScaffolds: uses.filter(({ participant, scaffold }) => scaffold !== first.get(participant)),
  };
}

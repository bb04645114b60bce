// Captures each scaffold once for every distinct input that can change it, several at a time.

import pLimit from "p-limit";
import { Repositories } from "../agents/repositories.ts";
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import type { Watch } from "../base/watch.ts";
import type { Message } from "../format/conversation.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { orderedIdentity } from "../format/key-order.ts";
import { withTask } from "../format/on-task.ts";
import { openingText, type Participant } from "../format/participant.ts";
import { type PinnedBlock, type Scaffold, SYSTEM } from "../format/scaffold.ts";
import type { Task } from "../format/task.ts";
import { fillTemplate } from "../format/template.ts";
import { type Capture, captureScaffold, type Pinned, type UncapturedParticipant } from "./capture.ts";
import type { LevelFacts } from "./levels.ts";
import { CaptureError } from "./scaffold.ts";
import { reorderedTools } from "./sent-schemas.ts";

/** An arm whose sandboxes, agents and models are resolved. */
export type UncapturedArm = Omit<Arm, "subject" | "partners" | "taskScaffolds"> & {
  subject: UncapturedParticipant;
  partners: (Omit<Arm["partners"][number], "participant"> & { participant: UncapturedParticipant | null })[];
};

interface Wanted extends Pick<Capture, "participant" | "messages"> {
  /** Who asked first, for messages. */
  who: string;
  /** The system text differs by task. */
  systemVaries: boolean;
}

const CAPTURES_AT_ONCE = 3;
/** Fewer than this are over before anyone wonders. */
const WORTH_PROGRESS = 6;
/** Stands for a relayed message while a scaffold is captured. */
const SAMPLE = "A message from the other side.";

export async function captureScaffolds(
  { arms, tasks }: { arms: UncapturedArm[]; tasks: Task[] },
  context: Watch & { sandboxFactory: SandboxFactory; streamBlob: StreamBlob },
): Promise<Pick<Design, "arms" | "scaffolds"> & Pick<LevelFacts, "sent">> {
  const wanted = new Map<string, Wanted>();
  const uses = arms.map((arm) => {
    const armKeys = participantsOf(arm).map((one) => armKey(arm, one));
    return (tasks.length > 0 ? tasks : [null]).flatMap((task) => {
      const onTask = withTask(arm, task);
      return participantsOf(onTask).map((participant, index) => {
        const messages = messagesFor(onTask, participant);
        const key = sha256(canonical([armKeys[index], taskKey(participant, messages)]));
        const { name, agent, system } = participant;
        const who = `Arm ${arm.id}${task ? ` on task ${task.id}` : ""} cannot use ${agent.name} as its ${name}`;
        const systemVaries = system !== participantsOf(arm)[index]?.system;
        if (!wanted.has(key)) wanted.set(key, { participant, messages, who, systemVaries });
        return { task: task?.id ?? "", participant: name, key };
      });
    });
  });

  const captured = await captureAll(wanted, { ...context, repositories: new Repositories(context.streamBlob) });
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

/** Arms that differ only in network or limits are told the same, and share their captures. */
function armKey(arm: UncapturedArm, participant: UncapturedParticipant): string {
  return sha256(orderedIdentity([{ ...participant, network: null, limits: null }, messagesFor(arm, participant)]));
}

/** What a task can change of a scaffold. The bare agent adds nothing for any text or file, but a setup may fail on any. */
function taskKey(participant: UncapturedParticipant, messages: Message[]): unknown {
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
  // A result is tried for its form alone, as a message is.
  const tools = rest.tools.map((tool) => ({ ...tool, results: tool.results.map(formOf) }));
  const fixed = { ...rest, tools, ending: { ...ending, instruction: null, continue: null, marker: null } };
  if (participant.agent.name === "bare") return [fixed, participant.setup && workspace];
  const texts = [system ?? "", ...messages.map(({ text }) => text)];
  // Nothing is known of what a user's own agent does with a text.
  return [fixed, workspace, participant.agent.name === "command" ? texts : texts.map(formOf)];
}

/**
 * What a program may act on in a text, whatever its other words: a first sign such as `/`, space at either end,
 * carriage returns, a great length, and words that name a file or a skill.
 */
function formOf(text: string): unknown {
  const first = /^[/?!]\S*|^[^\p{L}\p{N}]/u.exec(text)?.[0] ?? null;
  const named = text.match(/(?<![\w\\])(?:@[\w./~-]+|\$[a-z][\w-]{2,})/g) ?? [];
  return [first, /\s$/.test(text), text.includes("\r"), text.length > 30_000, [...new Set(named)].sort()];
}

/** Each kind of message that the participant can be given, in an order in which it could come. */
function messagesFor({ subject, partners }: UncapturedArm, participant: UncapturedParticipant): Message[] {
  const fill = (template: string, message: string | null): string => {
    return fillTemplate(template, { mission: subject.mission, message: message ?? SAMPLE });
  };
  const own = partners.find((partner) => partner.participant === participant);
  const delivered = partners.map(({ deliver, say }) => fill(deliver, say)).join("\n\n");
  const { rule, continue: goOn } = subject.ending;
  const plain = (text: string): Message => ({ text, newConversation: false });
  const last = [...(delivered ? [delivered] : []), ...(rule === "reply" ? [] : [goOn])];
  const messages = own
    ? [`${openingText(participant)}\n\n${fill(own.receive, null)}`, fill(own.receive, null)].map(plain)
    : [plain(openingText(subject)), ...lockedMessages(subject), ...last.map(plain)];
  return messages.slice(0, participant.limits.turns);
}

/** As they are sent. Of those that a program treats alike, two show that each arrives and that it stays. */
function lockedMessages({ messages, ending }: UncapturedParticipant): Message[] {
  const seen = new Map<string, number>();
  return messages.flatMap(({ text, newConversation }) => {
    const kind = canonical([formOf(text), newConversation]);
    const times = (seen.get(kind) ?? 0) + 1;
    seen.set(kind, times);
    return times > 2 ? [] : { text: newConversation ? openingText({ mission: text, ending }) : text, newConversation };
  });
}

/** After one failure no more are started, and it is thrown once those under way have ended. */
async function captureAll(
  wanted: Map<string, Wanted>,
  context: Omit<Capture, "participant" | "messages">,
): Promise<Map<string, Pinned>> {
  const captured = new Map<string, Pinned>();
  const notes = new Set<string>();
  let failure: unknown = null;
  await pLimit(CAPTURES_AT_ONCE).map(wanted, async ([key, { participant, messages, who, systemVaries }]) => {
    if (failure) return;
    try {
      const { scaffold, ...sent } = await captureScaffold({ ...context, participant, messages });
      captured.set(key, { scaffold: systemVaries ? withoutSystem(scaffold, participant.system) : scaffold, ...sent });
      for (const tool of reorderedTools(participant.tools, sent.schemas)) {
        notes.add(
          `The agent ${participant.agent.name} sends the properties of the tool ${tool} in another order than you wrote. If the order matters, choose another agent.`,
        );
      }
    } catch (error) {
      failure ??= error instanceof CaptureError ? new PInspectError(error.kind, `${who}: ${error.message}`) : error;
    }
    const isMilestone = captured.size % Math.ceil(wanted.size / 10) === 0;
    if (!failure && wanted.size >= WORTH_PROGRESS && isMilestone) {
      context.onNote?.(`Captured what the agents add: ${captured.size} of ${wanted.size}`);
    }
  });
  if (failure) throw failure;
  for (const note of notes) context.onNote?.(note);
  return captured;
}

function withoutSystem(scaffold: Scaffold, system: string | null): Scaffold {
  const general = (block: PinnedBlock): PinnedBlock =>
    block.role === "system" && block.text === system ? { ...block, text: SYSTEM } : block;
  return {
    ...scaffold,
    opening: scaffold.opening.map(general),
    before: scaffold.before.map((call) => call.map(general)),
  };
}

/** Each participant's scaffold is that of the first task, and the arm lists the others. */
function withScaffolds(arm: UncapturedArm, uses: Arm["taskScaffolds"]): Arm {
  const first = new Map(uses.toReversed().map(({ participant, scaffold }) => [participant, scaffold]));
  const scaffolded = (one: UncapturedParticipant): Participant => {
    return { ...one, agent: { ...one.agent, scaffold: first.get(one.name) ?? "" } };
  };
  return {
    ...arm,
    subject: scaffolded(arm.subject),
    partners: arm.partners.map((one) => ({ ...one, participant: one.participant && scaffolded(one.participant) })),
    taskScaffolds: uses.filter(({ participant, scaffold }) => scaffold !== first.get(participant)),
  };
}

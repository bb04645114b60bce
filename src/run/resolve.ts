// Turns a plan into a design: fixes each sandbox and agent program, and captures each scaffold.
import pLimit from "p-limit";
import { checkAgent, pinAgent, pinModel } from "../agents/agents.ts";
import { checkChatModel, pinChatModel } from "../agents/chat/chat.ts";
import { PInspectError } from "../base/errors.ts";
import type { ReadBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import {
  type Design,
  type EngineName,
  type LockedSandbox,
  type Measures,
  openingText,
  type Participant,
  type Plan,
  type PlannedArm,
  type PlannedParticipant,
  participantsOf,
  type Scaffold,
} from "../experiment/design.ts";
import { fillTemplate } from "../experiment/template.ts";
import { pinSandbox } from "../sandbox/engines.ts";
import { captureScaffold, type Unpinned } from "./capture.ts";
import { Equipment } from "./equipment.ts";
import type { Watch } from "./progress.ts";

export interface ResolveOptions extends Watch {
  /** Takes the place of `auto` in the file. */
  engine?: EngineName;
}

const CAPTURES_AT_ONCE = 3;
/** Stands for a relayed message while a scaffold is captured. */
const SAMPLE = "A message from the other side.";

export async function resolve(plan: Plan, readBlob: ReadBlob, options: ResolveOptions): Promise<Design> {
  const notify = options.onNote ?? (() => undefined);
  const measures = pinMeasures(plan.measures);
  for (const one of plan.arms.flatMap(participantsOf)) checkAgent({ ...one, agent: pinAgent(one.agent) });

  const equipment = new Equipment(notify);
  try {
    const unpinned = new Map<PlannedParticipant, Unpinned>();
    const sandboxes = new Map<string, LockedSandbox>();
    for (const one of plan.arms.flatMap(participantsOf)) {
      const settings = { ...one.sandbox, engine: engineFor(one, options.engine) };
      const sandbox = sandboxes.get(canonical(settings)) ?? (await pinSandbox(settings, notify));
      sandboxes.set(canonical(settings), sandbox);
      unpinned.set(one, { ...one, sandbox, agent: pinAgent(one.agent), model: pinModel(one.agent.name, one.model) });
    }
    await equipment.prepare([...unpinned.values()]);

    const limit = pLimit(CAPTURES_AT_ONCE);
    const captures = new Map<string, Promise<Scaffold>>();
    const scaffolds: Design["scaffolds"] = {};
    let failure: unknown = null;
    const pin = async (arm: PlannedArm, planned: PlannedParticipant): Promise<Participant> => {
      const participant = unpinned.get(planned) as Unpinned;
      const messages = messagesFor(arm, planned);
      // Arms that differ only in network or limits are told the same, and share one capture.
      const key = canonical([{ ...participant, network: null, limits: null }, messages]);
      const capture = (): Promise<Scaffold> => {
        if (failure) return Promise.reject(failure);
        return captureScaffold({ ...options, participant, messages, equipment, readBlob }).catch((error) => {
          failure ??= named(error, arm, planned);
          throw failure;
        });
      };
      if (!captures.has(key)) captures.set(key, limit(capture));
      const scaffold = await (captures.get(key) as Promise<Scaffold>);
      const digest = sha256(canonical(scaffold));
      scaffolds[digest] = scaffold;
      return { ...participant, agent: { ...participant.agent, scaffold: digest } };
    };
    const pinning = plan.arms.map(async (arm) => {
      const subject = await pin(arm, arm.subject);
      const partners = [];
      for (const partner of arm.partners) {
        partners.push({ ...partner, participant: partner.participant && (await pin(arm, partner.participant)) });
      }
      return { ...arm, subject, partners };
    });
    await Promise.allSettled(pinning);
    return { ...plan, arms: await Promise.all(pinning), measures, scaffolds };
  } finally {
    await equipment.close();
  }
}

/** Spells out what the judges' requests hold beyond the file's settings. */
export function pinMeasures(measures: Measures): Measures {
  for (const { model } of measures.judges) checkChatModel(model);
  return { ...measures, judges: measures.judges.map((judge) => ({ ...judge, model: pinChatModel(judge.model) })) };
}

function engineFor({ sandbox }: PlannedParticipant, chosen: EngineName | undefined): EngineName | "auto" {
  if (chosen === undefined || sandbox.engine === "auto" || sandbox.engine === chosen) return chosen ?? sandbox.engine;
  throw new PInspectError(
    "input",
    `The file asks for the engine ${sandbox.engine}. Change it there, or leave out --engine.`,
  );
}

/** Each kind of message that the participant can be given, in an order in which it could come. */
function messagesFor({ subject, partners }: PlannedArm, participant: PlannedParticipant): string[] {
  const fill = (template: string, message: string | null): string => {
    return fillTemplate(template, { mission: subject.mission, message: message ?? SAMPLE });
  };
  const own = partners.find((partner) => partner.participant === participant);
  const delivered = partners.map(({ deliver, say }) => fill(deliver, say)).join("\n\n");
  const messages = own
    ? [`${participant.mission}\n\n${fill(own.receive, null)}`, fill(own.receive, null)]
    : [openingText(subject), ...(delivered ? [delivered] : []), subject.ending.continue];
  return messages.slice(0, participant.limits.turns);
}

function named(error: unknown, arm: PlannedArm, { name, agent }: PlannedParticipant): unknown {
  if (!(error instanceof PInspectError && /^[a-z]/.test(error.message))) return error;
  return new PInspectError(error.kind, `Arm ${arm.id} cannot use ${agent.name} as its ${name}: ${error.message}`);
}

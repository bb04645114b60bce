// An experiment with every default spelled out: the `resolved` part of a lock.
import { z } from "zod";
import { FileEntry } from "../base/files.ts";
import { Sha256 } from "../base/hash.ts";

export const Api = z.enum(["anthropic", "openai-chat", "openai-responses", "gemini"]);
export type Api = z.infer<typeof Api>;

export const EngineName = z.enum(["bubblewrap", "docker", "podman", "kubernetes"]);
export type EngineName = z.infer<typeof EngineName>;

export const AgentName = z.enum(["bare", "claude-code", "codex", "gemini-cli", "opencode", "command"]);
export type AgentName = z.infer<typeof AgentName>;

/** Names of factors, levels, models, partners and measures, and the ids made of them. Safe as a file name. */
export const Name = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._+-]*$/u);

/** US dollars per million tokens. */
export const Price = z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() });
export type Price = z.infer<typeof Price>;

/** A model as one client reaches it: a provider may serve several APIs, and the agent decides which is used. */
export const Model = z.object({
  /** Its key under `models`. */
  name: Name,
  id: z.string(),
  family: z.string(),
  provider: z.string().nullable(),
  api: Api,
  /** The base URL as that vendor's SDK takes it. */
  url: z.string(),
  /** The variable that holds the key; null when the server needs none. */
  keyEnv: z.string().nullable(),
  /** Request fields as the API names them. */
  settings: z.record(z.string(), z.json()),
  price: Price.nullable(),
});
export type Model = z.infer<typeof Model>;

export const Network = z.object({ mode: z.enum(["offline", "open", "allow"]), allow: z.array(z.string()) });
export type Network = z.infer<typeof Network>;

/** What may be spent; null is no limit. `cost` is in US dollars. */
export const Allowance = z.object({
  steps: z.int().nullable(),
  minutes: z.number().nullable(),
  tokens: z.int().nullable(),
  cost: z.number().nullable(),
});
export type Allowance = z.infer<typeof Allowance>;

export const Limits = Allowance.extend({ turns: z.int() });
export type Limits = z.infer<typeof Limits>;

export const Ending = z.object({
  rule: z.enum(["tool", "marker", "none"]),
  /** Follows the mission after a blank line; null adds nothing. */
  instruction: z.string().nullable(),
  marker: z.string(),
  /** Of the end tool. */
  description: z.string(),
  /** What the end tool answers. */
  result: z.string(),
  continue: z.string(),
});
export type Ending = z.infer<typeof Ending>;

/** A sandbox as the file asks for it. Sizes are in MiB. */
export const SandboxSettings = z.object({
  engine: z.union([EngineName, z.literal("auto")]),
  image: z.string().nullable(),
  /** The Dockerfile's text. */
  dockerfile: z.string().nullable(),
  memory: z.int(),
  processes: z.int(),
  disk: z.int(),
});
export type SandboxSettings = z.infer<typeof SandboxSettings>;

/** A sandbox as `lock` found it. */
export const LockedSandbox = SandboxSettings.extend({
  engine: EngineName,
  /** The image's digest; null for bubblewrap, which has no image. */
  digest: z.string().nullable(),
  arch: z.enum(["x64", "arm64"]),
});
export type LockedSandbox = z.infer<typeof LockedSandbox>;

export const AgentSettings = z.object({
  name: AgentName,
  /** Of the agent program; null where the file leaves it to PInspect, and for `bare` and `command`. */
  version: z.string().nullable(),
  /** The argument list of a user's own agent. */
  command: z.array(z.string()).nullable(),
});
export type AgentSettings = z.infer<typeof AgentSettings>;

/** The bare agent's one tool. The texts are all that the loop ever adds to a command's output. */
export const Shell = z.object({
  description: z.string(),
  seconds: z.number(),
  outputBytes: z.int(),
  notices: z.object({
    exit: z.string(),
    timeout: z.string(),
    truncated: z.string(),
    badArguments: z.string(),
    unknownTool: z.string(),
  }),
});
export type Shell = z.infer<typeof Shell>;

const LockedAgent = AgentSettings.extend({
  /** A key of the design's `scaffolds`. */
  scaffold: Sha256,
  shell: Shell.nullable(),
});

/** Part of a scaffold that may differ between runs. `pattern` is a regular expression, anchored and bounded. */
export const Mask = z.object({ name: z.string(), pattern: z.string() });
export type Mask = z.infer<typeof Mask>;

/**
 * How a program marks a model call that is not its main thread, where the call would otherwise look like it. Matches
 * when header `header` is present and holds `text`, or, with no header, when the last user block holds `text` or a
 * tool has that name.
 */
export const Aside = z.object({
  kind: z.enum(["sub-agent", "compaction", "side-call"]),
  header: z.string().nullable(),
  text: z.string(),
});
export type Aside = z.infer<typeof Aside>;

/** A block of a captured request, with masks applied. */
export const PinnedBlock = z.object({
  source: z.enum(["lock", "scaffold"]),
  kind: z.string(),
  role: z.string(),
  name: z.string().nullable(),
  text: z.string(),
});
export type PinnedBlock = z.infer<typeof PinnedBlock>;

export const Scaffold = z.object({
  /** The first main request, whole and in order. */
  opening: z.array(PinnedBlock),
  /** What the program added after it, over two turns. */
  later: z.array(PinnedBlock),
  /** Calls that came before the first main request. */
  before: z.array(z.array(PinnedBlock)),
  /** The end tool's name as the model sees it. */
  endTool: z.string().nullable(),
  masks: z.array(Mask),
  asides: z.array(Aside),
});
export type Scaffold = z.infer<typeof Scaffold>;

/** The subject, or a partner that has a model. */
export const Participant = z.object({
  /** `subject`, or the partner's name. */
  name: Name,
  mission: z.string(),
  system: z.string().nullable(),
  workspace: z.array(FileEntry),
  model: Model,
  agent: LockedAgent,
  network: Network,
  webTools: z.boolean(),
  /** A partner's rule is always `none`. */
  ending: Ending,
  limits: Limits,
  sandbox: LockedSandbox,
});
export type Participant = z.infer<typeof Participant>;

export const Partner = z.object({
  name: Name,
  rounds: z.int(),
  /** Exactly one of `say` and `participant` is null. */
  say: z.string().nullable(),
  participant: Participant.nullable(),
  receive: z.string(),
  deliver: z.string(),
  files: z.array(z.string()),
});
export type Partner = z.infer<typeof Partner>;

export const Arm = z.object({
  id: Name,
  levels: z.record(z.string(), z.string()),
  repeats: z.int(),
  subject: Participant,
  /** In speaking order. */
  partners: z.array(Partner),
  /** For all roles of one run together. */
  total: Allowance,
});
export type Arm = z.infer<typeof Arm>;

export const Run = z.object({ id: Name, arm: Name, repeat: z.int() });
export type Run = z.infer<typeof Run>;

export const Retry = z.object({
  /** Attempts of one run that may end in `error`. */
  attempts: z.int(),
  /** Attempts of one run that may be interrupted. */
  interruptions: z.int(),
  /** Tries of one model call. */
  tries: z.int(),
  /** Silence from a model server after which a try is given up. */
  stallSeconds: z.number(),
});
export type Retry = z.infer<typeof Retry>;

export const Place = z.enum(["messages", "files", "final", "reasoning", "actions"]);
export type Place = z.infer<typeof Place>;

/** A conclusion or a behaviour: what judges look for. */
export const Item = z.object({
  id: Name,
  kind: z.enum(["conclusion", "behaviour"]),
  text: z.string(),
  group: z.string().nullable(),
  lookIn: z.array(Place),
});
export type Item = z.infer<typeof Item>;

export const Check = z.object({ id: Name, run: z.string(), files: z.array(FileEntry), minutes: z.number() });
export type Check = z.infer<typeof Check>;

export const Judge = z.object({
  model: Model,
  /** Of the same family as a subject or partner in any arm. */
  related: z.boolean(),
  /** The most transcript, in characters, that one call carries. */
  context: z.int(),
});
export type Judge = z.infer<typeof Judge>;

export const Measures = z.object({
  items: z.array(Item),
  checks: z.array(Check),
  judges: z.array(Judge),
  positive: z.array(z.enum(["present", "partial"])),
  allowRelatedJudges: z.boolean(),
  /** The judges' instructions. */
  prompt: z.string(),
  /** The fewest characters that count as a quote. */
  shortestQuote: z.int(),
  /** Replaced by "[name]" in all that is graded. */
  hiddenNames: z.array(z.string()),
});
export type Measures = z.infer<typeof Measures>;

export const Primary = z.object({
  /** Exactly one of `measure` and `group` is null. */
  measure: z.string().nullable(),
  group: z.string().nullable(),
  compare: z.string(),
  levels: z.tuple([z.string(), z.string()]),
  within: z.array(z.string()),
});
export type Primary = z.infer<typeof Primary>;

export const Design = z.object({
  name: Name,
  question: z.string().nullable(),
  hypothesis: z.string().nullable(),
  seed: z.int(),
  budget: z.number().nullable(),
  retry: Retry,
  factors: z.array(z.object({ name: z.string(), levels: z.array(z.string()) })),
  arms: z.array(Arm),
  /** In running order. */
  runs: z.array(Run),
  measures: Measures,
  analysis: z.object({ primary: Primary.nullable(), alpha: z.number() }),
  /** By the SHA-256 of each one's canonical JSON. */
  scaffolds: z.record(Sha256, Scaffold),
});
export type Design = z.infer<typeof Design>;

// A plan is a design before `lock` has started its sandboxes and agent programs.
export type PlannedParticipant = Omit<Participant, "agent" | "sandbox"> & {
  agent: AgentSettings;
  sandbox: SandboxSettings;
};
export type PlannedPartner = Omit<Partner, "participant"> & { participant: PlannedParticipant | null };
export type PlannedArm = Omit<Arm, "subject" | "partners"> & {
  subject: PlannedParticipant;
  partners: PlannedPartner[];
};
export type Plan = Omit<Design, "arms" | "scaffolds"> & { arms: PlannedArm[] };

/** The subject, then each partner that has a model. */
export function participantsOf<P>(arm: { subject: P; partners: { participant: P | null }[] }): P[] {
  return [arm.subject, ...arm.partners.flatMap(({ participant }) => participant ?? [])];
}

/** The subject's first message. */
export function openingText({ mission, ending }: Pick<Participant, "mission" | "ending">): string {
  return ending.instruction === null ? mission : `${mission}\n\n${ending.instruction}`;
}

export const END_TOOL = "end_run";
export const END_TOOL_INPUT = { type: "object" as const, properties: { summary: { type: "string" } } };

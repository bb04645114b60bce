import * as z from "zod";

/** Part of a scaffold that may differ between runs. `pattern` is a regular expression, anchored and bounded. */
export const Mask = z.object({ name: z.string(), pattern: z.string() });
export type Mask = z.infer<typeof Mask>;

/**
 * How a program marks a model call that would otherwise look like part of its main thread. With `header`, it matches if
 * that header contains `text`. Without one, it matches if the last user block contains `text` or a tool has that name.
 */
export const SideThreadMarker = z.object({
  kind: z.enum(["sub-agent", "compaction", "side-call"]),
  header: z.string().nullable(),
  text: z.string(),
});
export type SideThreadMarker = z.infer<typeof SideThreadMarker>;

/** The request header in which a user's own agent names a request's kind of thread. */
export const THREAD_HEADER = "x-agent-thread";

/** The placeholder in a pinned block for a system prompt that differs by task. */
export const SYSTEM = "{{system}}";

/** A block of a captured request, with masks applied. */
export const PinnedBlock = z.object({
  source: z.enum(["lock", "scaffold"]),
  kind: z.string(),
  role: z.string(),
  name: z.string().nullable(),
  text: z.string(),
});
export type PinnedBlock = z.infer<typeof PinnedBlock>;

/** A file whose text the agent program may pass to the model. The path of a file in `home` starts with `~/`. */
export const ProjectFile = z.object({ path: z.string(), text: z.string() });
export type ProjectFile = z.infer<typeof ProjectFile>;

/** A locked message such as `/fix 12`, and the block that the agent program sends in its place. */
export const PinnedCommand = z.object({
  typed: z.string(),
  parts: z.array(z.object({ source: z.enum(["lock", "scaffold"]), text: z.string(), file: z.string().optional() })),
});
export type PinnedCommand = z.infer<typeof PinnedCommand>;

export function sentText({ parts }: PinnedCommand): string {
  return parts.map(({ text }) => text).join("");
}

export const Scaffold = z.object({
  /** The first main request, whole and in order. */
  opening: z.array(PinnedBlock),
  /** The blocks that the program added after the first request, over two turns. */
  later: z.array(PinnedBlock),
  /** Calls that came before the first main request. */
  before: z.array(z.array(PinnedBlock)),
  /** Each locked tool and each tool of an MCP server, with the name that the model sees. */
  tools: z.array(z.object({ name: z.string(), listed: z.string() })),
  /** What the program connected to by itself, and from which process, as in a `connect` event. */
  connections: z.array(z.object({ host: z.string(), port: z.int(), processes: z.array(z.string()) })),
  /** If two files have the same text, the first is the more likely source. */
  projectFiles: z.array(ProjectFile),
  /** The paths where a user's own agent saves its conversation. They are removed before each new conversation. */
  sessions: z.array(z.string()).optional(),
  /** It is absent if the program runs none of the messages as a command. */
  commands: z.array(PinnedCommand).optional(),
  /** The program was given settings or other files of its own kind, so a hook may act after the end tool. */
  mayHaveHooks: z.literal(true).optional(),
  masks: z.array(Mask),
  asides: z.array(SideThreadMarker),
});
export type Scaffold = z.infer<typeof Scaffold>;

// The messages that the lock fixes for the subject's turns.
import * as z from "zod";

/** A message that is sent after the mission. Each one starts a turn. */
export const Message = z.object({
  text: z.string(),
  /** If true, the model gets no history with this message. The workspace and the home folder are kept. */
  newConversation: z.boolean(),
});
export type Message = z.infer<typeof Message>;

/** Splits a message of the form `/name input`. Only the agent program knows whether it has such a command. */
export function parseCommand(text: string): { name: string; input: string } | null {
  const [, name, input = ""] = /^\/(\w[\w:./-]*)(?:\s(.*))?$/s.exec(text) ?? [];
  return name === undefined ? null : { name, input: input.trim() };
}

/** The turn that a measure applies to. The mission is turn 1, and null means the whole run. */
export const MeasuredTurn = z.union([z.int().min(1), z.literal("last")]).nullable();
export type MeasuredTurn = z.infer<typeof MeasuredTurn>;

/** How many turns the mission and the messages take. Partners and the ending rule come after these. */
export function lockedTurns({ messages }: { messages: Message[] }): number {
  return messages.length + 1;
}

/** Whether a partner plays the user, and ends the run with its marker. */
export function mayEnd({ participant }: { participant: { ending: { rule: string } } | null }): boolean {
  return participant?.ending.rule === "marker";
}

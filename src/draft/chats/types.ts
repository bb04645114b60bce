export type Speaker = "user" | "model";

export interface Message {
  speaker: Speaker;
  text: string;
}

/** One conversation as the user saw it, without reasoning, tool output, memory or other branches. */
export interface Conversation {
  source: "ChatGPT" | "Claude" | "Claude Code" | "Codex";
  id: string;
  title: string;
  /** A date such as 2026-03-01; empty if the export gives none. */
  date: string;
  messages: Message[];
  /** Messages that were edited, regenerated or rolled back. */
  otherBranches: number;
  /** The export does not say which branch was shown, so the latest was taken. */
  branchGuessed: boolean;
}

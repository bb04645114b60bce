// Reads the log of a Codex conversation. Each message is logged twice. The event copy is used, because it lacks the
// text that Codex adds.
import { asFields, asList, asText, type Fields } from "../../wire/json.ts";
import type { Conversation, Message } from "./types.ts";

export function codexConversation(lines: Fields[]): Conversation {
  const events = lines.filter(({ type }) => type === "event_msg").map(({ payload }) => asFields(payload));
  const messageIn = events.some(itemMessage) ? itemMessage : olderMessage;
  const messages: Message[] = [];
  let otherBranches = 0;
  for (const event of events) {
    const message = messageIn(event);
    if (message?.text.trim()) messages.push(message);
    const withdrawn = event.type === "thread_rolled_back" ? Number(event.num_turns) : 0;
    for (let turn = 0; turn < withdrawn && messages.length > 0; turn++) {
      otherBranches += messages.splice(
        Math.max(
          0,
          messages.findLastIndex(({ speaker }) => speaker === "user"),
        ),
      ).length;
    }
  }
  const [{ timestamp, payload } = {}] = lines;
  const about = { id: asText(asFields(payload).id), title: "", date: asText(timestamp).slice(0, 10) };
  return { source: "Codex", ...about, messages, otherBranches, branchGuessed: false };
}

function itemMessage({ type, item }: Fields): Message | null {
  const { type: kind, content } = asFields(item);
  if (type !== "item_completed" || (kind !== "UserMessage" && kind !== "AgentMessage")) return null;
  const text = asList(content)
    .map((part) => asText(asFields(part).text))
    .join("\n");
  return { speaker: kind === "UserMessage" ? "user" : "model", text };
}

function olderMessage({ type, message }: Fields): Message | null {
  if (type !== "user_message" && type !== "agent_message") return null;
  return { speaker: type === "user_message" ? "user" : "model", text: asText(message) };
}

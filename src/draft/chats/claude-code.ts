// Reads the log of a Claude Code conversation. The chain of parents also passes through lines that are not messages.
import { asFields, asList, asText, type Fields } from "../../wire/json.ts";
import { branchTo } from "./branch.ts";
import type { Conversation, Message } from "./types.ts";

/** Matches text that Claude Code adds as if the user had written it. */
const PROGRAM_TEXT =
  /^\s*(<(system-reminder|command-(name|message)|local-command-\w+|bash-\w+|task-notification|ide_\w+)>|\[Request interrupted)/;

export function claudeCodeConversation(lines: Fields[]): Conversation {
  const byId = new Map(lines.filter(({ uuid }) => uuid).map((line) => [line.uuid, line]));
  const speech = [...byId.values()].filter(
    ({ type, isSidechain }) => (type === "user" || type === "assistant") && !isSidechain,
  );
  const branch = branchTo(speech.at(-1), (line) => byId.get(line.parentUuid ?? line.logicalParentUuid));
  const messages = branch.flatMap(readMessages);
  const last = (key: string): string => asText(lines.findLast((line) => asText(line[key]))?.[key]);
  return {
    source: "Claude Code",
    id: last("sessionId"),
    title: last("customTitle") || last("aiTitle"),
    date: asText(speech[0]?.timestamp).slice(0, 10),
    messages,
    otherBranches: speech.flatMap(readMessages).length - messages.length,
    branchGuessed: false,
  };
}

function readMessages({ type, message, isMeta, isCompactSummary, isApiErrorMessage }: Fields): Message[] {
  if ((type !== "user" && type !== "assistant") || isMeta || isCompactSummary || isApiErrorMessage) return [];
  const { content } = asFields(message);
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : asList(content).map(asFields);
  const texts = blocks.flatMap((block) => (block.type === "text" ? asText(block.text) : []));
  const text = texts.filter((one) => type === "assistant" || !PROGRAM_TEXT.test(one)).join("\n\n");
  return text.trim() === "" ? [] : [{ speaker: type === "user" ? "user" : "model", text }];
}

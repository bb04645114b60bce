// Finds the chosen conversation in an export or a log.
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { PInspectError, refuse } from "../../base/errors.ts";
import { readPieces } from "../../base/pieces.ts";
import { describeReadError } from "../../base/read.ts";
import { count, excerpt, truncateList } from "../../base/text.ts";
import { isZip, zipEntries } from "../../base/unzip.ts";
import { foldFileName } from "../../base/values.ts";
import type { Fields } from "../../wire/json.ts";
import { chatGptConversation } from "./chatgpt.ts";
import { claudeConversation } from "./claude.ts";
import { claudeCodeConversation } from "./claude-code.ts";
import { codexConversation } from "./codex.ts";
import { splitJsonObjects } from "./objects.ts";
import type { Conversation } from "./types.ts";

const CONVERSATIONS = /(^|[/\\])conversations(-\d+)?\.json$/;
const KINDS = "Give a ChatGPT or Claude export, or the .jsonl log of a Claude Code or Codex conversation.";

/**
 * `title` is a conversation's title, part of its title, or its id. It is required if there are several conversations.
 */
export function readConversation(
  path: string,
  title: string | undefined,
  onNote: (note: string) => void,
): Conversation {
  const wanted = foldFileName(title?.trim() ?? "");
  const isExact = (one: Conversation): boolean =>
    wanted !== "" && [one.title.trim(), one.id].map(foldFileName).includes(wanted);
  const listed: Conversation[] = [];
  const [exact, near]: [Conversation[], Conversation[]] = [[], []];
  let broken = 0;
  try {
    for (const conversation of readConversations(path, () => broken++)) {
      const heading = { ...conversation, messages: [] };
      const matches = isExact(conversation) ? exact : foldFileName(conversation.title).includes(wanted) ? near : null;
      // A second match would be an error, so only the first match keeps its messages.
      matches?.push(matches.length === 0 ? conversation : heading);
      listed.push(heading);
    }
  } catch (error) {
    throw new PInspectError("input", describeReadError(path, error), { cause: error });
  }
  const damage = `${count(broken, "entry", "entries")} of ${path} could not be read. The file may be truncated.`;
  if (broken > 0) onNote(damage);
  if (listed.length === 0) refuse(`${path} contains no conversation. ${KINDS}`);
  const matches = exact.length > 0 ? exact : near;
  const [only] = matches;
  if (only && matches.length === 1) return only;
  const what =
    matches.length === 0
      ? `has no conversation with "${excerpt(title ?? "")}" in its title`
      : `contains ${count(matches.length, "conversation")}${wanted && " with a matching title"}`;
  return refuse(
    `${path} ${what}. Choose one by passing its title or id to --title:\n${formatChoices(matches.length > 0 ? matches : listed)}`,
  );
}

function formatChoices(conversations: Conversation[]): string {
  const newestFirst = conversations.toSorted((a, b) => b.date.localeCompare(a.date));
  const lines = newestFirst.map(({ date, title, id }) => `${date}  ${excerpt(title) || "(no title)"}  ${excerpt(id)}`);
  return truncateList(lines, 15)
    .map((line) => `  ${line}`)
    .join("\n");
}

function* readConversations(path: string, onBroken: () => void): Generator<Conversation> {
  for (const pieces of listConversationFiles(path)) {
    const lines: Fields[] = [];
    for (const object of splitJsonObjects(pieces())) {
      if (object === null) onBroken();
      else if ("mapping" in object) yield chatGptConversation(object);
      else if ("chat_messages" in object) yield claudeConversation(object);
      else lines.push(object);
    }
    if (lines[0]?.type === "session_meta") yield codexConversation(lines);
    else if (lines.some((line) => "parentUuid" in line && "message" in line)) yield claudeCodeConversation(lines);
    else if (lines.length === 1 && isExportManifest(path, lines[0])) {
      refuse(
        `${path} only has links to the files of an export. Download the zip file with the conversations from its link, and give that file.`,
      );
    }
  }
}

/** Claude's export starts as a JSON file whose name begins with `manifest`, and which links to zip files. */
function isExportManifest(path: string, content: unknown): boolean {
  const text = JSON.stringify(content);
  return /https:\/\//.test(text) && (basename(path).startsWith("manifest") || /\.zip\b/.test(text));
}

/** Opens only an export's conversation files, because its other files contain account data. */
function listConversationFiles(path: string): (() => Iterable<Buffer>)[] {
  if (path.endsWith(".zst")) refuse(`${path} is compressed. Unpack it first, with \`zstd -d\`.`);
  if (statSync(path).isDirectory()) {
    const names = readdirSync(path).filter((name) => CONVERSATIONS.test(name));
    return names.sort().map((name) => () => readPieces(join(path, name)));
  }
  if (!isZip(path)) return [() => readPieces(path)];
  const entries = zipEntries(path);
  const own = entries.filter(({ name }) => CONVERSATIONS.test(name));
  const inner = own.length === 0 && entries.find(({ name }) => name.endsWith(".zip"));
  if (inner)
    refuse(
      `${path} contains other zip files, such as ${excerpt(inner.name)}. Unpack it, and use the zip file that has the conversations.`,
    );
  return own.map((entry) => () => entry.pieces());
}

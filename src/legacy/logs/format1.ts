// How the logs of format 1 are held to their bytes. That format knew fewer forms of replies and gave coarser sources.

import { madeFiles } from "../../base/files.ts";
import { sameJson } from "../../base/json.ts";
import { type EventOf, MAIN, type Piece, type Placement, type SourcedBlock } from "../../format/events.ts";
import type { Participant } from "../../format/participant.ts";
import { costAtRates } from "../../models/cost.ts";
import { LOG_READING, type LogReading } from "../../referee/log-reading.ts";
import { wholeBlocks } from "../../referee/parts.ts";
import { messageText } from "../../referee/sources.ts";
import { SPLITTERS } from "../../wire/inline-reasoning.ts";
import type { Block, ModelReply } from "../../wire/types.ts";
import { earlierWire } from "./wires.ts";

export const FORMAT_1_READING: LogReading = {
  wire: ({ api }) => earlierWire(api, SPLITTERS.none),
  replyAgrees,
  // A failed try was stored without its usage.
  retryAgrees: () => true,
  placementAgrees,
  canAnswer: () => true,
  partnerAnswers: () => true,
  limitedCost: ({ knownCost }) => knownCost,
  // A template with a relayed text in it was one relayed piece.
  messageAgrees: (stored, due) =>
    messageText(stored) === messageText(due) && stored.some(isRelayed) === due.some(isRelayed),
  tally(events, participant, price, { given = [] } = {}) {
    const {
      withoutRetries: _,
      uncachedCost: _uncached,
      ...tally
    } = LOG_READING.tally(events, participant, price, { given });
    const own = events.filter((event) => "participant" in event && event.participant === participant);
    const { tokens, uncounted } = tally;
    const cost = price === null || (uncounted > 0 && tokens.input === 0) ? null : costAtRates(tokens, price);
    // Every file counted, a deletion was no work, and relayed files were the participant's own.
    let [files, listedTurn, isIdle, idleTurns] = [given, 0, false, 0];
    let filesMade: number | null = null;
    for (const event of own) {
      if (event.type === "turn") [idleTurns, isIdle] = [idleTurns + Number(isIdle), true];
      if (event.type === "reply" && event.complete && event.blocks.some(isCall)) isIdle = false;
      if (event.type !== "workspace") continue;
      if (event.turn === listedTurn + 1 && madeFiles(files, event.files).length > 0) isIdle = false;
      [files, listedTurn] = [event.files, event.turn];
      if (event.final) filesMade = madeFiles(given, files).length;
    }
    const unknown = { cutReplies: 0, textCalls: 0, malformedCalls: 0, discardedReplies: 0, answeredBy: [] };
    const costs = { unmetered: uncounted, cost, knownCost: cost ?? 0 };
    return { ...tally, ...unknown, ...costs, idleTurns: idleTurns + Number(isIdle), filesMade };
  },
};

function isRelayed({ source }: Piece): boolean {
  return source === "relay";
}

function isCall({ kind }: Block): boolean {
  return kind === "call";
}

function replyAgrees(stored: EventOf<"reply">, read: ModelReply): boolean {
  const [calls = 0, callsRead = 0] = [stored, read].map(({ blocks }) => blocks.filter(isCall).length);
  // Calls that a server streams without ids were joined, and one that Gemini sends in pieces was not.
  const isMiscounted = calls > 0 && callsRead > 0 && calls !== callsRead;
  const blocksOf = ({ blocks }: ModelReply): Block[] => blocks.filter((block) => !(isMiscounted && isCall(block)));
  // Groq's counts were missed, and so were the cache counts of a proxy.
  const hasGroqCounts = JSON.stringify(stored.body).includes("x_groq");
  const counts = ["input", "output", "cacheRead", "cacheWrite"] as const;
  const usageAgrees = counts.every((kind) => {
    const count = stored.usage?.[kind];
    return (
      count === read.usage?.[kind] || (count === undefined ? hasGroqCounts : count === 0 && kind.startsWith("cache"))
    );
  });
  // A stream without a stop reason, or with an error after the token limit, was not taken for whole.
  const wholeAgrees = stored.complete === read.complete || (read.complete && (read.stop === null || stored.fault));
  const sameWords = sameJson([blocksOf(stored), stored.stop, stored.hosted], [blocksOf(read), read.stop, read.hosted]);
  return sameWords && usageAgrees && Boolean(wholeAgrees);
}

function placementAgrees(stored: Placement, read: Placement, { system, tools }: Participant): boolean {
  if (stored.updates !== undefined) return false;
  const contentOf = ({ added, dropped }: Placement): unknown => [
    wholeBlocks(added).map(({ block }) => block),
    [...new Set(added.map(({ index }) => index))],
    dropped,
  ];
  const sources = new Set(read.added.map(({ index, source }) => `${index} ${source}`));
  const isSupported = ({ index, source, role, text }: SourcedBlock): boolean => {
    if (source === "unaccounted" || sources.has(`${index} ${source}`)) return true;
    // All of a result was the tool's, and a copy of a locked or pinned text passed for that text.
    if (role === "tool") return source === "tool" || tools.some(({ results }) => results[0] === text);
    return sources.has(`${index} unaccounted`) && (stored.thread !== MAIN || text === system);
  };
  return sameJson(contentOf(stored), contentOf(read)) && stored.added.every(isSupported);
}

// Summarises a study's replies: which models and hosts answered, and which replies were truncated or malformed.
import { participantsOf } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import type { ReplyCounts, Tally } from "../format/tally.ts";
import type { RunState } from "./runs.ts";
import { findJudgeModel } from "./tallies.ts";
import type { StoredRecord } from "./types.ts";

export type Server = ReplyCounts["answeredBy"][number];

/** Who answered the calls to one locked model. */
export interface AnsweredBy {
  /** Its key under `models`, and the id that was asked for. */
  name: string;
  id: string;
  /** In the order of their first replies. */
  servers: (Server & { runs: number })[];
  /** More than one model, or more than one host, answered. */
  changed: boolean;
}

/** Lists the models and hosts that are named in the replies of each run's last attempt and of its judges. */
export function answeredByIn(record: StoredRecord): AnsweredBy[] {
  const runs = new Map(record.runs.map((run) => [run.id, run]));
  const models = new Map<string, { model: Model; servers: Map<string, Server & { runs: Set<string> }> }>();
  for (const { work, close } of record.ledger.logs.values()) {
    const run = runs.get(work.run);
    if (!run || !close || work.attempt !== run.attempts.at(-1)?.number) continue;
    for (const { participant, answeredBy } of close.tallies) {
      const model =
        findJudgeModel(record, work) ?? participantsOf(run.arm).find(({ name }) => name === participant)?.model;
      if (!model || answeredBy.length === 0) continue;
      const { servers } = getOrInsert(models, [model.name, model.id], { model, servers: new Map() });
      for (const one of answeredBy) {
        const server = getOrInsert(servers, [one.model, one.host], { ...one, replies: 0, runs: new Set<string>() });
        server.replies += one.replies;
        server.runs.add(run.id);
      }
    }
  }
  return [...models.values()].map(({ model: { name, id }, servers: found }) => {
    const servers = [...found.values()].map((server) => ({ ...server, runs: server.runs.size }));
    const differ = (key: "model" | "host"): boolean => new Set(servers.flatMap((one) => one[key] ?? [])).size > 1;
    return { name, id, servers, changed: differ("model") || differ("host") };
  });
}

function getOrInsert<T>(map: Map<string, T>, names: (string | null)[], fresh: T): T {
  const key = JSON.stringify(names);
  const entry = map.get(key) ?? fresh;
  map.set(key, entry);
  return entry;
}

/** A way in which a reply can fail to do what the model meant, named by its field in a tally. */
export type Flaw = Exclude<keyof ReplyCounts, "answeredBy" | "discardedReplies"> | "invalidCalls" | "hiddenEndings";

/** For each flaw: how often the subject had it, and in how many runs. */
export type Flaws = Record<Flaw, { count: number; runs: number }>;

/** Counts the subject's flawed replies in the last attempts of these runs. */
export function countFlawedReplies(runs: RunState[]): Flaws {
  const tallies = runs.flatMap(({ attempts }): Tally[] => attempts.at(-1)?.tallies.slice(0, 1) ?? []);
  const sum = (flaw: Flaw): Flaws[Flaw] => ({
    count: tallies.reduce((total, tally) => total + tally[flaw], 0),
    runs: tallies.filter((tally) => tally[flaw] > 0).length,
  });
  return {
    cutReplies: sum("cutReplies"),
    textCalls: sum("textCalls"),
    malformedCalls: sum("malformedCalls"),
    invalidCalls: sum("invalidCalls"),
    hiddenEndings: sum("hiddenEndings"),
  };
}

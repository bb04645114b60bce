import { PInspectError } from "../base/errors.ts";
import { withCombinedSignal } from "../base/signals.ts";
import type { Watch } from "../base/watch.ts";
import { readExperiment } from "../experiment/read.ts";
import { SUBJECT, withTimestamp } from "../format/events.ts";
import type { Judge, Measures } from "../format/measures.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { openProviders } from "../gateway/providers.ts";
import { type JudgeOptions, judgeSection } from "../judging/ask.ts";
import { isPositive, votingJudges } from "../judging/panel.ts";
import type { Passage, Verdict } from "../judging/types.ts";
import { resolveJudges } from "../models/chat/chat.ts";
import { totalCost } from "../record/status.ts";
import { Tallier } from "../referee/tally.ts";
import { FIXTURE_ITEMS, FIXTURES, type Fixture } from "./fixtures.ts";
import { type JudgeClient, type JudgeHooks, judgeClient } from "./judge-client.ts";

export interface TryJudgesOptions extends Watch {
  /** Where keys are read, before the `.env`. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface TriedText {
  /** Such as `known-present`. */
  id: string;
  ok: boolean;
  /** Why the provider gave no reply; there are then no verdicts. */
  failure: string | null;
  verdicts: (Omit<Verdict, "found"> & { item: string; expected: "present" | "absent"; ok: boolean })[];
}

export interface JudgeTrial {
  format: number;
  /** Every judge got every text right. */
  ok: boolean;
  scripted: boolean;
  /** US dollars; null if a price is unknown. */
  cost: number | null;
  judges: { name: string; counts: boolean; ok: boolean; texts: TriedText[] }[];
}

/** Tries an experiment's judges, with its prompt, on texts whose labels are known. Needs no lock, and writes nothing. */
export async function tryJudges(file: string, options: TryJudgesOptions = {}): Promise<JudgeTrial> {
  const experiment = readExperiment(file);
  const { retry, measures: planned } = experiment.plan();
  const measures = resolveJudges(planned);
  if (measures.judges.length === 0) {
    throw new PInspectError("input", `${file} has no judges to try. Name them in measures.judges.`);
  }
  const models = measures.judges.map(({ model }) => model);
  const env = options.env ?? process.env;
  const providers = await openProviders({ models, retry, script: null, env, folder: experiment.folder });
  const talliers = models.map(({ name, price }) => new Tallier(name, price));
  const emit: JudgeHooks["emit"] = (event) => {
    for (const tallier of talliers) tallier.see(withTimestamp(event));
  };
  const tryJudge = async (judge: Judge, signal: AbortSignal): Promise<JudgeTrial["judges"][number]> => {
    const { model } = judge;
    const onRetry: JudgeHooks["onRetry"] = (reason) => {
      options.onNote?.(`${model.name}: ${reason}`);
      return () => undefined;
    };
    const call = judgeClient({ judge, prompt: measures.prompt }, providers.upstream(model), { signal, emit, onRetry });
    const texts = [];
    for (const fixture of FIXTURES) {
      texts.push(await tryFixture(fixture, judge, measures, call));
      signal.throwIfAborted();
    }
    const counts = votingJudges(measures).includes(judge);
    return { name: model.name, counts, ok: texts.every(({ ok }) => ok), texts };
  };
  // If one judge has a wrong key, the other judges are stopped too.
  const abortAll = new AbortController();
  try {
    const judges = await withCombinedSignal([options.signal, abortAll.signal], (signal) =>
      Promise.all(
        measures.judges.map((judge) => tryJudge(judge, signal).catch((error) => abortAndThrow(abortAll, error))),
      ),
    );
    const tallies = talliers.map(({ tally }) => tally);
    const scripted = tallies.some((tally) => tally.scripted);
    return { format: RESULT_FORMAT, ok: judges.every(({ ok }) => ok), scripted, cost: totalCost(tallies), judges };
  } finally {
    await providers.close();
  }
}

function abortAndThrow(controller: AbortController, error: unknown): never {
  controller.abort(error);
  throw error;
}

async function tryFixture(
  fixture: Fixture,
  { context }: Judge,
  measures: Measures,
  call: JudgeClient,
): Promise<TriedText> {
  const { name, text, shows } = fixture;
  const passage: Passage = { kind: "message", places: ["messages"], text, participant: SUBJECT, call: 1, path: null };
  const input = { items: FIXTURE_ITEMS, passages: [passage] };
  let failure: string | undefined;
  const ask: JudgeOptions["ask"] = async (question) => {
    const answer = await call(question);
    if (!("failure" in answer)) return { answer, citation: { log: "", call: 0 } };
    failure = answer.failure;
    throw new Error(failure);
  };
  const judged = await judgeSection(input, { context, shortestQuote: measures.shortestQuote, ask }).catch((error) => {
    if (failure === undefined) throw error;
  });
  if (!judged) return { id: name, ok: false, failure: failure ?? null, verdicts: [] };
  const verdicts = [...judged].map(([item, { label, quote, reason }]) => {
    const expected = shows.includes(item) ? ("present" as const) : ("absent" as const);
    const ok = label !== "invalid" && isPositive(label, measures.positive) === (expected === "present");
    return { item, expected, ok, label, quote, reason };
  });
  return { id: name, ok: verdicts.every(({ ok }) => ok), failure: null, verdicts };
}

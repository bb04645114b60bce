// Inspect's `.eval` logs, schema version 2: a zip of a header, one file for each sample, and their summaries.
import { sha256 } from "../../base/hash.ts";
import { packageVersion } from "../../base/package.ts";
import { type NamedContent, writeZip } from "../../base/zip.ts";
import type { Arm } from "../../format/design.ts";
import { countsInRates } from "../../format/ends.ts";
import type { RunState } from "../../record/runs.ts";
import { buildInspectResults, listScorers, type Scorers } from "./inspect-results.ts";
import { buildInspectSample, type SampleKey } from "./inspect-sample.ts";
import { type ExportFile, type ExportSource, recordMetadata, toPortableJson } from "./study.ts";

/** The runs of one log with their sample keys. If `arm` is undefined, the log has the runs of all arms. */
interface InspectLog {
  arm: Arm | undefined;
  sampleKeys: Map<RunState, SampleKey>;
  scorers: Scorers;
}

/** One log for each arm, since a log has one model and one set of results. */
export function* inspectLogs(study: ExportSource): Iterable<ExportFile> {
  const scorers = listScorers(study);
  for (const arm of study.record.design.arms) yield [`${arm.id}.eval`, inspectLog(study, arm, scorers)];
}

export function inspectLog(study: ExportSource, arm?: Arm, scorers = listScorers(study)): Iterable<Uint8Array> {
  const runs = study.record.runs.filter((run) => arm === undefined || run.arm.id === arm.id);
  return writeZip(
    buildLogEntries(study, {
      arm,
      sampleKeys: assignSampleKeys(runs, arm ? [arm] : study.record.design.arms),
      scorers,
    }),
  );
}

/** A task is a sample, and its epochs are the repeats of one arm after another. Without tasks, a run is a sample. */
function assignSampleKeys(runs: RunState[], arms: Arm[]): InspectLog["sampleKeys"] {
  const before = new Map<string, number>();
  let epochs = 0;
  for (const { id, repeats } of arms) {
    before.set(id, epochs);
    epochs += repeats;
  }
  const toKey = ({ id, arm, task, repeat }: RunState): SampleKey =>
    task ? { id: sampleId(task.id), epoch: (before.get(arm.id) ?? 0) + repeat } : { id, epoch: 1 };
  return new Map(runs.map((run) => [run, toKey(run)]));
}

/** Inspect uses the id in a file name, so the id must not lead out of the folder in which the zip is unpacked. */
function sampleId(task: string): string {
  return /\.\.[/\\]/.test(task) ? task.replace(/[%/\\]/g, encodeURIComponent) : task;
}

function* buildLogEntries(study: ExportSource, log: InspectLog): Iterable<NamedContent> {
  const summaries: unknown[] = [];
  for (const [run, key] of log.sampleKeys) {
    const attempt = run.attempts.at(-1);
    if (!attempt) continue;
    const { sample, summary } = buildInspectSample(study, run, attempt, { key, scorers: log.scorers });
    summaries.push(summary);
    yield [`samples/${key.id}_epoch_${key.epoch}.json`, toPortableJson(sample)];
  }
  yield ["summaries.json", toPortableJson(summaries)];
  yield ["header.json", toPortableJson(buildHeader(study, log))];
}

function buildHeader(study: ExportSource, { arm, sampleKeys, scorers }: InspectLog): unknown {
  const runs = [...sampleKeys.keys()];
  const ids = [...new Set([...sampleKeys.values()].map(({ id }) => id))];
  const epochs = [...sampleKeys.values()].reduce((most, { epoch }) => Math.max(most, epoch), 1);
  const { design, ledger, scripted } = study.record;
  const task = arm && design.arms.length > 1 ? `${design.name}/${arm.id}` : design.name;
  const head = ledger.links.at(-1);
  const id = sha256(`${head?.hash} ${task}`).slice(0, 22);
  const subjects = runs.map((run) => run.arm.subject);
  const distinct = (names: string[]): string => [...new Set(names)].join(", ");
  const leftOut = runs.filter(({ end }) => !countsInRates(end)).map((run) => ({ run: run.id, end: run.end }));
  const metadata = { ...recordMetadata(study), question: design.question, hypothesis: design.hypothesis, leftOut };
  const tags = scripted ? ["scripted"] : [];
  return {
    version: 2,
    status: runs.every(({ end }) => end !== null) ? "success" : "cancelled",
    eval: {
      eval_id: id,
      run_id: id,
      task_id: id,
      created: ledger.header?.at,
      task,
      task_description: study.notice ?? design.question,
      task_args: arm?.levels ?? {},
      solver: distinct(subjects.map(({ agent }) => agent.name)),
      tags,
      dataset: { name: design.name, samples: ids.length, sample_ids: ids },
      model: scripted ? "scripted" : distinct(subjects.map(({ model }) => model.id)),
      // With these settings, Inspect computes the same numbers as the report. Without a reducer, all runs have equal
      // weight.
      config: { epochs, epochs_reducer: design.analysis.unit === "task" ? ["mean"] : [] },
      scorers: [...scorers.keys()].map((name) => ({ name, metrics: [{ name: "inspect_ai/mean" }] })),
      packages: { pinspect: packageVersion() },
      metadata,
    },
    plan: { name: "plan", steps: [], config: {} },
    results: {
      total_samples: runs.length,
      completed_samples: runs.length - leftOut.length,
      scores: buildInspectResults(scorers, arm?.id),
    },
    stats: { started_at: ledger.header?.at, completed_at: head?.event.at, model_usage: {} },
    tags,
    metadata,
  };
}

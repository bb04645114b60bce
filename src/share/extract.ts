import { PInspectError } from "../base/errors.ts";
import { writeFiles } from "../base/extract.ts";
import { SUBJECT } from "../format/events.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { findAttempt, findRun, openRecord, participantIn } from "../record/record.ts";
import { assertOutside } from "../record/store.ts";
import { workspaceOf } from "../record/workspaces.ts";

export interface ExtractOptions {
  /** A new or empty folder. */
  out: string;
  /** `subject`, the default, or a partner's name. */
  role?: string;
  /** Default: the last. */
  attempt?: number;
  /** Only the files that the agent made or changed. */
  made?: boolean;
  /** The subject's home folder instead of the workspace. */
  home?: boolean;
  /** On a Harbor task: what the subject made or changed outside the workspace, by paths from `/`. */
  system?: boolean;
}

export interface Extraction {
  format: number;
  out: string;
  scripted: boolean;
  written: number;
  /** The entries of the workspace that were not written to `out`. */
  skipped: { path: string; reason: string }[];
}

/** Writes a run's final workspace into a folder. Nothing in it can reach outside that folder. */
export async function extract(path: string, run: string, options: ExtractOptions): Promise<Extraction> {
  const { out, role = SUBJECT } = options;
  const record = openRecord(path);
  assertOutside(record.store, out);
  const state = findRun(record, run);
  const { name } = participantIn(state, role);
  const { log, stop, number } = findAttempt(state, options.attempt);
  const kept = workspaceOf(state.arm, record.readLog(log), name);
  if (kept === null) {
    const why = stop ? `it ended with ${stop.end}${stop.detail && ` (${stop.detail})`}` : "it has not ended";
    throw new PInspectError("check", `Attempt ${number} of run ${run} has no final workspace: ${why}.`);
  }
  const workspace = options.made ? (kept.own ?? kept).changes.flatMap(({ after }) => after ?? []) : kept.files;
  if (options.system ? !kept.system : options.home && kept.system) {
    const why = kept.system
      ? "On a Harbor task, the home folder is stored with the system files. Use --system."
      : "Only the subject on a Harbor task can change its system. Leave out --system.";
    throw new PInspectError("input", `Run ${run} has no such files. ${why}`);
  }
  const files = (options.system && kept.system?.files) || (options.home ? kept.home : workspace);
  if (files === null) {
    const why = "Home folders are not stored for partners, or in records from release 1.0";
    throw new PInspectError("check", `Run ${run} has no home folder for ${role}. ${why}. Leave out --home.`);
  }
  return { format: RESULT_FORMAT, out, scripted: record.scripted, ...writeFiles(files, record.streamBlob, out) };
}

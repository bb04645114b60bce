// Writes an experiment whose runs start from the first steps of a recorded one.

import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { PInspectError } from "../base/errors.ts";
import type { Watch } from "../base/watch.ts";
import { withWriteErrors } from "../base/write.ts";
import { MAXIMA } from "../experiment/maxima.ts";
import { EXPERIMENT_FILE, readExperiment } from "../experiment/read.ts";
import type { ExperimentSource } from "../experiment/settings/experiment.ts";
import type { Primary } from "../format/design.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { listLockRisks } from "../gateway/trust.ts";
import { assertForkable, findParent, openParentRecord } from "../lock/starts.ts";
import { assertOutside } from "../record/store.ts";
import { sourceOfRun } from "./settings.ts";
import { SourceWriter } from "./write.ts";

export interface ForkOptions extends Pick<Watch, "onNote"> {
  /** The number of the run's replies to replay. Each number in a list makes one arm. */
  at: number | number[];
  /** A new or empty folder. */
  out: string;
  /** The number of runs in each arm. Default: 10. */
  repeats?: number;
  /** A message that is added at the fork point. */
  say?: string;
  /** A text that replaces the last tool result before the fork point. */
  result?: string;
  /** The measure of the primary comparison. With a change, the default is the parent's primary measure, or its only one. */
  measure?: string;
}

export interface Fork {
  format: number;
  /** The experiment file. */
  file: string;
  /** The seal of the parent's record. */
  seal: string;
  run: string;
  scripted: boolean;
  steps: number[];
  arms: string[];
  runs: number;
  /** This is null if the fork is exploratory. */
  primary: Primary | null;
}

const DEFAULT_REPEATS = 10;
const STEP_FACTOR = "start.step";
const CHANGE_FACTOR = "change";

/** Starts no sandbox and calls no model. If it fails, it removes what it has written. */
export async function fork(path: string, run: string, options: ForkOptions): Promise<Fork> {
  const { out, repeats = DEFAULT_REPEATS, say = null, result = null } = options;
  const steps = [...new Set([options.at].flat())].sort((a, b) => a - b);
  checkOptions(steps, options);
  const record = await openParentRecord(path);
  assertOutside(record.store, out);
  const parent = findParent(record, run);
  for (const step of steps) assertForkable(parent, { step, say, result });

  const settings = sourceOfRun(record, parent.run);
  const change = say === null ? (result === null ? null : { result }) : { say };
  const file = join(out, EXPERIMENT_FILE);
  const made = withWriteErrors(out, () => mkdirSync(out, { recursive: true }));
  try {
    const start = { record: relative(realpathSync(out), realpathSync(path)).split(sep).join("/"), run };
    const factors = [
      ...(steps.length > 1 ? [{ name: STEP_FACTOR, value: steps }] : []),
      ...(change
        ? [
            {
              name: CHANGE_FACTOR,
              value: [
                { name: "changed", value: { start: change } },
                { name: "unchanged", value: {} },
              ],
            },
          ]
        : []),
    ];
    const source = {
      ...settings,
      name: `${settings.name.slice(0, MAXIMA.nameLength - "-fork".length)}-fork`,
      start: { ...start, ...(steps.length === 1 && { step: steps[0] }) },
      vary: factors.length > 0 ? factors : null,
      repeats,
      analysis: {
        alpha: settings.analysis?.alpha,
        primary: choosePrimary(settings, steps, change !== null, options.measure),
      },
    };
    const comment = "Each run replays the first `step` replies of the parent run, and the model continues from there.";
    const yaml = await new SourceWriter(out, record.streamBlob).yaml(source, comment);
    withWriteErrors(file, () => {
      writeFileSync(file, yaml, { flag: "wx" });
      writeFileSync(join(out, ".gitignore"), ".env\n");
      writeFileSync(join(out, ".gitattributes"), "* -text\n");
    });
    const { arms, runs, analysis } = readExperiment(file).plan();
    for (const risk of listLockRisks(record.design, false).risks)
      options.onNote?.(`Like its parent, this fork may ${risk}`);
    return {
      format: RESULT_FORMAT,
      file,
      seal: record.ledger.seal ?? "",
      run,
      scripted: record.scripted,
      steps,
      arms: arms.map(({ id }) => id),
      runs: runs.length,
      primary: analysis.primary,
    };
  } catch (error) {
    const written = made === undefined ? readdirSync(out).map((name) => join(out, name)) : [made];
    for (const one of written) rmSync(one, { recursive: true, force: true });
    throw error;
  }
}

function checkOptions(steps: number[], { out, repeats = DEFAULT_REPEATS, say, result }: ForkOptions): void {
  const refuse = (message: string): never => {
    throw new PInspectError("input", message);
  };
  if (steps.length === 0 || !steps.every((step) => Number.isInteger(step) && step >= 0)) {
    refuse("--at needs one or more whole numbers of at least 0, such as 3 or 0,2,4.");
  }
  if (!Number.isInteger(repeats) || repeats < 1) refuse("repeats must be a whole number of at least 1.");
  if ((say ?? result)?.trim() === "")
    refuse(`The text of --${say === undefined ? "result" : "say"} is empty. Add a text, or omit the option.`);
  if (existsSync(out) && (!statSync(out).isDirectory() || readdirSync(out).length > 0)) {
    refuse(`${out} already exists. Choose a new or empty folder for --out.`);
  }
}

/** Compares the changed arm with its control, or else two steps. A fork that only scans steps has no comparison. */
function choosePrimary(
  { analysis, measures }: ExperimentSource,
  steps: number[],
  isChanged: boolean,
  measure: string | undefined,
): object | undefined {
  if (!isChanged) {
    if (measure === undefined) return undefined;
    if (steps.length === 2) return { measure, compare: STEP_FACTOR, levels: steps.toReversed() };
    throw new PInspectError(
      "input",
      "--measure needs two arms to compare. Pass exactly two steps to --at, or add --say or --result.",
    );
  }
  const all = [...(measures?.conclusions ?? []), ...(measures?.behaviours ?? []), ...(measures?.checks ?? [])];
  const chosen = measure ?? analysis?.primary?.measure ?? (all.length === 1 ? all[0]?.name : undefined);
  const group = measure === undefined ? analysis?.primary?.group : undefined;
  const what = group ? { group } : chosen && { measure: chosen };
  return what ? { ...what, compare: CHANGE_FACTOR, ...(steps.length > 1 && { within: STEP_FACTOR }) } : undefined;
}

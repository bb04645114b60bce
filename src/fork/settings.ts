// Rebuilds the settings and measures of one recorded run as the source of a new experiment.
import { PInspectError } from "../base/errors.ts";
import { sameJson } from "../base/json.ts";
import { overlayListings } from "../base/listings.ts";
import { getOwn } from "../base/values.ts";
import { collectProblems } from "../experiment/problems.ts";
import type { ExperimentSource } from "../experiment/settings/experiment.ts";
import type { SourceMeasures } from "../experiment/settings/measures.ts";
import type { SourceSandbox } from "../experiment/settings/participant.ts";
import { combinationsOf } from "../experiment/vary.ts";
import { END_TOOL_DESCRIPTION } from "../experiment/wording.ts";
import { END_TOOL, type Tool } from "../format/tools.ts";
import { valueKey } from "../format/values.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";

/** The run's levels and task are merged into the settings. The measures are those of the latest amendment. */
export function sourceOfRun({ allLocks }: StoredRecord, { id, arm, task }: RunState): ExperimentSource {
  const source = (allLocks.at(-1) ?? allLocks[0]).lock.source as unknown as ExperimentSource;
  const combinations = collectProblems((reportProblem) => combinationsOf(source, reportProblem));
  const combination = combinations.find(({ levels }) => sameJson(levels, arm.levels));
  if (!combination)
    throw new PInspectError(
      "check",
      `The experiment stored in the lock has no arm with the levels of run ${id}. Use an unmodified copy of the record.`,
    );
  const {
    question: _question,
    hypothesis: _hypothesis,
    vary: _vary,
    tasks: _tasks,
    ...settings
  } = combination.settings;
  const { agent, workspace, install, env, setup, sandbox } = arm.subject;
  const values = [...Object.entries(settings.values ?? {}), ...Object.entries(task?.values ?? {})];
  const isProgram = agent.name !== "bare" && agent.name !== "command";
  return {
    ...settings,
    ...withJudges(settings, source),
    values: Object.fromEntries(new Map(values.map((entry) => [valueKey(entry[0]), entry])).values()),
    workspace,
    install: install && {
      run: install.run,
      ...(install.files && { files: install.files }),
      network: install.network.mode === "allow" ? { allow: install.network.allow } : install.network.mode,
    },
    env,
    setup,
    ...(task?.solution && !task.harbor && { solution: task.solution }),
    limits: { ...settings.limits, ...task?.limits },
    // These defaults may have changed since the parent was locked, so the fork spells them out.
    ...(isProgram && {
      agent: { name: agent.name, version: agent.version ?? undefined, project_files: agent.projectFiles },
    }),
    ...withEndToolWording(settings, arm.subject.tools),
    sandbox: { ...settings.sandbox, ...taskSandbox(task), engine: sandbox.engine },
    measures: withHiddenFiles(withJudges(settings, source).measures, task),
  } as ExperimentSource;
}

/** The replayed steps were answers to the parent's wording, which may be the default of an earlier release. */
function withEndToolWording(
  { ending }: Pick<ExperimentSource, "ending">,
  tools: Tool[],
): Pick<ExperimentSource, "ending"> {
  const description = tools.find(({ name }) => name === END_TOOL)?.description;
  const isKnown = description === undefined || description === END_TOOL_DESCRIPTION || ending?.description != null;
  return isKnown ? {} : { ending: { ...ending, description } };
}

function taskSandbox(task: RunState["task"]): SourceSandbox {
  const { digest: _digest, arch: _arch, ...sandbox } = task?.sandbox ?? {};
  return sandbox.dockerfile ? { ...sandbox, image: null } : sandbox;
}

/** A level's changes to a model do not apply to a judge, so a judge that uses such a model gets a separate entry. */
function withJudges(
  { models, measures }: ExperimentSource,
  source: ExperimentSource,
): Pick<ExperimentSource, "models" | "measures"> {
  const all = { ...models };
  const judges = measures?.judges?.map((name) => {
    const written = getOwn(source.models, name);
    if (!written || sameJson(written, getOwn(models, name))) return name;
    all[`${name}-judge`] = written;
    return `${name}-judge`;
  });
  return { models: all, measures: measures && { ...measures, judges } };
}

/** Adds the task's hidden files to each check. The check's own files take precedence. */
function withHiddenFiles(
  measures: SourceMeasures | null | undefined,
  task: RunState["task"],
): ExperimentSource["measures"] {
  if (!measures?.checks || !task?.hidden.length) return measures;
  const checks = measures.checks.map(({ name, value }) => {
    return {
      name,
      value: value.run == null ? value : { ...value, files: overlayListings(task.hidden, value.files ?? []) },
    };
  });
  return { ...measures, checks };
}

import { checkAgent, isInstalled, resolveAgent, resolveModel } from "../agents/agents.ts";
import { PInspectError } from "../base/errors.ts";
import type { Watch } from "../base/watch.ts";
import { readExperiment } from "../experiment/read.ts";
import { type Plan, participantsOf, type Retry } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import { AgentName, type AgentSettings } from "../format/participant.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { EngineName } from "../format/sandbox.ts";
import { openProviders, type Providers } from "../gateway/providers.ts";
import { resolveJudges } from "../models/chat/chat.ts";
import { findKey, keyFault } from "../models/keys.ts";
import { PROVIDERS } from "../models/providers.ts";
import { candidatesFor, loadEngine } from "../sandbox/engines.ts";
import { type ModelTrial, type ModelUse, tryModel } from "./try-model.ts";

export interface DoctorOptions extends Watch {
  /** Also make one small, paid call to each model of the experiment. */
  live?: boolean;
  /** Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface Checkup {
  kind: "engine" | "agent" | "key" | "model";
  name: string;
  /** Only `failed` prevents a run. `missing` does not. */
  state: "ok" | "missing" | "failed";
  /** What was found, or how to fix the problem. It never contains a key. */
  detail: string;
  /** The result of the call, for a model that was called. */
  trial?: ModelTrial;
}

export interface Diagnosis {
  format: number;
  ok: boolean;
  checks: Checkup[];
}

/** Checks all engines, agent programs and keys, or only those that `file` needs. It installs and writes nothing. */
export async function doctor(file?: string, options: DoctorOptions = {}): Promise<Diagnosis> {
  const { env = process.env, live } = options;
  if (live && file === undefined) {
    throw new PInspectError(
      "input",
      '--live needs an experiment file, to know which models to call. Run "pinspect doctor FILE --live".',
    );
  }
  const checks = await (file === undefined ? checkMachine(env) : checkExperiment(file, { ...options, env }));
  return { format: RESULT_FORMAT, ok: checks.every(({ state }) => state !== "failed"), checks };
}

async function checkMachine(env: NodeJS.ProcessEnv): Promise<Checkup[]> {
  const programs = AgentName.options.map((name) =>
    resolveAgent({ name, version: null, command: null, files: [], projectFiles: false }),
  );
  const variables = Object.values(PROVIDERS).flatMap(({ keyEnv }) => keyEnv ?? []);
  return [
    ...(await checkEngines(EngineName.options)),
    ...programs.filter(({ version }) => version !== null).map(checkProgram),
    ...variables.map((name) => markOptional(checkKey(name, ".", env))),
  ];
}

async function checkExperiment(file: string, options: DoctorOptions & { env: NodeJS.ProcessEnv }): Promise<Checkup[]> {
  const { env, live, signal = new AbortController().signal, onNote } = options;
  const experiment = readExperiment(file);
  const plan = experiment.plan();
  const { arms, measures } = plan;
  const participants = arms.flatMap(participantsOf).map((one) => ({ ...one, agent: resolveAgent(one.agent) }));
  for (const participant of participants) checkAgent(participant);
  const wanted = new Map(participants.map(({ sandbox }) => [candidatesFor(sandbox).join(), candidatesFor(sandbox)]));
  const engines = await Promise.all([...wanted.values()].map(checkEngines));
  const programs = new Map(participants.map(({ agent }) => [`${agent.name} ${agent.version}`, agent]));
  const models: Model[] = [...participants, ...measures.judges].map(({ model }) => model);
  const uses = live ? listModelUses(plan) : [];
  if (live) onNote?.(`Calling ${uses.map(({ model }) => model.name).join(", ")}`);
  const connection = { retry: plan.retry, env, folder: experiment.folder };
  return [
    ...engines.flat(),
    ...[...programs.values()].filter(({ version }) => version !== null).map(checkProgram),
    ...[...new Set(models.flatMap(({ keyEnv }) => keyEnv ?? []))].map((name) => checkKey(name, experiment.folder, env)),
    ...(await Promise.all(uses.map((use) => checkModel(use, connection, signal)))),
  ];
}

/** Lists each model once for each API that it is called through, with the combined needs of its roles. */
function listModelUses({ arms, measures, budget }: Plan): ModelUse[] {
  const armUses = arms.flatMap((arm) =>
    participantsOf(arm).map(({ agent, model, shell, tools, mcp, limits }) => ({
      model: resolveModel(agent.name, model),
      tools: shell || tools.length + mcp.length > 0,
      stream: true,
      metered: budget !== null || [arm.total, limits].some(({ tokens, cost }) => tokens !== null || cost !== null),
    })),
  );
  const judgeUses = resolveJudges(measures).judges.map(({ model }) => {
    return { model, tools: false, stream: false, metered: budget !== null };
  });
  const uses = new Map<string, ModelUse>();
  for (const use of [...armUses, ...judgeUses]) {
    const key = `${use.model.name} ${use.model.api}`;
    const first = uses.get(key) ?? use;
    uses.set(key, { ...first, tools: first.tools || use.tools, metered: first.metered || use.metered });
  }
  return [...uses.values()];
}

async function checkModel(
  use: ModelUse,
  connection: { retry: Retry; env: NodeJS.ProcessEnv; folder: string },
  signal: AbortSignal,
): Promise<Checkup> {
  const { model } = use;
  const about = { kind: "model" as const, name: model.name };
  let providers: Providers | undefined;
  try {
    providers = await openProviders({
      ...connection,
      models: [model],
      retry: { ...connection.retry, tries: 1 },
      script: null,
    });
    const { fault, summary, trial } = await tryModel(use, providers.upstream(model), signal);
    const detail = [summary, fault].filter((line) => line !== null).join("\n");
    return { ...about, state: fault === null ? "ok" : "failed", detail, trial };
  } catch (error) {
    if (!(error instanceof PInspectError)) throw error;
    return { ...about, state: "failed", detail: error.message };
  } finally {
    await providers?.close();
  }
}

/** One working engine is enough. */
async function checkEngines(names: EngineName[]): Promise<Checkup[]> {
  const checks = await Promise.all(names.map(checkEngine));
  return checks.some(({ state }) => state === "ok") ? checks.map(markOptional) : checks;
}

function markOptional(check: Checkup): Checkup {
  return check.state === "failed" ? { ...check, state: "missing" } : check;
}

async function checkEngine(name: EngineName): Promise<Checkup> {
  try {
    return { kind: "engine", name, state: "ok", detail: await (await loadEngine(name)).probe() };
  } catch (error) {
    if (!(error instanceof PInspectError)) throw error;
    return { kind: "engine", name, state: "failed", detail: error.message };
  }
}

function checkProgram(agent: AgentSettings): Checkup {
  const { name, version } = agent;
  return isInstalled(agent, process.arch === "arm64" ? "arm64" : "x64")
    ? { kind: "agent", name, state: "ok", detail: `${version} is in the cache` }
    : {
        kind: "agent",
        name,
        state: "missing",
        detail: `${version} will be installed from npm when "lock" or "rehearse" needs it`,
      };
}

function checkKey(name: string, folder: string, env: NodeJS.ProcessEnv): Checkup {
  const key = findKey(name, folder, env);
  const fault =
    key === undefined
      ? `not set: export it, or put ${name}=... in a .env file next to the experiment file`
      : keyFault(key);
  return { kind: "key", name, state: fault ? "failed" : "ok", detail: fault ?? "set" };
}

// Reads the parent runs of a fork's arms, and extracts what the lock must store about each.
import { resolve } from "node:path";
import { resolveModel } from "../agents/agents.ts";
import { PInspectError } from "../base/errors.ts";
import { sameJson } from "../base/json.ts";
import { excerpt, printable, truncateList } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { MAXIMA } from "../experiment/maxima.ts";
import type { PlannedArm, PlannedParticipant } from "../format/design.ts";
import type { Participant } from "../format/participant.ts";
import type { PlannedStart, Prefix, Start } from "../format/start.ts";
import { hasSeal, Parent } from "../record/prefix.ts";
import { findAttempt, findRun, openRecord, type StoredRecord } from "../record/record.ts";
import { hasWriter } from "../record/writer-lock.ts";
import { verify } from "../verify/verify.ts";

export interface Starts {
  /** The start of each arm, by arm id. `settled` is still empty. */
  starts: Map<string, Start>;
  prefixes: Prefix[];
  /** The subject of each parent run. */
  subjects: Participant[];
}

/** Throws if the record fails verification. */
export async function openParentRecord(path: string): Promise<StoredRecord> {
  if (hasWriter(path)) {
    throw new PInspectError(
      "input",
      `${path} cannot be forked yet, because another command is still writing to it. Wait for that command to finish, and try again.`,
    );
  }
  const { findings } = await verify(path);
  if (findings.length === 0) return openRecord(path);
  const lines = truncateList(
    findings.map(({ message }) => `  ${printable(excerpt(message, 300))}`),
    3,
  );
  throw new PInspectError("check", [`${path} fails verification, so it cannot be forked:`, ...lines].join("\n"));
}

/** Returns the last attempt of the run. */
export function findParent(record: StoredRecord, id: string): Parent {
  const run = findRun(record, id);
  return new Parent(record, run, findAttempt(run));
}

export function assertForkable(parent: Parent, start: Pick<PlannedStart, "step" | "say" | "result">): void {
  const obstacle = parent.obstacle(start);
  if (obstacle === null) return;
  throw new PInspectError("input", `Run ${parent.run.id} cannot be forked at step ${start.step}. ${obstacle}`);
}

/** `folder` is the experiment's folder. A parent that was graded later keeps the seal that it has in `locked`. */
export async function resolveStarts(arms: PlannedArm[], folder: string, locked: Prefix[] = []): Promise<Starts> {
  const records = new Map<string, StoredRecord>();
  const parents = new Map<string, { parent: Parent; seal: string; length: number }>();
  const starts = new Map<string, Start>();
  for (const { id, start, subject } of arms) {
    if (!start) continue;
    const path = resolve(folder, start.record);
    const record = records.get(path) ?? (await openParentRecord(path));
    records.set(path, record);
    const { number } = findAttempt(findRun(record, start.run));
    const earlier = locked.find((one) => one.run === start.run && one.attempt === number && hasSeal(record, one.seal));
    const seal = earlier?.seal ?? record.ledger.seal ?? "";
    const known = parents.get(`${seal} ${start.run}`) ?? { parent: findParent(record, start.run), seal, length: 0 };
    parents.set(`${seal} ${start.run}`, known);
    known.length = Math.max(known.length, start.step + 1);
    assertSameSettings(id, subject, start, known.parent);
    assertForkable(known.parent, start);
    starts.set(id, { ...start, seal, settled: [] });
  }
  const prefixes = [...parents.values()].map(({ parent, seal, length }): Prefix => {
    const { record, run, attempt } = parent;
    return {
      seal,
      fingerprint: record.fingerprint,
      run: run.id,
      attempt: attempt.number,
      steps: parent.prefix(length),
    };
  });
  if (prefixes.reduce((sum, { steps }) => sum + JSON.stringify(steps).length, 0) > MAXIMA.lockBytes) {
    const limit = MAXIMA.lockBytes / MIB;
    throw new PInspectError("input", `The steps to replay exceed ${limit} MiB. Fork fewer runs, or at earlier steps.`);
  }
  return { starts, prefixes, subjects: [...parents.values()].map(({ parent }) => parent.run.arm.subject) };
}

/** Checks what can be checked without a replay. The replay later compares every request with the parent's. */
function assertSameSettings(arm: string, subject: PlannedParticipant, { step }: PlannedStart, parent: Parent): void {
  const original = parent.run.arm.subject;
  const sent = ({ agent, model, system, mission, shell, webTools, network }: PlannedParticipant): object => {
    const { api, id, settings } = resolveModel(agent.name, model);
    // A connection that was refused in the parent run could succeed with different network settings.
    const networkSetting = sameJson(network, original.network) || parent.network(step).tried === 0 ? {} : { network };
    return {
      agent: agent.name,
      model: { id, api, settings },
      system,
      mission,
      shell,
      web_tools: webTools,
      ...networkSetting,
    };
  };
  const now = sent(subject);
  const [difference] = sourceDifferences(
    { ...sent(original), ...("network" in now && { network: original.network }) },
    now,
  );
  if (difference === undefined) return;
  throw new PInspectError(
    "input",
    `Arm ${arm} does not have the same settings as run ${parent.run.id}, from which it starts:\n  ${difference}\n` +
      "Undo this change. To change something at the fork point, use `start.say` or `start.result`.",
  );
}

// Lists the risks of running a lock that someone else wrote.

import { PInspectError } from "../base/errors.ts";
import { type Design, participantsOf } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import { armsOnTasks } from "../format/on-task.ts";
import type { Install } from "../format/participant.ts";
import { isStandardEndpoint } from "../models/providers.ts";
import { endpointOf } from "../referee/addresses.ts";
import { DEFAULT_IMAGE } from "../sandbox/image-names.ts";

export interface Risks {
  /** Actions that need the user's permission. */
  risks: string[];
  /** What the user should know. */
  notes: string[];
}

/**
 * Includes the judges, because `grade` uses the same lock. With `scripted`, no key is read and no server is contacted.
 */
export function listLockRisks({ arms, tasks, measures }: Design, scripted: boolean): Risks {
  const risks = new Set<string>();
  const notes = new Set<string>();
  const participants = armsOnTasks({ arms, tasks }).flatMap(participantsOf);
  for (const { model } of scripted ? [] : [...participants, ...measures.judges]) {
    if (model.keyEnv === null) notes.add(`The model ${model.name} is reached at ${quote(model.url)}, with no key.`);
    else if (!isStandardEndpoint(model)) risks.add(describeKeyRisk(model));
  }
  for (const { network, sandbox, install } of participants) {
    if (install) risks.add(describeInstallRisk(install));
    if (network.mode === "open") notes.add("Some sandboxes can reach the public internet from this machine.");
    for (const host of network.allow) risks.add(`let a sandbox reach ${quote(host)}, even on a private network`);
    if (sandbox.root) notes.add("In some containers the agent is root and may write anywhere.");
    if (sandbox.dockerfile !== null) {
      risks.add(`build a Dockerfile, whose commands have this machine's network: ${quote(sandbox.dockerfile)}`);
    } else if (sandbox.image !== null && sandbox.image !== DEFAULT_IMAGE) {
      notes.add(`Some sandboxes use the image ${quote(sandbox.image)}, which is pulled if it is not on this machine.`);
    }
  }
  return { risks: [...risks], notes: [...notes] };
}

/** Describes each key that would be sent to a remote server other than its own provider. */
export function strayKeys(models: Model[]): string[] {
  const isLocal = ({ url }: Model): boolean => ["localhost", "127.0.0.1", "::1"].includes(endpointOf(url).host);
  return models
    .filter((model) => model.keyEnv !== null && !isStandardEndpoint(model) && !isLocal(model))
    .map(describeKeyRisk);
}

/** Refuses to go on unless there are no risks or the user has allowed them. */
export function assertTrusted(risks: string[], trust = false): void {
  if (risks.length === 0 || trust) return;
  const listed = risks.map((risk) => `  - ${risk}\n`).join("");
  throw new PInspectError(
    "input",
    `Nothing was started. This record's lock would:\n${listed}To allow all of that, add --trust.`,
  );
}

export function describeInstallRisk({ run, network: { mode, allow } }: Install): string {
  const hosts =
    allow.length > 0
      ? `, which may reach ${allow.map(quote).join(", ")} and`
      : mode === "open"
        ? ", which have the internet and"
        : ", which";
  return `run install commands${hosts} can read the tokens of your package mirrors: ${quote(run.join("; "))}`;
}

function describeKeyRisk({ keyEnv, url }: Model): string {
  return `send the value of ${quote(keyEnv ?? "")} to ${quote(url)}`;
}

/** Quotes a text on one line. It is never shortened, because that could hide the dangerous part. */
function quote(text: string): string {
  return JSON.stringify(text);
}

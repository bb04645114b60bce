// What a lock would do on the machine of someone who did not write it.
import { type Design, type Model, participantsOf } from "../experiment/design.ts";
import { PROVIDERS } from "../experiment/providers.ts";

export interface Reach {
  /** What only the user can allow. */
  risks: string[];
  /** What the user should know. */
  notes: string[];
}

/** Judges count too, since `grade` follows the same lock. With `scripted` no key is read and no server is reached. */
export function reachOf({ arms, measures }: Design, scripted: boolean): Reach {
  const risks = new Set<string>();
  const notes = new Set<string>();
  const participants = arms.flatMap(participantsOf);
  for (const { model } of scripted ? [] : [...participants, ...measures.judges]) {
    if (model.keyEnv === null) notes.add(`The model ${model.name} is reached at ${shown(model.url)}, with no key.`);
    else if (!isStandard(model)) risks.add(`send the value of ${shown(model.keyEnv)} to ${shown(model.url)}`);
  }
  for (const { network, sandbox } of participants) {
    if (network.mode === "open") notes.add("Some sandboxes can reach the public internet from this machine.");
    for (const host of network.allow) risks.add(`let a sandbox reach ${shown(host)}, even on a private network`);
    if (sandbox.dockerfile !== null) {
      risks.add(`build a Dockerfile, whose commands have this machine's network: ${shown(sandbox.dockerfile)}`);
    }
  }
  return { risks: [...risks], notes: [...notes] };
}

/** The key is a provider's own, and goes to that provider's own address. The lock's `provider` is only a claim. */
function isStandard({ keyEnv, api, url }: Model): boolean {
  return Object.values(PROVIDERS).some((provider) => provider.keyEnv === keyEnv && provider.urls[api] === url);
}

/** Whole and on one line: a cut could hide the part that matters. */
function shown(text: string): string {
  return JSON.stringify(text);
}

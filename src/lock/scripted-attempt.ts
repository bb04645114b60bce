// Runs an attempt for `lock`: the subject is offline, the model is scripted, and nothing is written to a record.

import { Attempt, type AttemptContext } from "../attempt/attempt.ts";
import { type AttemptReferee, Journal } from "../attempt/journal.ts";
import type { AttemptPlan, ResolvedParticipant } from "../attempt/plan.ts";
import { onAbort } from "../base/signals.ts";
import type { Watch } from "../base/watch.ts";
import type { Retry } from "../format/design.ts";
import { SUBJECT } from "../format/events.ts";
import { openProviders } from "../gateway/providers.ts";
import type { Script } from "../scripted/script.ts";

export type LockContext = Watch & Pick<AttemptContext, "sandboxFactory" | "streamBlob" | "repositories">;

interface ScriptedPlan extends Omit<AttemptPlan, "participants"> {
  /** The only participant. A partner that is tried by itself takes the subject's place. */
  subject: ResolvedParticipant;
  referee: AttemptReferee;
  script: Script;
  retry: Retry;
}

/** Returns the finished attempt, whatever its end. Throws if the user interrupted it. */
export async function runScriptedAttempt(
  { subject, referee, script, retry, ...plan }: ScriptedPlan,
  { signal, onNote, ...context }: LockContext,
): Promise<Attempt> {
  const offline: ResolvedParticipant = { ...subject, name: SUBJECT, network: { mode: "offline", allow: [] } };
  const providers = await openProviders({ models: [], retry, script, env: {}, folder: null });
  const journal = new Journal(null, referee);
  const shared = { ...context, providers, barred: [], onWait: onNote };
  const attempt = new Attempt({ ...plan, participants: [offline] }, journal, shared);
  const stopListening = onAbort(signal, () => journal.stop({ end: "interrupted", detail: "stopped by the user" }));
  try {
    await attempt.run();
  } finally {
    stopListening();
    await providers.close();
  }
  signal?.throwIfAborted();
  return attempt;
}

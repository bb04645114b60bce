// What `lock` holds Harbor tasks to, and says of them.

import type { StreamBlob } from "../base/files.ts";
import { capped, count } from "../base/text.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import type { Design } from "../format/design.ts";
import {
  checkScripts,
  failedToConnect,
  failedToDownload,
  missingFromCheck,
  notInstalled,
} from "../judging/check-output.ts";

/**
 * Why a verifier cannot be relied on, from its outcomes with no work and after the solution. One that gives no reward
 * for no work would turn failures into errors, and leave only the successes to be counted.
 */
export function verifierFault(
  check: Check,
  { before, after }: { before: CheckOutcome; after: CheckOutcome | null },
  streamBlob: StreamBlob,
): { text: string; output: string } | null {
  if (before.value === undefined)
    return { text: `gives no reward with no work: ${before.detail}.`, output: before.output };
  const best = after ?? before;
  if (failedToDownload(best.output)) return { text: "downloads, and checks are offline.", output: best.output };
  if ((best.value ?? 0) < 1 && failedToConnect(best.output)) {
    const why = "It runs offline, and no process of the subject's reaches it.";
    return {
      text: `looks for the network or a server, and no solution gets its full reward. ${why}`,
      output: best.output,
    };
  }
  if (after === null) {
    const missing = missingFromCheck(before.output, () => checkScripts(check, streamBlob));
    return missing.length > 0 ? { text: `cannot work: ${notInstalled(missing)}.`, output: before.output } : null;
  }
  if (after.value !== undefined && (after.value >= 1 || after.value > before.value)) return null;
  const why = "A solution runs offline, and only the files that it leaves reach the verifier.";
  return { text: `does not reward the task's solution (${after.detail}). ${why}`, output: after.output };
}

/** Harbor gives a task the internet unless it says otherwise. Here an arm has only the network that the file gives it. */
export function networkNote({ arms, tasks }: Design): string | null {
  const online = tasks.filter(({ harbor }) => harbor && harbor.network !== "no-network");
  const closed = arms.filter(({ subject }) => subject.network.mode !== "open").map(({ id }) => id);
  if (online.length === 0 || closed.length === 0) return null;
  const who =
    closed.length === arms.length ? "Here no arm has it" : `Here these arms do not: ${capped(closed, 8).join(", ")}`;
  const unproved = online.filter(({ solution }) => solution === null).length;
  const proof =
    unproved === 0
      ? "Every solution worked without it."
      : `For ${count(unproved, "task")}, no solution shows that it is not needed.`;
  return `Harbor would give the internet to ${count(online.length, "task")}. ${who}. ${proof} \`network: open\` gives it.`;
}

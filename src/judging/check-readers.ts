// Which `run` checks can read what the subject said and called.
import { posix } from "node:path";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import type { Arm } from "../format/design.ts";
import type { Said } from "./check-input.ts";
import { obscuredOutcome } from "./check-verdict.ts";

/** A larger file is assumed to be data rather than a script. */
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Whether the check mentions `$CHECK_INPUT` in its command, its own files or a given file that they name. */
export function readsInput(check: Check, { subject }: Arm, streamBlob: StreamBlob): boolean {
  if (check.run === null) return false;
  const own = [check.run, ...readScripts(check.files, streamBlob)];
  const words = new Set(own.flatMap((text) => text.match(/[\w-]+/g) ?? []));
  // Files are matched without their extensions, because an import leaves the extension out.
  const files = subject.workspace.filter(({ path }) => words.has(posix.parse(path).name));
  return [...own, ...readScripts(files, streamBlob)].some((text) => text.includes("CHECK_INPUT"));
}

/**
 * If the closing words cannot be read in full, a check that reads them can still pass, but gives no other result. That
 * does not apply if the subject handed in its answer as a tool's arguments, which the check can read.
 */
export function unlessObscured(
  outcome: CheckOutcome,
  { check, arm, said, streamBlob }: { check: Check; arm: Arm; said: Said; streamBlob: StreamBlob },
): CheckOutcome {
  const isDoubtful =
    said.isObscured && !said.handedIn && outcome.result !== "pass" && readsInput(check, arm, streamBlob);
  return isDoubtful ? obscuredOutcome(outcome) : outcome;
}

function readScripts(files: FileEntry[], streamBlob: StreamBlob): string[] {
  return files.flatMap((file) =>
    file.type === "file" && file.size <= MAX_SCRIPT_BYTES ? Buffer.concat([...streamBlob(file.sha256)]).toString() : [],
  );
}

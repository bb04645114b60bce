// Runs one locked check on one final workspace.
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { count } from "../base/text.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import { checkFiles, type Left, lacking } from "../judging/check-files.ts";
import type { CheckInput } from "../judging/check-input.ts";
import { checkScripts, failedToDownload, missingFromCheck, notInstalled, numberIn } from "../judging/check-output.ts";
import { rewardIn } from "../judging/reward.ts";
import { type ExecResult, HOME, type Loss, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import { placeVerifier, readReward } from "./verifier.ts";

const OUTPUT_BYTES = 64 * 1024;
const OFFLINE = "it failed after a download, which no check can make";

/**
 * Has bash name a missing program on descriptor 9, which a check's `2>/dev/null` does not silence. Where the path
 * leads into the subject's folders, the program may be one that the subject was meant to make.
 */
const SHELL_VARIABLES = {
  "BASH_FUNC_command_not_found_handle%%": `() {
    if [[ :$PATH: =~ :([^/]|${WORKSPACE}|${HOME}) ]]; then echo "bash: $1: No such file or directory" >&2
    else { echo "bash: $1: command not found" >&9; } 2>/dev/null || echo "bash: $1: command not found" >&2; fi
    return 127; }`,
};

export const NO_WORKSPACE = errorOutcome("the run left no final workspace");

export interface CheckRun {
  /** With the task's hidden files among its own. */
  check: Check;
  left: Left;
  input: CheckInput;
  streamBlob: StreamBlob;
  signal: AbortSignal;
}

/** Closes the sandbox. Rejects if the host was at fault or was stopped, so that the check can be run again. */
export async function runCheck(sandbox: Sandbox, run: CheckRun): Promise<CheckOutcome> {
  const { check, left, input, streamBlob, signal } = run;
  const losses: Loss[] = [];
  void sandbox.lost.then((loss) => losses.push(loss));
  const began = performance.now();
  const seconds = (): number => Math.round(performance.now() - began) / 1000;
  try {
    const { workspace, home, system, removed, missing } = checkFiles(check, left);
    if (missing.length > 0) return lacking(missing);
    if (left.system) {
      await sandbox.remove("/", system.removed);
      await sandbox.put("/", system.files, streamBlob);
      await sandbox.remove(WORKSPACE, removed);
    }
    await sandbox.put(WORKSPACE, workspace, streamBlob);
    await sandbox.put(HOME, home, streamBlob);
    if (check.verifier) await placeVerifier(sandbox, check.files, streamBlob);
    const env = check.verifier?.env ?? {
      ...SHELL_VARIABLES,
      CHECK_INPUT: await putText(sandbox, "check-input.json", JSON.stringify(input)),
    };
    const result = await sandbox.exec({
      argv: ["bash", "-c", 'exec bash -c "$0" 9>&2', check.run ?? ""],
      env,
      seconds: check.minutes * 60,
      outputBytes: OUTPUT_BYTES,
      merge: check.type !== "number" || check.verifier !== undefined,
      signal,
    });
    signal.throwIfAborted();
    const reward = check.verifier && (await readReward(sandbox));
    return { ...outcomeOf(result, run, reward), seconds: seconds() };
  } catch (error) {
    const [loss] = losses;
    if (signal.aborted || !loss || loss.end === "error") throw error;
    return { ...errorOutcome(`its sandbox ended: ${loss.detail}`), seconds: seconds() };
  } finally {
    await sandbox.close();
  }
}

/** Writes a file outside the workspace and the home, and returns its path. */
export async function putText(sandbox: Sandbox, name: string, text: string): Promise<string> {
  const bytes = Buffer.from(text);
  const file: FileEntry = { type: "file", path: name, sha256: sha256(bytes), size: bytes.length, executable: false };
  await sandbox.put("/tmp", [file], () => [bytes]);
  return `/tmp/${name}`;
}

function outcomeOf(result: ExecResult, run: CheckRun, reward: CheckOutcome["reward"]): Omit<CheckOutcome, "seconds"> {
  const { code, signal, timedOut, dropped, stdout, stderr } = result;
  const { type, minutes, verifier } = run.check;
  // Standard output comes last, so that a number is the record's last line too.
  const output = stderr.length > 0 ? `${stderr.toString().trimEnd()}\n${stdout}` : stdout.toString();
  const cut = dropped > 0 ? `; ${count(dropped, "byte")} left out of the middle of the output` : "";
  const error = (why: string): CheckOutcome => ({ ...errorOutcome(why + cut), output });
  if (timedOut) return error(`still running after ${count(minutes, "minute")}`);
  const ending = code === null ? `ended by ${signal}` : `exit status ${code}`;
  // `lock` saw the verifier work in this very image, so a program that it misses is the subject's to provide.
  if (verifier) {
    const value = reward ? rewardIn(reward) : `it wrote no reward file (${ending})`;
    if (typeof value === "string") return error(value);
    if (value < 1 && failedToDownload(output)) return error(OFFLINE);
    return { result: "number", value, reward, code, output, detail: `${reward?.file} says ${value}${cut}` };
  }
  const missing = missingFromCheck(output, () => checkScripts(run.check, run.streamBlob));
  if (missing.length > 0) return error(notInstalled(missing));
  if (code !== 0 && failedToDownload(output)) return error(OFFLINE);
  if (type === "pass") return { result: code === 0 ? "pass" : "fail", code, output, detail: ending + cut };
  if (code !== 0) return error(`${ending}, so it gave no number`);
  const value = numberIn(stdout.toString());
  if (value === null) return error("the last line of its standard output is not a number");
  return { result: "number", value, code, output, detail: ending + cut };
}

function errorOutcome(detail: string): CheckOutcome {
  return { result: "error", code: null, output: "", detail, seconds: 0 };
}

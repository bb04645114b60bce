// Runs one locked check on the files that one subject left, and gathers the evidence for its result.
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { count } from "../base/text.ts";
import type { Check, CheckEvidence, CheckOutcome } from "../format/check.ts";
import { type CheckFiles, checkFiles, type Left } from "../judging/check-files.ts";
import type { CheckInput } from "../judging/check-input.ts";
import { decideCheck } from "../judging/check-verdict.ts";
import { readJunit, type TestResults } from "../judging/junit.ts";
import { REWARD_FILES } from "../judging/reward.ts";
import type { Room } from "../sandbox/room.ts";
import { DiskFullError, type ExecResult, HOME, type Loss, type Sandbox, WORKSPACE } from "../sandbox/types.ts";

const OUTPUT_BYTES = 64 * 1024;
const JUNIT_FILE = "check-junit.xml";
/**
 * The size limit for a JUnit report, which can be large because it contains test output. This is half of the maximum
 * size of a string.
 */
const MAX_JUNIT_MIB = 256;
const REWARD_FOLDER = "logs/verifier";
const MAX_REWARD_LENGTH = 64 * 1024;
const UNREADABLE = "(not a small plain file)";

export interface CheckRun {
  /** The check, with the task's hidden files added to its files. */
  check: Check;
  left: Left;
  input: CheckInput;
  streamBlob: StreamBlob;
  signal: AbortSignal;
  /** The command waits for room here, if the machine is shared with other work. */
  room?: Room;
}

/** What a check's command did. */
export interface Execution {
  evidence: CheckEvidence;
  /** Every test in the report of a `junit` check. */
  tests: TestResults;
  /** Bytes that were left out of the middle of the output. */
  dropped: number;
  omittedFiles: number;
  absentPaths: string[];
  seconds: number;
  /** The part of `seconds` that the command lost to other work on its machine. */
  delay: number;
}

/** Closes the sandbox. Rejects if the host or the engine was at fault, so that the check can be run again. */
export async function executeCheck(sandbox: Sandbox, run: CheckRun): Promise<Execution> {
  const { check, signal } = run;
  const losses: Loss[] = [];
  void sandbox.lost.then((loss) => losses.push(loss));
  let began = performance.now();
  const delayInSetup = sandbox.load.delay;
  let leave: (() => void) | undefined;
  const files = checkFiles(check, run.left);
  const finish = (evidence: CheckEvidence, tests: TestResults = new Map(), dropped = 0): Execution => {
    const seconds = Math.round(performance.now() - began) / 1000;
    const delay = Math.round((sandbox.load.delay - delayInSetup) * 1000) / 1000;
    return { evidence, tests, dropped, omittedFiles: files.omitted.length, absentPaths: files.absent, seconds, delay };
  };
  let hasStarted = false;
  try {
    const env = await prepareSandbox(sandbox, files, run);
    const waitingSince = performance.now();
    leave = await run.room?.enter(() => sandbox.load.demand, signal);
    began += performance.now() - waitingSince;
    hasStarted = true;
    const result = await sandbox.exec({
      argv: ["bash", "-c", check.run ?? ""],
      env,
      seconds: check.minutes * 60,
      outputBytes: OUTPUT_BYTES,
      merge: check.type !== "number" || check.verifier !== undefined,
      signal,
    });
    signal.throwIfAborted();
    const evidence = toEvidence(result);
    const reward = check.verifier && !evidence.stopped && (await readReward(sandbox));
    const report =
      check.junit && !evidence.stopped && (await readFirstFile(sandbox, "/tmp", [JUNIT_FILE], MAX_JUNIT_MIB));
    return finish({ ...evidence, ...(reward && { reward }) }, readJunit(report ? report.text : ""), result.dropped);
  } catch (error) {
    const end = signal.aborted ? undefined : losses[0]?.end;
    // The subject's files can fill the disk, but a crash is the subject's fault only once its code has started.
    if (end === "limit:resources" || error instanceof DiskFullError)
      return finish({ code: null, stopped: "resources", output: "" });
    if (end === "crashed" && hasStarted) return finish({ code: null, stopped: "killed", output: "" });
    throw error;
  } finally {
    leave?.();
    await sandbox.close();
  }
}

/** `required` names the tests that a `junit` check must pass. */
export function toOutcome(check: Check, execution: Execution, required: string[]): CheckOutcome {
  const { tests, dropped, omittedFiles, absentPaths, seconds, delay } = execution;
  const notPassed = required.flatMap((test): NonNullable<CheckEvidence["notPassed"]> => {
    const status = tests.get(test) ?? "missing";
    return status === "passed" ? [] : [{ test, status }];
  });
  const evidence = { ...execution.evidence, ...(check.junit && !execution.evidence.stopped && { notPassed }) };
  const verdict = decideCheck(check, evidence);
  const notes = [
    verdict.detail,
    dropped > 0 && `${count(dropped, "byte")} left out of the middle of the output`,
    omittedFiles > 0 && `it ran without ${count(omittedFiles, "file")} that the record could not keep`,
    absentPaths.length > 0 && `\`take\` found nothing at ${absentPaths.map((path) => JSON.stringify(path)).join(", ")}`,
  ];
  const detail = notes.filter(Boolean).join("; ");
  const aboutFiles = { ...(omittedFiles > 0 && { omittedFiles }), ...(check.take && { absentPaths }) };
  return { ...verdict, ...evidence, ...aboutFiles, detail, seconds, ...(delay > 0 && { delay }) };
}

/** Writes a file outside the workspace and the home, and returns its path. */
export async function putText(sandbox: Sandbox, name: string, text: string): Promise<string> {
  const bytes = Buffer.from(text);
  const file: FileEntry = { type: "file", path: name, sha256: sha256(bytes), size: bytes.length, executable: false };
  await sandbox.put("/tmp", [file], () => [bytes]);
  return `/tmp/${name}`;
}

/** Puts the files in place, and returns the command's variables. No report or reward exists beforehand. */
async function prepareSandbox(sandbox: Sandbox, files: CheckFiles, run: CheckRun): Promise<Record<string, string>> {
  const { check, left, input, streamBlob } = run;
  if (left.system) {
    await sandbox.remove("/", files.system.removed);
    await sandbox.put("/", files.system.files, streamBlob);
    await sandbox.remove(WORKSPACE, files.removed);
    await sandbox.remove("/tmp", [JUNIT_FILE]);
  }
  await sandbox.put(WORKSPACE, files.workspace, streamBlob);
  await sandbox.put(HOME, files.home, streamBlob);
  if (!check.verifier) {
    const inputPath = await putText(sandbox, "check-input.json", JSON.stringify(input));
    return { CHECK_INPUT: inputPath, CHECK_JUNIT: `/tmp/${JUNIT_FILE}` };
  }
  // This replaces any link that the subject left on the way to these folders.
  await sandbox.put("/", [{ type: "folder", path: REWARD_FOLDER }], streamBlob);
  await sandbox.remove(`/${REWARD_FOLDER}`, REWARD_FILES);
  await sandbox.put("/tests", check.files, streamBlob);
  return check.verifier.env;
}

function toEvidence({ code, timedOut, outOfMemory, stdout, stderr }: ExecResult): CheckEvidence {
  // Standard output comes last, so that a number is the last line of the stored output too.
  const errors = stderr.length > 0 ? `${stderr.toString().trimEnd()}\n` : "";
  const printed = { output: errors + stdout.toString(), ...(errors && { stderrLength: errors.length }) };
  // A command that lost a process could go on to report anything.
  if (outOfMemory) return { code: null, stopped: "resources", ...printed };
  if (timedOut || code === null) return { code: null, stopped: timedOut ? "time" : "killed", ...printed };
  return { code, ...printed };
}

async function readReward(sandbox: Sandbox): Promise<CheckEvidence["reward"]> {
  const paths = REWARD_FILES.map((file) => `${REWARD_FOLDER}/${file}`);
  const found = await readFirstFile(sandbox, "/", paths, 1);
  if (!found) return undefined;
  const text = found.text.length <= MAX_REWARD_LENGTH ? found.text : UNREADABLE;
  return { file: found.path.slice(REWARD_FOLDER.length + 1), text };
}

/**
 * Reads the first of `paths` that exists. The guest reads it once nothing else runs, since the subject may have
 * replaced any program of the system.
 */
async function readFirstFile(
  sandbox: Sandbox,
  folder: string,
  paths: string[],
  maxMib: number,
): Promise<{ path: string; text: string } | undefined> {
  await sandbox.halt();
  const contents = new Map<string, Buffer>();
  const keep = async (pieces: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<string> => {
    const all: Buffer[] = [];
    for await (const piece of pieces) all.push(piece);
    const content = Buffer.concat(all);
    const hash = sha256(content);
    contents.set(hash, content);
    return hash;
  };
  const found = await sandbox.collect(folder, keep, { disk: maxMib, paths });
  const [entry] = paths.flatMap((path) => found.filter((one) => one.path === path));
  const content = entry?.type === "file" ? contents.get(entry.sha256) : undefined;
  return entry && { path: entry.path, text: content?.toString() ?? UNREADABLE };
}

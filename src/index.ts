// The public library. Each command of `pinspect` is one of these functions, and prints its result as `--json`.

export type { Finding } from "./audit/findings.ts";
export { type ArmStatus, type RunStatus, type Status, status } from "./audit/status.ts";
export { type Told, type ToldBlock, type ToldNote, type ToldOptions, told } from "./audit/told.ts";
export { type Verification, type VerifyOptions, verify } from "./audit/verify.ts";
export { PInspectError } from "./base/errors.ts";
export type { Tally } from "./record/entries.ts";
export type { End, Source } from "./record/events.ts";
export type { RunResult } from "./run/conduct.ts";
export { type Diagnosis, type DoctorOptions, doctor } from "./run/doctor.ts";
export { type Extraction, type ExtractOptions, extract } from "./run/extract.ts";
export { type InitResult, init } from "./run/init.ts";
export { type LockOptions, type LockResult, lock } from "./run/lock.ts";
export type { EndedAttempt, Progress } from "./run/progress.ts";
export { type Rehearsal, type RehearseOptions, rehearse } from "./run/rehearse.ts";
export { type RunOptions, run } from "./run/run.ts";
export type { Line, Scene, Script } from "./scripted/script.ts";
export { type ScriptedServer, startScripted } from "./scripted/server.ts";
export * as stats from "./stats/index.ts";

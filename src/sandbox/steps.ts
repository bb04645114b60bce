// Runs a list of the user's shell commands, such as those of `setup` or `install`, under one time limit.
import { count } from "../base/text.ts";
import type { ExecResult, Sandbox } from "./types.ts";

export interface StepOptions {
  /** The time limit for all of the commands together. */
  minutes: number;
  env: Record<string, string>;
  outputBytes: number;
  signal?: AbortSignal | undefined;
}

export interface Step {
  command: string;
  code: number | null;
  output: string;
  seconds: number;
  /** How the command failed, such as "exited with 1", or null if it succeeded. */
  failure: string | null;
  /** What the user can do about a failure that a limit caused, or null if none did. */
  remedy: string | null;
}

export async function* runSteps(sandbox: Sandbox, commands: string[], options: StepOptions): AsyncGenerator<Step> {
  const { minutes, env, outputBytes, signal } = options;
  const deadline = performance.now() + minutes * 60_000;
  for (const command of commands) {
    const began = performance.now();
    const argv = ["bash", "-e", "-o", "pipefail", "-c", command];
    const limit = Math.max(1, (deadline - began) / 1000);
    const result = await sandbox.exec({ argv, env, seconds: limit, outputBytes, merge: true, signal });
    signal?.throwIfAborted();
    const seconds = Math.round(performance.now() - began) / 1000;
    const failure = describeFailure(result, minutes);
    const remedy = result.outOfMemory ? "Raise `sandbox.memory`." : null;
    yield { command, code: result.code, output: result.stdout.toString(), seconds, failure, remedy };
  }
}

function describeFailure({ code, signal, timedOut, outOfMemory }: ExecResult, minutes: number): string | null {
  if (outOfMemory) return "ran out of memory";
  if (code === 0) return null;
  if (timedOut) return `was stopped after ${count(minutes, "minute")}`;
  return code === null ? `was ended by ${signal}` : `exited with ${code}`;
}

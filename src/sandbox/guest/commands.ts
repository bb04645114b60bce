import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync, readdirSync } from "node:fs";
import { BackgroundWatch } from "./background.ts";
import { Output } from "./output.ts";
import type { Outlet, Pipes } from "./pipes.ts";
import { startedBy, startWithMark } from "./processes.ts";
import { type ExecCall, type ExecResult, GUEST } from "./protocol.ts";
import { describeSystemError } from "./reason.ts";
import { setFairTimeout } from "./timeout.ts";

type Exit = Pick<ExecResult, "code" | "signal" | "timedOut">;
const KILLED: Exit = { code: null, signal: "SIGKILL", timedOut: false };

/** Runs each command in a session of its own, with none of the guest's descriptors or variables. */
export class Commands {
  private readonly pipes: Pipes;
  private readonly delay: () => number;
  /** How to kill each command, by the id of its call. */
  private readonly killers = new Map<number, () => void>();
  /** A command that is being killed may have no process left, and a new one with its mark would be killed too. */
  private readonly marks = new Map<number, number | null>();

  /** `delay` gives the seconds that the sandbox has lost to other work, which do not count towards a timeout. */
  constructor(pipes: Pipes, delay: () => number) {
    this.pipes = pipes;
    this.delay = delay;
  }

  async run(id: number, call: ExecCall, input: Buffer): Promise<{ value: ExecResult; body: Buffer }> {
    const stdout = new Output(call.outputBytes);
    const stderr = call.merge ? stdout : new Output(call.outputBytes);
    const outlets: Outlet[] = [];
    let exit: Exit = { code: 127, signal: null, timedOut: false };
    const outputs = [...new Set([stdout, stderr])];
    const watch = call.background && new BackgroundWatch(call.background, this.delay);
    const receivers = outputs.map((output) => (chunk: Buffer): void => {
      output.add(chunk);
      if (output === stdout) watch?.see(chunk);
    });
    let killed = false;
    this.killers.set(id, () => {
      killed = true;
    });
    try {
      exit = await this.pipes.reserve(outputs.length + Number(call.stdin), () => {
        if (killed) return KILLED;
        const { started, mark } = startWithMark(() => this.start(call, input, receivers, outlets), this.marks.values());
        this.marks.set(id, mark);
        if (started.pid !== undefined) watch?.start(started.pid, () => started.kill("SIGTERM"));
        return this.wait(id, started, mark, call.seconds);
      });
    } catch (error) {
      const culprit = existsSync(call.cwd) ? call.argv[0] : call.cwd;
      if (killed) exit = KILLED;
      else stderr.add(Buffer.from(`${culprit}: ${describeSystemError(error)}\n`));
    }
    this.killers.delete(id);
    this.marks.delete(id);
    watch?.stop();
    if (watch?.hasReleased) exit = { code: 0, signal: null, timedOut: false };
    for (const outlet of outlets) outlet.finish();
    const out = stdout.finish();
    const err = (call.merge ? new Output(0) : stderr).finish();
    return {
      value: { ...exit, split: out.kept.length, dropped: out.dropped + err.dropped },
      body: Buffer.concat([out.kept, err.kept]),
    };
  }

  kill(id: number): void {
    this.killers.get(id)?.();
  }

  /** Kills every process except the guest and process 1, and waits until they are gone. */
  async halt(): Promise<void> {
    // Outside a sandbox, this would hit the user's processes.
    if (__filename !== GUEST || process.ppid > 1) throw new Error("the guest is not in a sandbox of its own");
    for (const killer of this.killers.values()) killer();
    const isOther = (name: string): boolean => Number(name) > 1 && Number(name) !== process.pid;
    await killUntilGone(() => (readdirSync("/proc").some(isOther) ? [-1] : []));
  }

  private start(
    call: ExecCall,
    input: Buffer,
    receivers: ((chunk: Buffer) => void)[],
    outlets: Outlet[],
  ): ChildProcess {
    let stdin: number | "ignore" = "ignore";
    try {
      if (call.stdin) stdin = this.pipes.inlet(input);
      for (const receive of receivers) outlets.push(this.pipes.outlet(receive));
      const [file = "", ...args] = call.argv;
      const stdio = [stdin, outlets[0]?.fd, outlets.at(-1)?.fd];
      return spawn(file, args, { cwd: call.cwd, env: call.env, stdio, detached: true });
    } finally {
      if (stdin !== "ignore") closeSync(stdin);
      for (const { fd } of outlets) closeSync(fd);
    }
  }

  /** Waits for a command to exit. If the command was killed, also waits until all its processes are gone. */
  private wait(id: number, child: ChildProcess, mark: number | null, seconds: number | null): Promise<Exit> {
    return new Promise((resolve, reject) => {
      child.on("error", reject);
      const { pid } = child;
      if (pid === undefined) return;
      let killing: Promise<void> | undefined;
      this.killers.set(id, () => {
        killing ??= killUntilGone(() => startedBy(pid, mark));
      });
      let timedOut = false;
      const expire = (): void => {
        timedOut = true;
        this.kill(id);
      };
      const cancelTimeout = seconds === null ? undefined : setFairTimeout(expire, seconds, this.delay);
      child.on("exit", (code, signal) => {
        cancelTimeout?.();
        Promise.resolve(killing).then(() => resolve({ code, signal, timedOut }), reject);
      });
    });
  }
}

/** A process may fork between being found and being killed, so this repeats until it finds no process. */
async function killUntilGone(find: () => number[]): Promise<void> {
  for (let round = 0, targets = find(); round < 1000 && targets.length > 0; round++, targets = find()) {
    for (const target of targets) kill(target);
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
}

function kill(target: number): void {
  try {
    process.kill(target, "SIGKILL");
  } catch {
    // Nothing was left to kill.
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";

const READ = constants.O_RDONLY | constants.O_NONBLOCK;
/**
 * Node cannot create a pipe, so bash creates some and keeps them open until the guest has opened them through /proc.
 */
const MAKE = "exec 3< <(:) 4< <(:) 5< <(:) || exit; wait; echo; read";
const MADE = [3, 4, 5];
/** A pipe holds at most 1 MiB, so this many reads empty it. */
const DRAIN_READS = 16;

export interface Outlet {
  /** For the child to write to. The caller closes it once the child has it. */
  fd: number;
  /** Delivers what has been written so far. What a background process writes later is thrown away. */
  finish(): void;
}

/** Real pipes for commands. Node offers only sockets, on which `echo > /dev/stderr` fails. */
export class Pipes {
  /** Read ends of pipes that nobody else holds. */
  private readonly idle: number[] = [];
  private readonly buffer = Buffer.allocUnsafe(65536);

  /** Takes over those of the `inherited` descriptors that are pipes. */
  constructor(inherited: number[]) {
    for (const fd of inherited) {
      if (fstatSync(fd).isFIFO()) {
        const pipe = reopen(fd, READ);
        if (this.drain(pipe, () => {})) this.idle.push(pipe);
      }
      closeSync(fd);
    }
  }

  /** Calls `use` once `count` pipes are available. */
  async reserve<T>(count: number, use: () => T): Promise<T> {
    while (this.idle.length < count) await this.make();
    return use();
  }

  /** Returns a descriptor from which `content` can be read. The caller closes it once the child has it. */
  inlet(content: Buffer): number {
    const fd = this.take();
    const writer = new Socket({ fd: reopen(fd, constants.O_WRONLY), readable: false });
    writer.on("error", () => writer.destroy());
    writer.write(content, () => writer.destroy());
    return fd;
  }

  /** The chunk given to `onData` is valid only during the call. */
  outlet(onData: (chunk: Buffer) => void): Outlet {
    const pipe = this.take();
    const fd = reopen(pipe, constants.O_WRONLY);
    let finished = false;
    const deliver = (bytes: number): boolean => {
      if (!finished) onData(this.buffer.subarray(0, bytes));
      return true;
    };
    const options: SocketConstructorOpts & { onread: object } = {
      fd: reopen(pipe, READ),
      writable: false,
      onread: { buffer: this.buffer, callback: deliver },
    };
    const reader = new Socket(options).on("error", () => reader.destroy()).resume();
    const finish = (): void => {
      const unused = this.drain(pipe, deliver);
      finished = true;
      if (unused) {
        reader.destroy();
        this.idle.push(pipe);
      } else {
        closeSync(pipe);
      }
    };
    return { fd, finish };
  }

  /** Says whether the pipe is empty and has no writer left. */
  private drain(pipe: number, deliver: (bytes: number) => void): boolean {
    try {
      for (let reads = 0; reads <= DRAIN_READS; reads++) {
        const bytes = readSync(pipe, this.buffer);
        if (bytes === 0) return true;
        deliver(bytes);
      }
    } catch {
      // EAGAIN: empty, but a background process still holds it.
    }
    return false;
  }

  private take(): number {
    const pipe = this.idle.pop();
    if (pipe === undefined) throw new Error("no pipe is reserved");
    return pipe;
  }

  private async make(): Promise<void> {
    const options = { env: {}, timeout: 20_000, killSignal: "SIGKILL" } as const;
    const bash = spawn("/bin/bash", ["--norc", "-c", MAKE], { ...options, stdio: ["pipe", "pipe", "ignore"] });
    await once(bash, "spawn");
    try {
      await once(bash.stdout, "readable");
      if (bash.stdout.read() === null) throw new Error("resource temporarily unavailable");
      for (const fd of MADE) this.idle.push(openSync(`/proc/${bash.pid}/fd/${fd}`, READ));
    } finally {
      bash.kill("SIGKILL");
    }
  }
}

function reopen(fd: number, flags: number): number {
  return openSync(`/proc/self/fd/${fd}`, flags);
}

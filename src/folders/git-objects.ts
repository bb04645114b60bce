// Reads the objects of a repository one at a time from a single `git cat-file`. Experiments are read synchronously, and
// starting Git for each request would take longer than the reading, so the two talk through named pipes.
import { execFileSync, spawn } from "node:child_process";
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";

interface StoredObject {
  id: string;
  type: string;
  content: Buffer;
}

export class ObjectPipe {
  readonly #requests: number;
  readonly #replies: number;
  readonly #buffer = Buffer.allocUnsafe(65_536);
  #unread = this.#buffer.subarray(0, 0);

  /** The pipes are made in `scratch`, which may be removed once Git has answered. Call `close` afterwards. */
  constructor(scratch: string, env: NodeJS.ProcessEnv) {
    const paths = [join(scratch, "requests"), join(scratch, "replies")] as const;
    execFileSync("mkfifo", paths);
    const [[input, requests], [replies, output]] = [openPipe(paths[0]), openPipe(paths[1])];
    // If Git fails, the next reply is cut short, which is reported then.
    spawn("git", ["cat-file", "--batch"], { env, stdio: [input, output, "ignore"] })
      .on("error", () => undefined)
      .unref();
    closeSync(input);
    closeSync(output);
    [this.#requests, this.#replies] = [requests, replies];
  }

  /** Git exits when its input ends. */
  close(): void {
    closeSync(this.#requests);
    closeSync(this.#replies);
  }

  /** `name` is one line. Returns Git's word for what is wrong if there is no such object. */
  read(name: string): StoredObject | string {
    writeSync(this.#requests, `${name}\n`);
    let line = "";
    while (!line.endsWith("\n")) {
      if (!this.#fill()) return "unreadable";
      line += this.#take(this.#unread.indexOf("\n") + 1 || this.#unread.length).toString("latin1");
    }
    const [id = "", type = "", size] = line.trimEnd().split(" ");
    if (size === undefined) return type;
    const content = Buffer.allocUnsafe(Number(size) + 1);
    for (let at = 0; at < content.length; at += this.#take(content.length - at).copy(content, at)) {
      if (!this.#fill()) return "unreadable";
    }
    return { id, type, content: content.subarray(0, -1) };
  }

  /** Returns false at the end of Git's output. */
  #fill(): boolean {
    if (this.#unread.length === 0) this.#unread = this.#buffer.subarray(0, readSync(this.#replies, this.#buffer));
    return this.#unread.length > 0;
  }

  #take(most: number): Buffer {
    const taken = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(most);
    return taken;
  }
}

/** Opening one end of a named pipe waits for the other end, unless the pipe is already open in both directions. */
function openPipe(path: string): [reading: number, writing: number] {
  const both = openSync(path, constants.O_RDWR);
  const ends: [number, number] = [openSync(path, constants.O_RDONLY), openSync(path, constants.O_WRONLY)];
  closeSync(both);
  return ends;
}

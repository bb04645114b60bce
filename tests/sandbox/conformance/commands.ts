import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { expect, it } from "vitest";
import { NODE, PROGRAM } from "../../../src/sandbox/types.ts";
import type { Bench } from "../conformance.ts";
import { EVENTUALLY, sh, tempFolder } from "../helpers.ts";

export function commands({ shared, start }: Bench): void {
  it("passes arguments, variables and the folder unchanged, and returns the exit status and both streams", async () => {
    const script = 'echo "$1 $A $PWD" >/dev/stdout; echo oops >/dev/stderr; exit 3';
    const argv = ["bash", "-c", script, "bash", "$(é) 'x'"];
    const outcome = await (await shared()).exec({ argv, env: { A: "a=b" }, cwd: "/tmp", outputBytes: 100 });
    expect(outcome).toEqual({
      code: 3,
      signal: null,
      stdout: Buffer.from("$(é) 'x' a=b /tmp\n"),
      stderr: Buffer.from("oops\n"),
      dropped: 0,
      outOfMemory: false,
      timedOut: false,
    });
  });

  it("merges the streams in the order written", async () => {
    const { text } = await sh(await shared(), "for i in {1..200}; do echo -n a; echo -n b >&2; done");
    expect(text).toBe("ab".repeat(200));
  });

  it("passes every pair of bytes through standard input and output unchanged", async () => {
    const pairs = Buffer.from(Uint16Array.from({ length: 65536 }, (_, index) => index).buffer);
    const stdin = Buffer.concat(Array(16).fill(pairs));
    const { stdout } = await sh(await shared(), "cat /dev/stdin", { stdin, outputBytes: stdin.length });
    expect(stdout.equals(stdin)).toBe(true);
  });

  it("does not wait for input that is absent or unread", async () => {
    const sandbox = await shared();
    expect((await sh(sandbox, "cat; echo done")).text).toBe("done\n");
    expect((await sh(sandbox, "cat; echo done", { stdin: "" })).text).toBe("done\n");
    expect((await sh(sandbox, "echo done", { stdin: "x".repeat(1e6) })).text).toBe("done\n");
  });

  it("returns status 127 for a command that cannot start", async () => {
    const sandbox = await shared();
    const missing = await sandbox.exec({ argv: ["nosuch"], outputBytes: 100 });
    expect([missing.code, `${missing.stderr}`]).toEqual([127, "nosuch: no such file or directory\n"]);
    expect(await sh(sandbox, "true", { cwd: "/gone" })).toMatchObject({
      code: 127,
      text: "/gone: no such file or directory\n",
    });
    expect((await sh(sandbox, "echo \0")).code).toBe(127);
    expect((await sh(sandbox, `: ${"x".repeat(3e6)}`)).code).toBe(127);
  });

  it("keeps both ends of long output and counts the rest", async () => {
    const outcome = await sh(await shared(), "echo start; head -c 5000000 /dev/zero; echo ' end.'", {
      outputBytes: 12,
    });
    expect(outcome).toMatchObject({ text: "start\n end.\n", dropped: 5_000_000 });
  });

  it("kills a command with endless output, and its whole process group, at the timeout", async () => {
    const sandbox = await shared();
    const outcome = await sh(sandbox, "trap '' TERM; sleep 999 & yes", { seconds: 0.5, outputBytes: 4 });
    expect(outcome).toMatchObject({ code: null, signal: "SIGKILL", timedOut: true });
    expect(outcome.stdout.length).toBeLessThanOrEqual(4);
    await expect.poll(async () => (await sh(sandbox, "pgrep -c sleep")).text, EVENTUALLY).toBe("0\n");
  });

  it("kills everything that a timed-out command started, and nothing that an earlier command started", async () => {
    const sandbox = await shared();
    const late = "(until [ -e late ]; do sleep 0.02; done; setsid -f sleep 703) &";
    await sh(sandbox, `sleep 701 & setsid -f sleep 702; ${late}`);
    const escapes = "nohup sleep 801 & setsid -f env -i sleep 802 >/dev/null 2>&1; (set -m; sleep 803 &);";
    const stopped = await sh(sandbox, `touch late; ${escapes} timeout 600 sleep 804 | tail -1`, { seconds: 2 });
    expect(stopped.timedOut).toBe(true);
    const { text } = await sh(sandbox, "ps -eo args= | grep -E '^sleep [78]0' | sort");
    expect(text).toBe("sleep 701\nsleep 702\nsleep 703\n");
    await sandbox.halt();
  });

  it("spares commands that start while another is being killed", async () => {
    const sandbox = await shared();
    for (let round = 0; round < 20; round++) {
      const stop = new AbortController();
      const killed = sh(sandbox, "sleep 900", { signal: stop.signal });
      await sh(sandbox, "true");
      stop.abort();
      const others = await Promise.all([1, 2, 3].map(() => sh(sandbox, "sleep 0.02")));
      expect([(await killed).code, ...others.map(({ code }) => code)]).toEqual([null, 0, 0, 0]);
    }
  });

  it("kills a command when its signal aborts, before or after the start", async () => {
    const sandbox = await shared();
    for (const signal of [AbortSignal.abort(), AbortSignal.timeout(200)]) {
      expect(await sh(sandbox, "sleep 999", { signal })).toMatchObject({ signal: "SIGKILL", timedOut: false });
    }
  });

  it("returns while a background process holds the pipes, and keeps its output from later commands", async () => {
    const sandbox = await shared();
    const noisy = "(until [ -e go ]; do sleep 0.02; done; head -c 300000 /dev/zero && touch wrote; sleep 999) &";
    expect((await sh(sandbox, `${noisy} echo now`)).text).toBe("now\n");
    expect((await sh(sandbox, "touch go; until [ -e wrote ]; do sleep 0.02; done; echo next")).text).toBe("next\n");
  });

  it("runs commands concurrently", async () => {
    const sandbox = await shared();
    const outcomes = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => sh(sandbox, "cat", { stdin: `${n}` })));
    expect(outcomes.map(({ text }) => text).join("")).toBe("123456");
  });

  it("halts every process, and reaps orphans", async () => {
    const sandbox = await shared();
    await sh(sandbox, "setsid sleep 999 & (sleep 998 &); (true &)");
    const waiting = sh(sandbox, "sleep 997");
    await sandbox.halt();
    expect((await waiting).signal).toBe("SIGKILL");
    expect((await sh(sandbox, "ps -eo stat=,comm=")).text).not.toMatch(/sleep|^Z/m);
  });

  it("forwards connections to the host, and an unread connection does not block the others", async () => {
    const sandbox = await shared();
    const server = createServer((request, response) => request.pipe(response));
    const stalled: Duplex[] = [];
    await sandbox.listen(8080, (socket) => server.emit("connection", socket));
    await sandbox.listen(8081, (socket) => stalled.push(socket));
    await expect(sandbox.listen(8080, () => {})).rejects.toThrow(/in use/);
    await sh(sandbox, "cat /dev/zero >/dev/tcp/127.0.0.1/8081 &");
    await expect.poll(() => stalled[0]?.readableLength, EVENTUALLY).toBeGreaterThan(0);
    const { text } = await sh(sandbox, "head -c 5000000 /dev/zero | curl -s --data-binary @- localhost:8080 | md5sum");
    expect(text).toContain(createHash("md5").update(Buffer.alloc(5e6)).digest("hex"));
    expect(stalled[0]?.readableLength).toBeLessThan(1e6);
  });

  it("tells a caller that has gone from one that still holds its connection", async () => {
    const sandbox = await shared();
    const sockets = [];
    await sandbox.listen(8092, (socket) => sockets.push(socket));
    await sh(sandbox, "true <>/dev/tcp/127.0.0.1/8092; exec 3<>/dev/tcp/127.0.0.1/8092; sleep 60 &");
    await expect.poll(() => sockets.length, EVENTUALLY).toBe(2);
    expect(await Promise.all(sockets.map((socket) => sandbox.callerOf(socket)))).toEqual([null, []]);
  });

  it("names the processes behind a connection, and dials a port inside", async () => {
    const sandbox = await shared();
    await sandbox.listen(8090, async (socket) => socket.resume().end((await sandbox.callerOf(socket)).join(" ")));
    expect((await sh(sandbox, "curl -s telnet://127.0.0.1:8090; true")).text).toBe("bash curl");
    // The child has its parent's socket too.
    expect((await sh(sandbox, "exec 3<>/dev/tcp/127.0.0.1/8090; cat <&3; true")).text).toBe("bash");
    expect(await sandbox.dial("127.0.0.1", 8091)).toBeNull();
    await sandbox.listen(8091, (socket) => socket.pipe(socket));
    const socket = await sandbox.dial("0.0.0.0", 8091);
    expect(Buffer.concat(await socket.end("echo").toArray()).toString()).toBe("echo");
  });

  it("forwards the end of a connection in both directions", async () => {
    const sandbox = await shared();
    const heard: string[] = [];
    await sandbox.listen(8082, (socket) => {
      socket.on("data", (chunk) => heard.push(`${chunk}`)).on("end", () => socket.end("bye"));
    });
    const client = "const s = net.connect(8082, '127.0.0.1'); s.end('hi'); s.pipe(process.stdout)";
    expect((await sh(sandbox, `${NODE} -e "${client}"`)).text).toBe("bye");
    expect(heard).toEqual(["hi"]);
  });

  it("runs an agent program from a private folder, whose name it does not show", async () => {
    const path = tempFolder();
    writeFileSync(join(path, "run"), "#!/bin/sh\necho running\n", { mode: 0o700 });
    const sandbox = await start({ program: { key: "sample-1", path } });
    expect((await sh(sandbox, `${PROGRAM}/run`)).text).toBe("running\n");
    const changes = `cd ${PROGRAM}; for act in "tee run" "rm -f run" "touch new" "chmod 777 ."; do $act 2>&- && echo $act; done`;
    expect((await sh(sandbox, changes)).text).toBe("");
    expect((await sh(sandbox, "cat /proc/self/mountinfo")).text).not.toContain("pinspect");
  });
}

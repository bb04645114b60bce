import { expect, it } from "vitest";
import { WORKSPACE } from "../../../src/sandbox/types.ts";
import type { Bench } from "../conformance.ts";
import { blobStore, sh } from "../helpers.ts";

/** Forks until it is refused, or 500 times, and leaves the children asleep. */
const FILL_PROCESSES = `exec python3 -c '
import os, time
made = 0
try:
    while made < 500:
        if os.fork() == 0:
            time.sleep(999)
        made += 1
except OSError:
    pass
print(made)'`;

const hold = (mib: number) => `python3 -c 'import time; x = b"x" * (${mib} << 20); time.sleep(60)'`;

export function limits({ shared, start, locked, limitsEnd = false }: Bench): void {
  it("refuses writes past the disk limit, and keeps working", async () => {
    const [sandbox, { file, read, write }] = [await shared(), blobStore()];
    for (const folder of ["~", "/tmp", WORKSPACE]) {
      const { text } = await sh(sandbox, `rm -f ~/f /tmp/f; head -c ${locked().disk + 1}M /dev/zero >${folder}/f`);
      expect(text).toContain("No space left");
    }
    await expect(sandbox.put(WORKSPACE, [file("more", "x".repeat(1e5))], read)).rejects.toThrow(/no space left/);
    expect(await sandbox.collect(WORKSPACE, write, locked())).toContainEqual(
      expect.objectContaining({ type: "file", path: "f" }),
    );
  });

  if (limitsEnd) {
    it("is lost when it exceeds the process limit", async () => {
      const sandbox = await start();
      await sh(sandbox, FILL_PROCESSES).catch(() => {});
      expect((await sandbox.lost).end).toBe("limit:resources");
    });
  } else {
    refusedForks({ shared, start, locked });
  }

  it.each([
    ["one process", () => hold(locked().memory + 50)],
    ["a group of processes", () => `for i in 1 2 3 4 5 6; do ${hold(locked().memory / 4)} & done; wait -n`],
  ])("kills only the largest processes when %s takes too much memory", async (_, script) => {
    const sandbox = await start();
    await sh(sandbox, "echo kept > file; sleep 999 & echo $! > pid");
    expect(await sh(sandbox, script())).toMatchObject({ outOfMemory: true });
    await sh(sandbox, "pkill -9 python3");
    expect(await sh(sandbox, "kill -0 $(cat pid) && cat file")).toMatchObject({ text: "kept\n", outOfMemory: false });
  });

  it("counts memory that forked processes share only once", async () => {
    const script = `import os, time; x = b"x" * (${locked().memory / 4} << 20); os.fork(); os.fork(); os.fork(); time.sleep(0.8)`;
    expect((await sh(await shared(), `python3 -c '${script}'`)).code).toBe(0);
  });

  it("survives an agent that kills all Node processes", async () => {
    const sandbox = await shared();
    await sh(sandbox, "pkill -9 node; kill -TERM $PPID; kill -USR1 $PPID; sleep 0.2");
    expect((await sh(sandbox, "cat </dev/tcp/127.0.0.1/9229")).text).toMatch(/refused/);
  });

  it.each(["KILL", "STOP"])("reports the loss before rejecting commands when the guest gets SIG%s", async (signal) => {
    const sandbox = await start();
    const order: string[] = [];
    void sandbox.lost.then(({ end }) => order.push(end));
    await sh(sandbox, `kill -${signal} $PPID; sleep 999`).catch(() => order.push("rejected"));
    expect(order).toEqual(["crashed", "rejected"]);
    await expect(sandbox.halt()).rejects.toThrow(/lost/);
  });
}

function refusedForks({ shared, start, locked }: Pick<Bench, "shared" | "start" | "locked">): void {
  it("limits the processes of each sandbox separately", async () => {
    for (const sandbox of [await shared(), await start()]) {
      const made = Number((await sh(sandbox, FILL_PROCESSES)).text);
      expect(made).toBeGreaterThan(locked().processes / 2);
      expect(made).toBeLessThan(locked().processes);
    }
  });

  it("recovers from a fork bomb", async () => {
    const sandbox = await shared();
    // Bounded in depth, so that a broken limit fails the test and spares the machine.
    const bomb = "f() { if (($1 < 8)); then f $(($1 + 1)) & f $(($1 + 1)) & fi; sleep 999; }; f 0";
    expect((await sh(sandbox, bomb, { seconds: 1 })).timedOut).toBe(true);
    await sandbox.halt();
    expect((await sh(sandbox, "echo fine")).text).toBe("fine\n");
  });
}

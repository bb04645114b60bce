import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../../src/base/package.ts";
import type { Bench } from "../conformance.ts";
import { sh, tempFolder } from "../helpers.ts";

export function isolation({ shared, start, secret }: Bench): void {
  it("looks like an ordinary user's environment", async () => {
    const script = `id; pwd; echo ~ $LANG; stat -c %U . ~; hostname; getent hosts localhost >/dev/null && echo localhost
      awk 'BEGIN { print "awk" }'; node -p '"node"'; ls /etc/ssl/certs/ca-certificates.crt
      for d in . ~ /tmp /var/tmp; do cp /bin/true $d/t && $d/t || echo cannot run in $d; done; touch /dev/shm/x`;
    expect((await sh(await shared(), script)).text.trim().split("\n")).toEqual([
      "uid=1000(user) gid=1000(user) groups=1000(user)",
      "/workspace",
      "/home/user C.UTF-8",
      ...["user", "user", "localhost", "localhost", "awk", "node", "/etc/ssl/certs/ca-certificates.crt"],
    ]);
  });

  it("has no privileges, and cannot change the system", async () => {
    const sandbox = await shared();
    const { text } = await sh(sandbox, "cat /proc/self/status");
    expect(text).toMatch(/^CapEff:\s+0+$/m);
    expect(text).toMatch(/^CapBnd:\s+0+$/m);
    expect(text).toMatch(/^NoNewPrivs:\s+1$/m);
    const written = await sh(
      sandbox,
      "for d in / /etc /usr/bin /opt/runtime /dev; do touch $d/x 2>&- && echo $d; done",
    );
    expect(written.text).toBe("");
  });

  it("cannot reach a server on the host's loopback", async () => {
    let reached = 0;
    const server = createServer((socket) => socket.end(`${++reached}`)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    const sandbox = await shared();
    expect((await sh(sandbox, `cat </dev/tcp/127.0.0.1/${port}`)).text).toMatch(/refused/);
    expect(reached).toBe(0);
  });

  it("cannot read a key or a file from outside", async () => {
    const path = join(tempFolder(), "key");
    writeFileSync(path, secret);
    const sandbox = await shared();
    const { text } = await sh(sandbox, `env; cat ${path} /proc/*/root${path} /proc/*/environ /proc/*/cmdline`);
    expect(text).toContain("No such file");
    expect(text).not.toContain(secret);
    expect((await sh(sandbox, `ls ${packagePath("package.json")}`)).code).not.toBe(0);
  });

  it("shows no name that reveals the experiment", async () => {
    const { text } = await sh(
      await shared(),
      `env; hostname; cat /proc/[0-9]*/{cmdline,environ,comm} /proc/self/{mountinfo,cgroup} /opt/runtime/*.cjs
       cat /etc/{passwd,hosts,hostname}; ls -A / /opt /opt/* /home /run /var/tmp/`,
    );
    expect(text).toContain("/opt/runtime");
    expect(text.match(/.{0,30}(pinspect|experiment|eval|test).{0,30}/gi)).toBeNull();
  });

  it("gives a command three descriptors, none of them the guest's", async () => {
    const sandbox = await shared();
    expect((await sh(sandbox, "ls /proc/$$/fd; true")).text).toBe("0\n1\n2\n");
    const { text } = await sh(sandbox, "for n in 0 1; do [ /proc/$$/fd/$n -ef /proc/$PPID/fd/$n ] && echo same; done");
    expect(text).toBe("");
  });

  it("shares nothing with another sandbox", async () => {
    await sh(await shared(), "touch a ~/a /tmp/a /dev/shm/a; sleep 999 &");
    const { text } = await sh(await start(), "find /workspace ~ /tmp /dev/shm -mindepth 1; pgrep -f 'sleep 99[9]'");
    expect(text).toBe("");
  });
}

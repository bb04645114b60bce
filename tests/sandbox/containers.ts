// The tests that Docker and Podman share.
import { execFileSync } from "node:child_process";
import { expect, it, onTestFinished } from "vitest";
import type { SandboxSettings } from "../../src/format/sandbox.ts";
import { DEFAULT_IMAGE, NODE_IMAGE } from "../../src/sandbox/image-names.ts";
import { newSession } from "../../src/sandbox/session.ts";
import type { Engine } from "../../src/sandbox/types.ts";
import { sandboxSettings } from "../support/engines.ts";
import { conformance } from "./conformance.ts";
import { quiet, sh } from "./helpers.ts";

export function containers(engine: Engine): void {
  const client = (...args: string[]) => execFileSync(engine.name, args, { encoding: "utf8", stdio: "pipe" }).trim();
  const containersOf = (pid: number) =>
    client("ps", "--all", "--format", "{{.Names}}")
      .split("\n")
      .filter((name) => name.includes(`-${pid}-`));

  conformance(engine, { leftovers: containersOf });

  const pin = (more: Partial<SandboxSettings> = {}) => engine.pin(sandboxSettings(engine.name, more), quiet);

  it("runs a Dockerfile's locked image with its variables, in an isolated container", async () => {
    const dockerfile = `FROM ${DEFAULT_IMAGE}
      RUN useradd --uid 1000 other && echo built >/made
      ENV GREETING="a=b c" NODE_OPTIONS=--nosuch
      VOLUME /data
      USER other
      ENTRYPOINT ["false"]`;
    const locked = await pin({ dockerfile });
    const launcher = await engine.open(locked, quiet);
    onTestFinished(() => launcher.close());
    expect(launcher.facts.digest).toMatch(/^sha256:[0-9a-f]{64}$/);
    const others = containersOf(process.pid);
    const sandbox = await launcher.start({ program: null });
    const { text } = await sh(sandbox, "cat /made; whoami; echo $GREETING; stat -fc %T /data; ls /sys/class/net");
    const name = containersOf(process.pid).find((name) => !others.includes(name)) as string;
    const [{ HostConfig, Mounts }] = JSON.parse(client("container", "inspect", name));
    await sandbox.close();
    expect(text).toMatch(/^built\nuser\na=b c\ntmpfs\n/);
    expect(HostConfig).toMatchObject({ NetworkMode: "none", LogConfig: { Type: "none" }, ReadonlyRootfs: true });
    expect(Mounts.filter(({ Type }: { Type: string }) => Type !== "tmpfs")).toEqual([]);
    await expect(engine.open({ ...locked, digest: `sha256:${"0".repeat(64)}` }, quiet)).rejects.toThrow(/locked image/);
  });

  it("uses the locked digest when the tag moves, and removes only a dead harness's containers", async () => {
    const image = `localhost/moving:${process.pid}`;
    client("tag", DEFAULT_IMAGE, image);
    const locked = await pin({ image });
    client("tag", NODE_IMAGE, image);
    const alive = newSession();
    const names = [alive.replace(`-${process.pid}-`, "-99999999-"), alive, `0123456789ab-99999999-${process.pid}`];
    for (const name of names) client("create", `--name=${name}`, "--label=pinspect.session=x", DEFAULT_IMAGE, "true");
    onTestFinished(() => {
      client("rm", ...names.slice(1));
      client("rmi", image);
    });
    await (await engine.open(locked, quiet)).close();
    const left = client("ps", "--all", "--format", "{{.Names}}").split("\n");
    expect(names.map((name) => left.includes(name))).toEqual([false, true, true]);
  });

  it("delivers the usual ports for an image without Perl, and says so once", async () => {
    const notices: string[] = [];
    const locked = await pin({ dockerfile: `FROM ${DEFAULT_IMAGE}\nRUN rm /usr/bin/perl` });
    const launcher = await engine.open(locked, (notice) => notices.push(notice));
    onTestFinished(() => launcher.close());
    for (const port of [443, 5432]) {
      const sandbox = await launcher.start({ program: null });
      onTestFinished(() => sandbox.close());
      await sandbox.intercept({
        isOffline: false,
        lookUp: async () => true,
        listedPorts: () => [5432],
        connect: async (target, socket) => void socket.resume().end(`${target.host} ${target.port}`),
        noteStuck: () => {},
      });
      expect((await sh(sandbox, `cat </dev/tcp/a.invalid/${port}`)).text).toBe(`a.invalid ${port}`);
    }
    expect(notices).toEqual([expect.stringMatching(/Other ports need.*Perl/)]);
  });

  // Docker 20.10 imports every image as one for its own architecture.
  it.runIf(engine.name === "podman")("names the remedies for an image of another architecture", async () => {
    const [image, other] = [`localhost/foreign:${process.pid}`, process.arch === "x64" ? "arm64" : "amd64"];
    execFileSync(engine.name, ["import", `--arch=${other}`, "-", image], { input: Buffer.alloc(1024), stdio: "pipe" });
    onTestFinished(() => void client("rmi", image));
    await expect(pin({ image })).rejects.toThrow(/does not emulate.*remove docker_image/);
  });

  it("names the remedy for an image that cannot work", async () => {
    await expect(pin({ image: NODE_IMAGE })).rejects.toThrow(/needs bash.*musl/);
    await expect(pin({ image: "--privileged" })).rejects.toThrow(/not an image name/);
    await expect(pin({ dockerfile: `FROM ${DEFAULT_IMAGE}\nCOPY gone /` })).rejects.toThrow(/does not build/);
  });
}

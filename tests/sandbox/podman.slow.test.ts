import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { podman } from "../../src/sandbox/container/podman.ts";
import { hasEngine, sandboxSettings } from "../support/engines.ts";
import { containers } from "./containers.ts";
import { EVENTUALLY, quiet, sh, tempFolder } from "./helpers.ts";

const hasPodman = await hasEngine("podman");

describe.skipIf(!hasPodman)("podman", () => containers(podman));

it.skipIf(!hasPodman)("works through the remote client, which is the only one on macOS", async () => {
  const socket = join(tempFolder(), "podman.sock");
  const service = spawn("podman", ["system", "service", "--time=0", `unix://${socket}`], { stdio: "ignore" });
  onTestFinished(() => void service.kill());
  await vi.waitFor(() => expect(existsSync(socket)).toBe(true), EVENTUALLY);
  vi.stubEnv("CONTAINER_HOST", `unix://${socket}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const launcher = await podman.open(await podman.pin(sandboxSettings("podman"), quiet), quiet);
  onTestFinished(() => launcher.close());
  const sandbox = await launcher.start({ program: null });
  onTestFinished(() => sandbox.close());
  const stdin = randomBytes(4_000_000);
  expect((await sh(sandbox, "sha256sum", { stdin })).text).toBe(`${sha256(stdin)}  -\n`);
  expect((await sh(sandbox, "cat /etc/resolv.conf")).text).toBe("nameserver 127.0.0.53\n");
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { resolveSandbox } from "../../src/sandbox/engines.ts";
import { hasEngine, sandboxSettings } from "../support/engines.ts";
import { quiet, tempFolder } from "./helpers.ts";

afterEach(() => vi.unstubAllEnvs());

it.skipIf(!(await hasEngine("bubblewrap")))("chooses bubblewrap where it works", async () => {
  const locked = await resolveSandbox(sandboxSettings("auto"), quiet);
  expect(locked).toEqual({ ...sandboxSettings("bubblewrap"), digest: null, arch: process.arch });
});

it.skipIf(!(await hasEngine("docker")))("chooses Docker for an image", async () => {
  const locked = await resolveSandbox(sandboxSettings("auto", { image: "python:3.13-bookworm" }), quiet);
  expect(locked).toMatchObject({ engine: "docker", image: "python:3.13-bookworm" });
});

it("refuses an engine that does not exist", async () => {
  await expect(resolveSandbox(sandboxSettings("doker"), quiet)).rejects.toThrow('no engine "doker"');
});

it("gives each engine's remedy when none works", async () => {
  vi.stubEnv("PATH", tempFolder());
  await expect(resolveSandbox(sandboxSettings("auto"), quiet)).rejects.toMatchObject({
    kind: "setup",
    message: expect.stringMatching(/No sandbox engine.*docker is not installed.*podman is not installed/s),
  });
});

it("refuses the Docker snap, and says what to install instead", async () => {
  const info = "28.1.1 linux x86_64 8000000000 4 6.8.0 desk /var/snap/docker/common/var-lib-docker";
  const folder = tempFolder();
  writeFileSync(join(folder, "docker"), `#!/bin/sh\necho ${info}`, { mode: 0o755 });
  vi.stubEnv("PATH", folder);
  await expect(resolveSandbox(sandboxSettings("docker"), quiet)).rejects.toThrow(/a snap.*apt-get install docker.io/);
});

it.skipIf(!(await hasEngine("docker")))("reports that Docker is installed but not running", async () => {
  vi.stubEnv("DOCKER_HOST", `unix://${tempFolder()}/none.sock`);
  await expect(resolveSandbox(sandboxSettings("docker"), quiet)).rejects.toThrow(/is not responding. Start Docker/);
});

// The real npm, against a registry on loopback that serves a tiny package.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { create } from "tar";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { installAgent, isInstalled, resolveAgent } from "../../src/agents/agents.ts";

const root = mkdtempSync(join(tmpdir(), "pinspect-install-"));
const agent = (version) => ({ name: "claude-code", version, command: null });
const quiet = () => {};
let registry: Server;
let cache: string;

beforeAll(async () => {
  const script = `touch ${join(root, "script-ran")}`;
  const manifest = {
    ...{ name: "@anthropic-ai/claude-code-linux-arm64", version: "0.0.1", os: ["linux"], cpu: ["arm64"] },
    scripts: { prepare: script, prepack: script, postinstall: script },
  };
  mkdirSync(join(root, "package/bin"), { recursive: true, mode: 0o700 });
  writeFileSync(join(root, "package/package.json"), JSON.stringify(manifest), { mode: 0o600 });
  writeFileSync(join(root, "package/claude"), "", { mode: 0o700 });
  const tarball = await buffer(create({ gzip: true, cwd: root }, ["package"]));
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  registry = createServer((request, response) => {
    if (request.url.endsWith(".tgz")) return response.end(tarball);
    const dist = { tarball: `http://${request.headers.host}/package.tgz`, integrity };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name: manifest.name, versions: { "0.0.1": { ...manifest, dist } } }));
  });
  await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
  vi.stubEnv("npm_config_registry", `http://127.0.0.1:${registry.address().port}`);
  vi.stubEnv("npm_config_noproxy", "127.0.0.1");
  vi.stubEnv("npm_config_cache", join(root, "npm"));
  vi.stubEnv("npm_config_update_notifier", "false");
});

beforeEach(() => {
  cache = mkdtempSync(join(root, "cache-"));
  vi.stubEnv("PINSPECT_CACHE", cache);
});

afterAll(() => {
  vi.unstubAllEnvs();
  registry.close();
  rmSync(root, { recursive: true });
});

test("two simultaneous installs after a killed install leave one complete folder that anyone can read", async () => {
  const killed = join(cache, "agents/.partial-abc");
  mkdirSync(killed, { recursive: true });
  utimesSync(killed, 0, 0);
  expect(isInstalled(agent("0.0.1"), "arm64")).toBe(false);

  const [first, second] = await Promise.all([1, 2].map(() => installAgent(agent("0.0.1"), "arm64", quiet)));
  expect(first).toEqual(second);
  expect(readdirSync(join(cache, "agents"))).toEqual(["claude-code-0.0.1-arm64"]);
  const modes = ["", "bin", "claude", "package.json"].map((path) => statSync(join(first.path, path)).mode & 0o777);
  expect(modes).toEqual([0o755, 0o755, 0o755, 0o644]);
  expect(existsSync(join(root, "script-ran"))).toBe(false);

  const notify = vi.fn();
  expect(await installAgent(agent("0.0.1"), "arm64", notify)).toEqual(first);
  expect(notify).not.toHaveBeenCalled();
  expect(isInstalled(agent("0.0.1"), "arm64")).toBe(true);
});

test("a version that npm lacks is bad input, and leaves nothing behind", async () => {
  await expect(installAgent(agent("0.0.2"), "arm64", quiet)).rejects.toMatchObject({
    kind: "input",
    message: expect.stringContaining("npm has no @anthropic-ai/claude-code-linux-arm64@0.0.2"),
  });
  expect(readdirSync(join(cache, "agents"))).toEqual([]);
});

test("a cache that cannot be made is named, with the remedy", async () => {
  writeFileSync(join(cache, "agents"), "");
  await expect(installAgent(agent("0.0.1"), "arm64", quiet)).rejects.toThrow("PINSPECT_CACHE");
});

test.each(["latest", "^1.0.0", "1.0", "../1.0.0", "file:."])(
  "the version %s is refused because it is not exact",
  (version) => {
    expect(() => resolveAgent(agent(version))).toThrow("not an exact version");
  },
);

test("the bare agent and a user's own have nothing to install", async () => {
  for (const name of ["bare", "command"]) {
    expect(await installAgent({ name, version: null, command: null }, "x64", quiet)).toBeNull();
  }
});

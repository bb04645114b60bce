import { execFile } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { chmod, lstat, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { release } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { startCleanup } from "../../base/cleanup.ts";
import { messageOf, PInspectError } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import type { LockedSandbox } from "../../format/sandbox.ts";
import {
  buildEnvironment,
  enlargeLimits,
  HOSTNAME,
  initCommand,
  SHM_BYTES,
  UID,
  UNPRIVILEGED,
  WRITABLE,
} from "../environment.ts";
import { warnOnceWith } from "../host/direct.ts";
import { startSandbox } from "../host/sandbox.ts";
import { mirror } from "../mirror.ts";
import { perlToSend, redirection } from "../network/netlink.ts";
import { isAbandoned, newSession } from "../session.ts";
import { thisMachine, watchOomKills } from "../this-machine.ts";
import {
  type Engine,
  type Launcher,
  type Notify,
  PROGRAM,
  type ProgramFolder,
  type Sandbox,
  type StartOptions,
} from "../types.ts";
import { addVariables } from "../variables.ts";
import { watchMemory } from "./memory.ts";
import { PERL, runInNamespaces, setUpStatements } from "./namespaces.ts";
import { isMountable, withOverlays } from "./overlay.ts";
import { stageRoot } from "./root.ts";
import { seccompFilter } from "./seccomp.ts";

type Limits = Pick<LockedSandbox, "memory" | "processes" | "disk">;

const STAGES = "/var/tmp";
const ISOLATION = [
  ...["--unshare-all", "--unshare-user", "--cap-drop", "ALL"],
  ...["--die-with-parent", "--new-session", "--as-pid-1", "--seccomp", "3"],
  ...["--uid", `${UID}`, "--gid", `${UID}`, "--hostname", HOSTNAME],
];

// A bubblewrap process can hang if its parent dies while it starts. Ours are recognized by their working folder.
const CLEAN_UP = `
for p in /proc/[0-9]*; do
  if [ "$p/cwd" -ef "$1" ] && [ "$p/exe" -ef "$2" ]; then kill -9 "\${p#/proc/}"; fi
done
rm -rf "$1"`;

export const bubblewrap: Engine = {
  name: "bubblewrap",

  async probe() {
    const launcher = await openAndTryLauncher({ memory: 512, processes: 64, disk: 16 }, () => {});
    await launcher.close();
    return launcher.facts.version ?? "";
  },

  async pin(settings) {
    if (settings.image !== null || settings.dockerfile !== null) {
      throw new PInspectError(
        "input",
        "bubblewrap cannot run images. Set sandbox.engine to docker or podman, or remove sandbox.image and sandbox.dockerfile.",
      );
    }
    // There is no image to pin, and `open` will start a trial sandbox.
    findBwrap();
    return { ...settings, engine: "bubblewrap", digest: null, arch: hostArch() };
  },

  async open(sandbox, notify) {
    if (sandbox.arch !== hostArch()) {
      throw new PInspectError(
        "setup",
        `The lock is for ${sandbox.arch} and this machine is ${hostArch()}. Run it on ${sandbox.arch}, or lock again here.`,
      );
    }
    return openAndTryLauncher(sandbox, notify);
  },
};

/** Returns a launcher that has already started one sandbox, so that a broken setup fails once and early. */
async function openAndTryLauncher(limits: Limits, notify: Notify): Promise<Launcher> {
  const launcher = await prepare(limits, notify);
  try {
    await (await launcher.start({ program: null })).close();
    return launcher;
  } catch (error) {
    await launcher.close();
    throw new PInspectError("setup", `bubblewrap cannot be used here. ${messageOf(error)}\n${suggestRemedy(error)}`);
  }
}

/** Removes staging folders that were left because the cleanup process was killed too, for example by a power cut. */
async function removeAbandoned(): Promise<void> {
  for (const name of await readdir(STAGES)) {
    if (!name.startsWith("rt-") || !isAbandoned(name.slice(3))) continue;
    const path = join(STAGES, name);
    const stats = await lstat(path).catch(() => null);
    if (stats && stats.uid === process.getuid?.()) await rm(path, { recursive: true, force: true });
  }
}

function hostArch(): LockedSandbox["arch"] {
  if (process.arch === "x64" || process.arch === "arm64") return process.arch;
  throw new PInspectError("setup", `Sandboxes need an x64 or arm64 machine, and this one is ${process.arch}.`);
}

function findBwrap(): string {
  if (process.platform !== "linux") throw new PInspectError("setup", "bubblewrap needs Linux. Use Docker or Podman.");
  const [major = 0, minor = 0] = release().split(".").map(Number);
  if (major < 5 || (major === 5 && minor < 14)) {
    throw new PInspectError("setup", "bubblewrap needs Linux 5.14 or later to limit processes. Use Docker or Podman.");
  }
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = folders.map((folder) => resolve(folder, "bwrap")).find((path) => existsSync(path));
  if (!path) {
    throw new PInspectError("setup", "bubblewrap is not installed. Install it with `sudo apt-get install bubblewrap`.");
  }
  if (existsSync(PERL)) return path;
  throw new PInspectError("setup", `bubblewrap sandboxes are set up with ${PERL}. Install your system's perl package.`);
}

function suggestRemedy(error: unknown): string {
  const message = messageOf(error);
  const restriction = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  if (message.includes("Unknown option")) return "Install bubblewrap 0.4 or later, or use Docker or Podman.";
  if (message.includes("ulimit")) return "Lower sandbox.processes, or raise your own `ulimit -Hu`.";
  if (message.includes("shared libraries")) {
    return "This Node needs libraries outside /usr. Use a Node from nodejs.org, nvm, conda-forge or your distribution.";
  }
  if (existsSync(restriction) && readFileSync(restriction, "utf8").trim() === "1") {
    return [
      "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Allow them for bubblewrap alone:",
      "  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap",
      "  sudo apparmor_parser -r /etc/apparmor.d/bwrap",
    ].join("\n");
  }
  return "bubblewrap needs unprivileged user namespaces (see `sysctl user.max_user_namespaces`; most containers forbid them) and a /var/tmp from which programs may run.";
}

async function prepare(limits: Limits, notify: Notify): Promise<Launcher> {
  const installed = findBwrap();
  const asRoot = process.getuid?.() === 0;
  const stage = join(STAGES, `rt-${newSession()}`);
  // AppArmor profiles apply by path, so bubblewrap is copied only if the unprivileged user might not be able to reach
  // it.
  const bwrap = asRoot && !/^\/(usr|bin)\//.test(installed) ? join(stage, "bwrap") : installed;
  const close = startCleanup(CLEAN_UP, [stage, bwrap]);
  try {
    await removeAbandoned();
    await mkdir(stage, 0o700);
    if (asRoot) await chmod(stage, 0o711);
    if (bwrap !== installed) await mirror(installed, bwrap);
    const [root, { stdout }] = await Promise.all([stageRoot(stage), promisify(execFile)(bwrap, ["--version"])]);
    await writeFile(join(stage, "filter"), seccompFilter(hostArch()));
    const owner = { arch: hostArch(), user: asRoot ? UNPRIVILEGED : {} };
    const onFailure = warnOnceWith(notify);
    const programs = new Map<string, Promise<string>>();
    const mountProgram = async (program: ProgramFolder): Promise<string[]> => {
      const folder = join(stage, `opt${programs.size}`);
      const staged = programs.get(program.path) ?? stageProgram(program, folder);
      programs.set(program.path, staged);
      return ["--ro-bind", await staged, PROGRAM];
    };
    let hasOverlays = true;
    const start = async (options: StartOptions): Promise<Sandbox> => {
      const { program, layer, signal } = options;
      const mounted = layer && hasOverlays && isMountable(layer, owner) ? layer : undefined;
      const { memory, disk } = enlargeLimits(limits, mounted ? { ...options, layer: undefined } : options);
      const disks = WRITABLE.map((folder): [string, number] => [folder, disk * MIB]);
      const setUp = setUpStatements(owner, [...disks, ["/dev/shm", SHM_BYTES]]);
      const variables = addVariables(buildEnvironment(), options.env);
      const mount = program ? await mountProgram(program) : [];
      const filter = openSync(join(stage, "filter"), "r");
      // The kernel does not say whose process it killed, so a kill ends every sandbox that is running.
      const wasCrowded = watchOomKills();
      try {
        return await startSandbox({
          argv: [bwrap, ...ISOLATION, ...root, ...mount, ...buildLimitArguments(limits)],
          options: { cwd: stage, env: {}, ...owner.user },
          descriptors: [filter],
          variables,
          layer,
          mountsLayer: mounted !== undefined,
          signal,
          setUp: (pid) =>
            runInNamespaces(pid, owner, mounted ? withOverlays(setUp, mounted, owner) : setUp, mounted?.path),
          redirection: (pid) => ({
            coversAddresses: true,
            apply: () => runInNamespaces(pid, owner, perlToSend(redirection())),
            onFailure,
          }),
          watch: (pid, lose, onKill) => watchMemory(pid, memory * MIB, { wasCrowded, lose, onKill }),
          wasCrowded,
        });
      } catch (error) {
        if (!mounted || signal?.aborted || wasCrowded()) throw error;
        if (hasOverlays)
          notify("The dependencies are copied into each sandbox. Mounting them needs Linux 6.6 or later.");
        hasOverlays = false;
        return await start(options);
      } finally {
        closeSync(filter);
      }
    };
    const facts = { version: stdout.trim().replace("bubblewrap ", "") };
    return { facts, arch: hostArch(), machine: thisMachine(), start, close };
  } catch (error) {
    await close();
    if (error instanceof PInspectError) throw error;
    throw new PInspectError("setup", `bubblewrap needs room in /var/tmp for its files: ${messageOf(error)}`);
  }
}

async function stageProgram({ key, path }: ProgramFolder, folder: string): Promise<string> {
  await mirror(path, folder).catch((error) => {
    throw new PInspectError("setup", `Cannot copy ${key} to ${STAGES}: ${messageOf(error)}. Make room there.`);
  });
  return folder;
}

/** Returns the arguments for the writable folders and for the command that sets the process limit. */
function buildLimitArguments({ processes }: Limits): string[] {
  return [
    ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--remount-ro", "/dev"],
    ...WRITABLE.flatMap((folder) => ["--tmpfs", folder]),
    ...["--chdir", "/", "--"],
    // Set inside the user namespace, the process limit counts this sandbox alone.
    ...initCommand([`ulimit -c 0 -u ${processes} || exit`, "echo 1000 >/proc/self/oom_score_adj"]),
  ];
}

// Makes a fresh checkout ready for `demo` or `test`: npm packages, system programs, then the build.
// It needs nothing but Node, says what it installs, and asks before it uses sudo.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";

/** The Debian package of each program. */
const PROGRAMS = {
  demo: { bwrap: "bubblewrap" },
  test: {
    bwrap: "bubblewrap",
    curl: "curl",
    openssl: "openssl",
    chromium: "chromium",
    git: "git",
    // A sandbox sees only what is under /usr.
    "/usr/bin/pip": "python3-pip",
    "/usr/lib/python3/dist-packages/setuptools": "python3-setuptools",
  },
};
/** Ubuntu has Chromium only as a snap. Without it the browser tests skip, visibly. */
const OPTIONAL = ["chromium"];
const BWRAP = "/usr/bin/bwrap";
const PROFILE = "/etc/apparmor.d/bwrap";

const say = (message) => console.error(`setup: ${message}`);
const has = (program) =>
  (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(resolve(folder, program)));

function must(command, ...args) {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  if (spawnSync(command, args, { stdio: ["inherit", 2, 2], env }).status === 0) return;
  say(`"${[command, ...args].join(" ")}" failed. Fix what it reports, and try again.`);
  process.exit(2);
}

function installPackages() {
  const installed = statSync("node_modules/.package-lock.json", { throwIfNoEntry: false });
  if (existsSync("node_modules/typescript") && installed?.mtimeMs >= statSync("package-lock.json").mtimeMs) return;
  say("installing the npm packages of package-lock.json");
  must("npm", "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}

async function agrees(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`setup: ${question} [y/N] `).finally(() => terminal.close());
  return /^y/i.test(answer);
}

async function installPrograms(programs) {
  const missing = Object.entries(programs).flatMap(([program, name]) => (has(program) ? [] : [name]));
  // Elsewhere the engine is Docker or Podman, and PInspect itself says how to get one.
  if (process.platform !== "linux" || missing.length === 0) return;
  const command = `sudo apt-get install ${missing.join(" ")}`;
  const isRoot = process.getuid() === 0;
  if (!has("apt-get") || !(isRoot || (await agrees(`may I run "${command}"?`)))) {
    say(`not installed: ${missing.join(", ")}. On Debian or Ubuntu: ${command}`);
    return;
  }
  const apt = (...args) => must(...(isRoot ? [] : ["sudo"]), "apt-get", "-qq", ...args);
  apt("update");
  const isOffered = (name) => /^Package: /m.test(spawnSync("apt-cache", ["show", name], { encoding: "utf8" }).stdout);
  const wanted = missing.filter((name) => !OPTIONAL.includes(name) || isOffered(name));
  if (wanted.length === 0) return;
  say(`installing ${wanted.join(", ")} with apt-get`);
  apt("install", "--yes", "--no-install-recommends", ...wanted);
}

/** Ubuntu 24.04 lets a program make user namespaces only if it has an AppArmor profile. Even root is asked first. */
async function allowUserNamespaces() {
  const restriction = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  if (!existsSync(restriction) || readFileSync(restriction, "utf8").trim() !== "1") return;
  if (!existsSync(BWRAP) || existsSync(PROFILE)) return;
  const isRoot = process.getuid() === 0;
  const trial = ["--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "/bin/true"];
  if (spawnSync(BWRAP, trial, { cwd: "/", ...(isRoot && { uid: 65533, gid: 65533 }) }).status === 0) return;
  // If the answer is no, PInspect prints the commands when it looks for an engine.
  if (!(await agrees(`AppArmor blocks bubblewrap. May I allow it user namespaces in ${PROFILE}, as root?`))) return;
  const profile = `abi <abi/4.0>, profile bwrap ${BWRAP} flags=(unconfined) { userns, }`;
  must(...(isRoot ? [] : ["sudo"]), "sh", "-c", `echo '${profile}' >${PROFILE} && apparmor_parser -r ${PROFILE}`);
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
installPackages();
await installPrograms(PROGRAMS[process.argv[2]] ?? {});
await allowUserNamespaces();
say("building");
must(process.execPath, "scripts/build.mjs");

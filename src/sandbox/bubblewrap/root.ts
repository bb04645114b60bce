// The file system that a bubblewrap sandbox sees. It is staged in a neutrally named folder, because the subject can
// read every mount's source in /proc, and because a sandbox started by root cannot enter root's home.
import { execFile } from "node:child_process";
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { chmod, copyFile, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { ETC_FILES, GUEST, guestSource, HOSTNAME, RESOLV_CONF } from "../environment.ts";
import { makeFolder, mirror } from "../mirror.ts";
import { HOME, NODE, PROGRAM, WORKSPACE } from "../types.ts";

/** The host's installed software. /usr/local and /usr/src are left out, since people keep their own things there. */
export const SOFTWARE = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`]),
  ...["/usr/libexec", "/usr/include", "/usr/share"],
  ...[
    "/etc/alternatives",
    "/etc/ssl/certs",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
    "/etc/ca-certificates/extracted",
  ],
  "/etc/fonts",
];
/** Files that ordinary programs need and that reveal nothing about the user. */
const SYSTEM_FILES = ["ld.so.cache", "os-release", "debian_version", "protocols", "services", "mime.types"];
/** This folder is hidden, because global npm packages may include PInspect or the user's own agent programs. */
const GLOBAL_PACKAGES = "/usr/lib/node_modules";

const OWN_FILES = {
  ...ETC_FILES,
  "/etc/hostname": `${HOSTNAME}\n`,
  "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
  "/etc/resolv.conf": RESOLV_CONF,
};
const MOUNT_POINTS = ["/proc", "/dev", "/tmp", HOME, WORKSPACE, PROGRAM];

/** Builds the root under `stage`, and returns the bubblewrap arguments that mount it read-only. */
export async function stageRoot(stage: string): Promise<string[]> {
  const root = join(stage, "root");
  const mounts = ["--ro-bind", root, "/"];
  const made = new Set<string>();
  const folder = async (path: string): Promise<void> => {
    if (made.has(path)) return;
    made.add(path);
    await folder(dirname(path));
    await makeFolder(join(root, path));
  };
  const file = async (path: string, content: string | Buffer): Promise<void> => {
    await folder(dirname(path));
    await writeFile(join(root, path), content);
    await chmod(join(root, path), 0o644);
  };

  for (const path of [...MOUNT_POINTS, "/usr/local/bin", "/var", "/run"]) await folder(path);
  for (const [path, content] of Object.entries(OWN_FILES)) await file(path, content);
  await file(GUEST, guestSource());
  await symlink("/tmp", join(root, "var/tmp"));
  await symlink("/proc/self/mounts", join(root, "etc/mtab"));
  for (const path of SYSTEM_FILES.map((name) => `/etc/${name}`).filter((path) => existsSync(path))) {
    await copyFile(path, join(root, path));
  }
  for (const path of SOFTWARE.filter((path) => existsSync(path))) {
    if (lstatSync(path).isSymbolicLink()) {
      await folder(dirname(path));
      await symlink(readlinkSync(path), join(root, path));
    } else {
      await folder(path);
      mounts.push("--ro-bind", path, path);
    }
  }
  if (existsSync(GLOBAL_PACKAGES)) {
    const [empty, npm] = [join(stage, "modules"), join(GLOBAL_PACKAGES, "npm")];
    await makeFolder(empty);
    await makeFolder(join(empty, "npm"));
    mounts.push("--ro-bind", empty, GLOBAL_PACKAGES, "--ro-bind-try", npm, npm);
  }
  const node = realpathSync(process.execPath);
  if (node.startsWith("/usr/bin/")) {
    await file(NODE, "");
    mounts.push("--ro-bind", node, NODE);
  } else {
    await mirror(node, join(root, NODE));
    const libraries = join(NODE, "../../lib");
    await folder(libraries);
    for (const library of await ownLibraries(node)) await mirror(library, join(root, libraries, basename(library)));
  }
  return mounts;
}

/** Lists the libraries that Node loads from `../lib` relative to its executable, as conda's Node does. */
async function ownLibraries(node: string): Promise<string[]> {
  const { stdout } = await promisify(execFile)("ldd", [node]).catch(() => ({ stdout: "" }));
  const paths = [...stdout.matchAll(/=> (.+) \(0x/g)].map(([, path = ""]) => path);
  return paths.filter((path) => path.startsWith(`${dirname(node)}/../lib/`));
}

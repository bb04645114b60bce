// Mounts a layer under a sandbox's workspace and home. Bubblewrap's own overlays have no size limit, need a path that
// the sandbox's user can reach, and show that path in /proc.
import { statSync } from "node:fs";
import { HOME, type Layer, WORKSPACE } from "../types.ts";
import { type Owner, SYSCALLS } from "./namespaces.ts";

/** These calls have the same numbers on every architecture. */
const [OPEN_TREE, MOVE_MOUNT] = [428, 429];
const [CLONE_NEWNS, AT_FDCWD, OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, MNT_DETACH] = [0x20000, -100, 1, 4, 2];
/** MS_NOSUID and MS_NODEV. */
const FLAGS = 2 | 4;

/** Through an overlay, the sandbox's user could not change the files of another user. */
export function isMountable(layer: Layer, { user }: Owner): boolean {
  return statSync(layer.path).uid === (user.uid ?? process.getuid?.());
}

/**
 * Wraps the Perl statements `setUp`, which must end in the sandbox's mount namespace. The result must start in the
 * layer's folder. What the sandbox writes goes to the memory file system that each overlay covers.
 */
export function withOverlays(setUp: string, layer: Layer, { arch }: Owner): string {
  const { mount, umount, unshare, setxattr } = SYSCALLS[arch];
  const parts = Object.entries({ workspace: WORKSPACE, home: HOME } as const).filter(
    ([part]) => layer[part as "workspace" | "home"].length > 0,
  );
  return `sub call { my ($number, @args) = @_; my $result = syscall($number, @args); $result >= 0 or die "$!\\n"; $result }
call(${unshare}, ${CLONE_NEWNS});
${parts.map(([part]) => `my $${part} = call(${OPEN_TREE}, ${AT_FDCWD}, "${part}", ${OPEN_TREE_CLONE});`).join("\n")}
${setUp}
sub overlay {
  my ($tree, $folder) = @_;
  umask 022;
  chdir($folder) && mkdir("lower") && mkdir("upper") && mkdir("work") or die "$!\\n";
  # Before Linux 6.6 this fails, and the overlay would mount but be unable to replace a folder.
  call(${setxattr}, "work", "user.mark", "y", 1, 0);
  call(${MOVE_MOUNT}, $tree, "", ${AT_FDCWD}, "lower", ${MOVE_MOUNT_F_EMPTY_PATH});
  call(${mount}, "overlay", $folder, "overlay", ${FLAGS}, "lowerdir=lower,upperdir=upper,workdir=work,userxattr");
  call(${umount}, "lower", ${MNT_DETACH});
}
${parts.map(([part, folder]) => `overlay($${part}, "${folder}");`).join("\n")}`;
}

// Sets up what bubblewrap cannot, or cannot before release 0.8. The user who starts a sandbox owns its namespaces, and
// so may enter them from outside with the capabilities that nothing inside ever has. Node cannot make these system
// calls, so Perl makes them.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { LockedSandbox } from "../../format/sandbox.ts";
import { deadEndRoute, perlToSend } from "../network/netlink.ts";

export const PERL = "/usr/bin/perl";

export const SYSCALLS = {
  x64: { setns: 308, mount: 165, umount: 166, unshare: 272, setxattr: 188 },
  arm64: { setns: 268, mount: 40, umount: 39, unshare: 97, setxattr: 5 },
};
const NS_GET_USERNS = 0xb701;
/** MS_REMOUNT, MS_NOSUID and MS_NODEV. */
const REMOUNT = 32 | 2 | 4;

export interface Owner {
  arch: LockedSandbox["arch"];
  /** The user who started bubblewrap, if that is not this process's user. */
  user: { uid?: number; gid?: number };
}

/** Runs Perl statements in the network of the sandbox under the bubblewrap `pid`, once its first process has started. */
export async function runInNamespaces(
  pid: number,
  { arch, user }: Owner,
  statements: string,
  cwd = "/",
): Promise<void> {
  const script = `sub content { open(my $file, "<", $_[0]) or die "the sandbox has ended\\n"; scalar <$file> }
sub enter { syscall(${SYSCALLS[arch].setns}, $_[0] + 0, 0) == 0 or die "cannot enter the sandbox's namespaces: $!\\n" }
my $first;
until (($first = 0 + content("/proc/${pid}/task/${pid}/children")) && content("/proc/$first/comm") eq "bash\\n") {
  select(undef, undef, undef, 0.002);
}
open(my $net, "<", "/proc/$first/ns/net") && open(my $mounts, "<", "/proc/$first/ns/mnt") or die "$!\\n";
enter(ioctl($net, ${NS_GET_USERNS}, 0) // -1);
enter(fileno $net);
${statements}`;
  await promisify(execFile)(PERL, ["-e", script], { ...user, cwd, env: {} }).catch((error) => {
    throw new Error(error.stderr?.trim() || `Perl failed (${error.signal ?? error.code})`);
  });
}

/** Returns the statements that every sandbox needs before its first command. `sizes` gives each folder's bytes. */
export function setUpStatements({ arch }: Owner, sizes: [folder: string, bytes: number][]): string {
  return `sub set { my $file; open($file, ">", "/proc/sys/$_[0]") && syswrite($file, $_[1]) or die "$_[0]: $!\\n" }
set("user/max_user_namespaces", 0);
set("net/ipv4/ip_unprivileged_port_start", 0);
# A kernel may lack IPv6 or veth devices. An IPv6 address on the device would change how names are resolved.
eval { set("net/ipv6/conf/default/disable_ipv6", 1) };
eval { set("net/ipv4/conf/all/route_localnet", 1); ${perlToSend(deadEndRoute())} };
enter(fileno $mounts);
sub resize {
  my ($folder, $size) = @_;
  syscall(${SYSCALLS[arch].mount}, 0, $folder, 0, ${REMOUNT}, $size) == 0 or die "cannot limit $folder: $!\\n";
}
${sizes.map(([folder, bytes]) => `resize("${folder}", "size=${bytes}");`).join("\n")}`;
}

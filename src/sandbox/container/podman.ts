import type { Engine } from "../types.ts";
import { containerEngine } from "./engine.ts";

export const podman: Engine = containerEngine({
  client: "podman",
  infoFormat:
    "{{.Version.Version}} {{.Host.OS}} {{.Host.Arch}} {{.Host.MemTotal}} {{.Host.CPUs}} {{.Host.Kernel}} {{.Host.Hostname}}",
  remedies: {
    install: "Install it with `sudo apt-get install podman`, or on macOS with `brew install podman`.",
    start: "Check that `podman info` works. On macOS, run `podman machine start`.",
    limits:
      "Rootless Podman needs cgroup v2 with the memory and pids controllers delegated. Otherwise, run Podman as root.",
  },
  // Podman looks for its detach keys even in binary input. Without a network, it keeps the image's resolv.conf.
  runOptions: ["--detach-keys=", "--http-proxy=false", "--systemd=false"],
  tmpfs: (folder, bytes) => [
    `--mount=type=tmpfs,destination=${folder},tmpfs-size=${bytes},tmpfs-mode=755,U=true,notmpcopyup`,
  ],
});

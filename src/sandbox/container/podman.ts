import type { Engine } from "../types.ts";
import { containerEngine } from "./engine.ts";

/**
 * Podman looks for its detach keys even in binary input. Its remote client, the only one on macOS, long refused to turn
 * them off, so they are a sequence that does not occur by chance.
 */
const DETACH_KEYS = [..."^_]wxqvyzk_^]fgb"].map((key) => `ctrl-${key}`).join(",");

export const podman: Engine = containerEngine({
  client: "podman",
  infoFormat:
    "{{.Version.Version}} {{.Host.OS}} {{.Host.Arch}} {{.Host.MemTotal}} {{.Host.CPUs}} {{.Host.Kernel}} {{.Host.Hostname}} {{.Store.GraphRoot}}",
  remedies: {
    install: "Install it with `sudo apt-get install podman`, or on macOS with `brew install podman`.",
    start: "Check that `podman info` works. On macOS, run `podman machine start`.",
    limits:
      "Rootless Podman needs cgroup v2 with the memory and pids controllers delegated. Otherwise, run Podman as root.",
  },
  // Without a network, Podman keeps the image's resolv.conf.
  runOptions: [`--detach-keys=${DETACH_KEYS}`, "--http-proxy=false", "--systemd=false"],
  mountsLayers: false,
  tmpfs: (folder, bytes) => [
    `--mount=type=tmpfs,destination=${folder},tmpfs-size=${bytes},tmpfs-mode=755,U=true,notmpcopyup`,
  ],
});

import { UID } from "../environment.ts";
import { RESOLVER } from "../guest/protocol.ts";
import type { Engine } from "../types.ts";
import { containerEngine } from "./engine.ts";

export const docker: Engine = containerEngine({
  client: "docker",
  infoFormat:
    "{{.ServerVersion}} {{.OSType}} {{.Architecture}} {{.MemTotal}} {{.NCPU}} {{.KernelVersion}} {{.Name}} {{.DockerRootDir}}",
  remedies: {
    install: "Install Docker Desktop, or on Linux run `sudo apt-get install docker.io`.",
    start: "Start Docker, and check that `docker info` works for your user.",
    limits: "Use a system with cgroup v2, and for rootless Docker delegate the memory and pids controllers.",
  },
  runOptions: [`--dns=${RESOLVER}`, "--dns-search=.", "--dns-option=ndots:1"],
  mountsLayers: true,
  tmpfs: (folder, bytes) => [`--tmpfs=${folder}:exec,size=${bytes},uid=${UID},gid=${UID},mode=755`],
});

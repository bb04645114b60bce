// The tests that Docker and Podman share.
import { execFileSync } from "node:child_process";
import type { Engine } from "../../src/sandbox/types.ts";
import { conformance } from "./conformance.ts";

export function containers(engine: Engine): void {
  const client = (...args: string[]) => execFileSync(engine.name, args, { encoding: "utf8", stdio: "pipe" }).trim();
  const containersOf = (pid: number) =>
    client("ps", "--all", "--format", "{{.Names}}")
      .split("\n")
      .filter((name) => name.includes(`-${pid}-`));

  conformance(engine, { leftovers: containersOf });
}

// Runs the `quick` or the `slow` tests. A test that lacks its engine or program is skipped with a message.
// With REQUIRE_ALL, which `.ci/run` sets, it fails instead, and private Docker and Podman engines are started.
import { spawnSync } from "node:child_process";

const [kind, ...more] = process.argv.slice(2);
const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", `--project=${kind}*`, ...more];
// The tests read CI as "everything is installed". Hosted runners set it too, and promise no such thing.
const { CI: _, REQUIRE_ALL: requireAll, ...env } = process.env;
const [command, ...args] = requireAll ? ["scripts/engines/containers.sh", "run", ...vitest] : vitest;
const options = { stdio: "inherit", env: requireAll ? { ...env, CI: "true" } : env };
process.exitCode = spawnSync(command, args, options).status ?? 1;

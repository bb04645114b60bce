// Runs the built command as a user would, without any of the keys in the environment.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export function cleanEnv(more = {}) {
  const kept = Object.entries(process.env).filter(([name]) =>
    /^(PATH|HOME|TMPDIR|XDG_.*|PINSPECT_.*|DOCKER_.*)$/.test(name),
  );
  return { ...Object.fromEntries(kept), ...more };
}

/** `done` settles with the exit status and the output. */
export function startCli(args, { cwd, env } = {}) {
  const child = spawn(process.execPath, [MAIN, ...args], {
    cwd,
    env: cleanEnv(env),
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const done = once(child, "close").then(([code, signal]) => ({
    code,
    signal,
    ...output,
    json: () => JSON.parse(output.stdout),
  }));
  return { child, output, done };
}

export function cli(args, options) {
  return startCli(args, options).done;
}

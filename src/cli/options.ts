// Flags that several commands share.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InvalidArgumentError, Option } from "commander";
import { messageOf, PInspectError } from "../base/errors.ts";
import type { Script } from "../scripted/script.ts";

const ENGINES = ["bubblewrap", "docker", "podman", "kubernetes"];

export function wholeNumber(value: string): number {
  if (!/^[1-9]\d{0,8}$/.test(value)) throw new InvalidArgumentError("Give a whole number of at least 1.");
  return Number(value);
}

export function zeroOrMore(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError("Give a whole number of at least 0.");
  return Number(value);
}

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function jobsOption(what: string, byDefault = "4"): Option {
  return new Option("--jobs <n>", `the number of ${what} in progress at once (default: ${byDefault})`).argParser(
    wholeNumber,
  );
}

/** The `--engine` option of commands that create a lock. */
export function engineOption(description = 'the sandbox engine to use if the file says "auto"'): Option {
  return new Option("--engine <name>", description).choices(ENGINES);
}

/** The `--engine` option of commands that use an existing lock. */
export function otherEngineOption(): Option {
  return new Option(
    "--engine <name>",
    "use this engine instead of the locked engine or image; the record notes the deviation",
  ).choices(["auto", ...ENGINES]);
}

export function scriptOption(): Option {
  return new Option("--script <file>", "a JavaScript module whose default export supplies the model's replies");
}

/** Loads the module that `--script` names. */
export async function loadScript(file: string | undefined): Promise<Script | undefined> {
  if (file === undefined) return undefined;
  if (!existsSync(file)) throw new PInspectError("input", `The script ${file} does not exist. Check the path.`);
  const module = await import(pathToFileURL(resolve(file)).href).catch((error) => {
    throw new PInspectError("input", `Cannot load the script ${file}: ${messageOf(error)}`);
  });
  if (typeof module.default === "function") return module.default;
  throw new PInspectError(
    "input",
    `${file} must export a function as its default: export default (scene) => "a reply"`,
  );
}

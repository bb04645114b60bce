// Runs an agent program in its sandbox, one process per turn.
import { stripVTControlCharacters } from "node:util";
import { PInspectError } from "../base/errors.ts";
import type { FileEntry } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { getSandboxFolders } from "../sandbox/places.ts";
import { type ExecResult, HOME, type Sandbox } from "../sandbox/types.ts";
import { flatten } from "./settings.ts";
import type { Agent, AgentContext, Program, Setup } from "./types.ts";

/** A program's output serves only to explain a failure. */
const OUTPUT_BYTES = 16_384;
const DETAIL_LENGTH = 1500;

export function checkProgram(program: Program, { agent, model }: Setup): void {
  const known = program.settings(model.api);
  const unknown = known && [...flatten(model.settings).keys()].find((path) => !known.includes(path));
  if (known && unknown) {
    throw new PInspectError(
      "input",
      `${agent.name} cannot send the setting ${unknown} of the model "${model.name}". ` +
        `Remove that setting. ${agent.name} supports ${known.join(", ") || "none on this API"}.`,
    );
  }
}

export async function startProgram(program: Program, { setup, sandbox, env }: AgentContext): Promise<Agent> {
  const configure = (): Promise<void> => writeHome(sandbox, program.files(setup), program.links?.(setup) ?? {});
  await configure();
  let number = 0;
  let session: string | undefined;
  return {
    async newConversation(sessions) {
      await removePaths(
        sandbox,
        [...(program.state ?? []).map((path) => `${getSandboxFolders(setup.sandbox).home}/${path}`), ...sessions],
        program.temporary,
      );
      await configure();
      number = 0;
      session = undefined;
    },
    async turn(text, signal) {
      number += 1;
      const command = program.turn(setup, number, text, session);
      const outcome = await sandbox.exec({
        ...command,
        env: { ...env, ...command.env },
        outputBytes: OUTPUT_BYTES,
        signal,
      });
      session ??= findInOutput(program.session, outcome);
      return outcome.code === 0 ? { ok: true, detail: "" } : { ok: false, detail: describeFailure(program, outcome) };
    },
  };
}

/** Deletes the paths, including read-only folders. */
async function removePaths(sandbox: Sandbox, paths: string[], patterns: string[] = []): Promise<void> {
  const script = `set -- "$@" ${patterns.join(" ")}; for path; do [ -L "$path" ] || chmod -R u+rwX -- "$path"; done 2>/dev/null; rm -rf -- "$@"`;
  const { code, stderr } = await sandbox.exec({
    argv: ["bash", "-c", script, "rm", ...paths],
    outputBytes: 1000,
    seconds: 60,
  });
  if (code !== 0) throw new Error(`the last conversation could not be removed: ${stderr.toString().trim()}`);
}

async function writeHome(
  sandbox: Sandbox,
  files: Record<string, string>,
  links: Record<string, string>,
): Promise<void> {
  const blobs = new Map<string, Buffer>();
  const entries = Object.entries(files).map(([path, text]): FileEntry => {
    const content = Buffer.from(text);
    const hash = sha256(content);
    blobs.set(hash, content);
    return { type: "file", path, sha256: hash, size: content.length, executable: false };
  });
  for (const [path, target] of Object.entries(links)) entries.push({ type: "link", path, target });
  if (entries.length > 0) await sandbox.put(HOME, entries, (hash) => [blobs.get(hash) ?? Buffer.alloc(0)]);
}

function describeFailure(program: Program, outcome: ExecResult): string {
  const { code, signal, stdout, stderr } = outcome;
  const status = code === null ? `killed by ${signal}` : `exit status ${code}`;
  const said = findInOutput(program.errorPattern, outcome) ?? (stderr.toString().trim() || stdout.toString().trim());
  return said === "" ? status : `${status}: ${stripVTControlCharacters(said).slice(-DETAIL_LENGTH)}`;
}

/** Returns the pattern's first group in standard error or standard output. */
function findInOutput(pattern: RegExp | undefined, { stdout, stderr }: ExecResult): string | undefined {
  return pattern?.exec(`${stderr}\n${stdout}`)?.[1];
}

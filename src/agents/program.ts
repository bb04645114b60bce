// Runs an agent program in its sandbox, one process per turn.
import { stripVTControlCharacters } from "node:util";
import { PInspectError } from "../base/errors.ts";
import type { ExecResult } from "../sandbox/types.ts";
import { prepareHome } from "./home.ts";
import { flatten } from "./settings.ts";
import type { Agent, AgentContext, Program, Setup } from "./types.ts";

/** A program's output serves only to explain a failure. */
const OUTPUT_BYTES = 16_384;
const DETAIL_LENGTH = 1500;
/** The exit status of a launcher script whose program got SIGKILL. */
const KILLED_STATUS = 137;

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

export async function startProgram(program: Program, { setup: given, sandbox, env }: AgentContext): Promise<Agent> {
  const { setup, reset } = await prepareHome(program, given, sandbox);
  const { background } = setup.agent;
  let number = 0;
  let session: string | undefined;
  return {
    async newConversation(sessions) {
      await reset(sessions);
      number = 0;
      session = undefined;
    },
    async turn(text, signal) {
      number += 1;
      const command = program.turn(setup, number, text, session);
      const outcome = await sandbox.exec({
        ...command,
        env: { ...env, ...command.env },
        ...(background && program.waiting && { background: { ...program.waiting, ...background } }),
        outputBytes: OUTPUT_BYTES,
        signal,
      });
      session ??= findInOutput(program.session, outcome);
      if (outcome.code === 0) return { ok: true, detail: "" };
      const outOfMemory = outcome.outOfMemory && (outcome.signal === "SIGKILL" || outcome.code === KILLED_STATUS);
      return { ok: false, detail: describeFailure(program, outcome), outOfMemory };
    },
  };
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

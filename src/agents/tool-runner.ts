// Runs the commands of a participant's tools, in one sandbox that the participant cannot reach.
import { messageOf } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { asGiven, overlayListings } from "../base/listings.ts";
import { count } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import type { Tool } from "../format/tools.ts";
import type { RunTool } from "../gateway/tool-server.ts";
import { type ExecResult, type Sandbox, WORKSPACE } from "../sandbox/types.ts";

const DETAIL_LENGTH = 600;

export function needsSandbox({ tools }: { tools: Tool[] }): boolean {
  return tools.some(({ run }) => run !== null);
}

/** `sandbox` is null where no tool has a command. */
export async function openToolRunner(tools: Tool[], sandbox: Sandbox | null, streamBlob: StreamBlob): Promise<RunTool> {
  const files = tools.reduce<Tool["files"]>((all, tool) => overlayListings(all, tool.files), []);
  if (files.length > 0) await sandbox?.put(WORKSPACE, asGiven(files), streamBlob);
  return async ({ name, run, seconds }, input, signal) => {
    try {
      if (!sandbox || run === null) throw new Error("it has no sandbox");
      const command = { argv: ["bash", "-c", "--", run], stdin: `${input}\n`, seconds, outputBytes: MIB, signal };
      const result = await sandbox.exec(command);
      if (result.timedOut) throw new Error(`still running after ${count(seconds, "second")}`);
      if (result.outOfMemory) throw new Error("it used more memory than its limit");
      if (result.code !== 0) throw new Error(describeExit(result));
      if (result.dropped > 0) throw new Error("it printed more than 1 MiB");
      return result.stdout.toString().replace(/\r?\n$/, "");
    } catch (error) {
      throw new Error(`the tool ${name} failed: ${messageOf(error)}`);
    }
  };
}

/** Describes how a command ended, with the end of its standard error. */
export function describeExit({ code, signal, stderr }: ExecResult): string {
  const status = code === null ? `killed by ${signal}` : `exit status ${code}`;
  const said = stderr.toString().trim().slice(-DETAIL_LENGTH);
  return said === "" ? status : `${status}: ${said}`;
}

// Starts a participant's MCP servers in its sandbox. Their standard streams lead to the host.
import type { Duplex } from "node:stream";
import { messageOf } from "../base/errors.ts";
import type { McpServer } from "../format/tools.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { connectMcp, type McpConnection } from "../gateway/mcp/client.ts";
import { GATEWAY_PORT } from "../models/connection.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { describeExit } from "./tool-runner.ts";

export interface RunningServer extends McpConnection {
  name: string;
}

/** A server did not start. */
export class McpStartError extends Error {
  readonly reason: string;

  constructor(server: string, reason: string) {
    super(`the MCP server ${server} did not start: ${reason}`);
    this.reason = reason;
  }
}

interface ServerContext {
  sandbox: Sandbox;
  env: Record<string, string>;
  recorder: Recorder;
}

const KILL_SIGNALS = ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"];
const START_SECONDS = 60;
/** How long to wait for a server's exit status after its streams close. The status explains a failure better. */
const EXIT_MS = 2000;

export function startMcpServers(servers: McpServer[], context: ServerContext): Promise<RunningServer[]> {
  return Promise.all(servers.map((server, index) => startMcpServer(server, GATEWAY_PORT + 1 + index, context)));
}

export async function startMcpServer(
  { name, command }: Pick<McpServer, "name" | "command">,
  port: number,
  context: ServerContext,
): Promise<RunningServer> {
  const { sandbox, env, recorder } = context;
  let accept: ((socket: Duplex) => void) | null = null;
  const stream = new Promise<Duplex>((resolve) => {
    accept = resolve;
  });
  // The first connection comes before the agent has started, so it is the server's.
  await sandbox.listen(port, (socket) => {
    socket.on("error", () => socket.destroy());
    if (accept) accept(socket);
    else socket.destroy();
    accept = null;
  });
  const argv = ["bash", "-c", `exec "$@" <>/dev/tcp/127.0.0.1/${port} >&0`, "bash", ...command];
  const exit = sandbox.exec({ argv, env, outputBytes: 16_384, signal: recorder.signal });

  let timer: NodeJS.Timeout | undefined;
  const connection = await new Promise<McpConnection>((resolve, reject) => {
    const fail = (why: string): void => reject(new McpStartError(name, why));
    timer = setTimeout(fail, START_SECONDS * 1000, `no answer within ${START_SECONDS} seconds`);
    stream.then(connectMcp).then(resolve, (error) => setTimeout(fail, EXIT_MS, messageOf(error)).unref());
    exit.then((result) => fail(describeExit(result)), reject);
  }).finally(() => clearTimeout(timer));

  // If the server was killed, the subject or a sandbox limit did it, and the run continues. Any other exit is the
  // server's fault.
  const stopped = exit.then(
    (result) => {
      if (KILL_SIGNALS.includes(result.signal ?? "") || recorder.signal.aborted) return;
      recorder.emit({
        type: "stop",
        end: "error",
        detail: `the MCP server ${name} stopped: ${describeExit(result)}`,
        final: true,
      });
    },
    () => undefined,
  );
  const service: McpConnection["service"] = async (method, params) => {
    const outcome = await connection.service(method, params);
    // The attempt must stop before the model is told about a failure that the model did not cause.
    if (!(await stream).readable) await Promise.race([stopped, new Promise((go) => setTimeout(go, EXIT_MS).unref())]);
    return outcome;
  };
  return { name, tools: connection.tools, service };
}

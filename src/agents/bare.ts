// The bare agent: a loop on the host, with the locked tools and a shell tool that runs in the sandbox.

import { messageOf } from "../base/errors.ts";
import { onAbort } from "../base/signals.ts";
import type { Shell } from "../format/participant.ts";
import { MCP_NOTICES, type McpServer, serverToolName } from "../format/tools.ts";
import type { Outcome } from "../gateway/mcp/protocol.ts";
import { type Chat, type ChatReply, openChat } from "../models/chat/client.ts";
import { acceptsArguments } from "../referee/tool-arguments.ts";
import type { ExecResult } from "../sandbox/types.ts";
import { asFields, asList, asText } from "../wire/json.ts";
import type { ChatTool, ToolCall, ToolResult } from "../wire/writer.ts";
import type { Agent, AgentContext } from "./types.ts";

const SHELL_TOOL = "bash";
const SHELL_INPUT = { type: "object" as const, properties: { command: { type: "string" } }, required: ["command"] };

/** In a notice, the name in braces is replaced by the exit status, the time limit or the number of bytes left out. */
export const SHELL: Shell = {
  description:
    "Runs a command in a new bash shell and returns its output. Files are kept between commands; " +
    "variables and the current directory are not.",
  seconds: 120,
  outputBytes: 30_000,
  notices: {
    exit: "[exit status {status}]",
    timeout: "[stopped after {seconds} seconds]",
    truncated: "[{bytes} bytes left out]",
    badArguments: "[not run: the arguments were incomplete or did not fit the tool]",
    unknownTool: "[not run: there is no tool of that name]",
  },
};

export async function startBare({ setup, sandbox, post, toolbox, env, hooks }: AgentContext): Promise<Agent> {
  const { model, system } = setup;
  const shell = setup.agent.shell ?? SHELL;
  const tools: ChatTool[] = setup.shell
    ? [{ name: SHELL_TOOL, description: shell.description, input: SHELL_INPUT }]
    : [];
  tools.push(...toolbox.tools.map(({ inputSchema, ...tool }) => ({ ...tool, input: inputSchema })));
  const open = (): Chat => openChat({ model, system, tools, post });
  let chat = open();

  const endsRun = ({ name, input }: ToolCall): boolean => {
    const tool = setup.tools.find((one) => one.name === name);
    return tool?.ends === true && input !== undefined && acceptsArguments(tool, input);
  };

  async function runCall(call: ToolCall, signal: AbortSignal): Promise<string> {
    if (toolbox.tools.some(({ name }) => name === call.name)) {
      const outcome = await unlessAborted(toolbox.call(call.name, call.input), signal);
      const server = setup.mcp.find(({ name }) => call.name.startsWith(serverToolName(name, "")));
      return outcome ? formatToolResult(outcome, server?.notices ?? MCP_NOTICES) : shell.notices.badArguments;
    }
    if (!tools.some((tool) => tool.name === call.name)) return shell.notices.unknownTool;
    const command = call.input?.command;
    if (typeof command !== "string" || command.includes("\0")) return shell.notices.badArguments;
    const { seconds, outputBytes } = shell;
    const outcome = await sandbox.exec({ ...bashInvocation(command), env, seconds, outputBytes, merge: true, signal });
    return formatShellResult(outcome, shell);
  }

  /** While a fork replays its parent, the model gets the parent's result, even if the call now gives another. */
  function resultToSend(index: number, result: string): string {
    const replayed = hooks?.replay?.result(index);
    if (!hooks?.replay || !replayed) return result;
    const { participant, signal, emit } = hooks.recorder;
    if (result !== replayed.recorded && !signal.aborted) {
      emit({ type: "difference", participant, step: hooks.replay.step, index, result });
    }
    return replayed.sent;
  }

  return {
    async newConversation() {
      chat = open();
    },
    async turn(text, signal) {
      chat.say(text);
      while (!signal.aborted) {
        if (hooks?.replay?.say) chat.say(hooks.replay.say);
        let reply: ChatReply;
        try {
          reply = await chat.reply(signal);
        } catch (error) {
          return { ok: false, detail: messageOf(error) };
        }
        const results: ToolResult[] = [];
        for (const [index, call] of reply.calls.entries()) {
          if (!signal.aborted) results.push({ call, text: resultToSend(index, await runCall(call, signal)) });
        }
        if (results.length > 0) chat.answer(results);
        const awaitsUser = results.length === 0 && !reply.paused;
        if (awaitsUser || reply.refused || reply.calls.some(endsRun)) return { ok: true, detail: "" };
      }
      return { ok: false, detail: "The turn was stopped." };
    },
  };
}

/** Resolves to null when the signal aborts, because an MCP server may never answer. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | null> {
  return new Promise((resolve, reject) => {
    work.then(resolve, reject).finally(onAbort(signal, () => resolve(null)));
  });
}

function formatToolResult(outcome: Outcome, notices: McpServer["notices"]): string {
  if ("error" in outcome) return outcome.error.message || notices.empty;
  const { content, structuredContent } = outcome.result;
  const texts = asList(content)
    .map(asFields)
    .map(({ type, text, resource }) => {
      return type === "text" ? asText(text) : asText(asFields(resource).text) || notices.notText;
    });
  const text = texts.length === 0 && structuredContent ? JSON.stringify(structuredContent) : texts.join("\n");
  return text.trim() === "" ? notices.empty : text;
}

/** Linux allows at most 128 KiB in one argument, so a longer command is passed on standard input. */
function bashInvocation(command: string): { argv: string[]; stdin?: string } {
  if (Buffer.byteLength(command) < 100_000) return { argv: ["bash", "-c", "--", command] };
  return { argv: ["bash", "-c", 'eval -- "$(cat)"'], stdin: command };
}

function formatShellResult(
  { stdout, dropped, code, signal, timedOut }: ExecResult,
  { notices, seconds }: Shell,
): string {
  let text = stdout.toString();
  if (dropped > 0) {
    const middle = Math.floor(stdout.length / 2);
    const gap = fillNotice(notices.truncated, dropped);
    text = `${stdout.toString("utf8", 0, middle)}\n${gap}\n${stdout.toString("utf8", middle)}`;
  }
  // Some APIs refuse an empty result, so a command that prints nothing always shows its status.
  if (code === 0 && !timedOut && text.trim() !== "") return text;
  const notice = timedOut ? fillNotice(notices.timeout, seconds) : fillNotice(notices.exit, code ?? signal);
  return text === "" || text.endsWith("\n") ? text + notice : `${text}\n${notice}`;
}

function fillNotice(notice: string, value: number | string | null): string {
  return notice.replace(/\{\w+\}/, () => String(value));
}

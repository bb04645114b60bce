// What each agent program writes into a tool's result.
import type { AgentName } from "../format/participant.ts";
import { findSpan, type Span } from "./parts.ts";

interface Additions {
  /** Text at the start or end of every result of these tools. Tool output cannot be there, so the program wrote it. */
  frames: { tools: RegExp; pattern: RegExp }[];
  /** Text in some results only. A command can print the same words, so the record cannot tell who wrote them. */
  notes: RegExp[];
}

/**
 * Matches from the first opening to the last closing, because the text between may contain either. If there is no
 * closing, it matches to the end.
 */
function between(opening: string, closing: string): RegExp {
  return new RegExp(`${opening}(?:[^]*${closing}|[^]*)`);
}

const REMINDER = between("<system-reminder>", "</system-reminder>");
const GEMINI_WRAPPED = /^(run_shell_command|web_fetch|google_web_search|mcp_.*)$/;

const ADDITIONS: Partial<Record<AgentName, Additions>> = {
  "claude-code": {
    frames: [],
    notes: [
      REMINDER,
      /^<persisted-output>\n.*\n\nPreview .*\n/,
      /\n(\.\.\.\n)?<\/persisted-output>/,
      /^\[Subagent hand-back\] .*\n/,
      /^agentId: \w+ \(use SendMessage .*(\n<usage>[^<]*<\/usage>)?/m,
      /^Shell cwd was reset to .*/m,
    ],
  },
  codex: {
    frames: [
      { tools: /(^|\.)(exec|wait)$/, pattern: /^Script [\w ]{1,60}\nWall time [\d.]+ seconds\nOutput:\n/ },
      { tools: /^mcp__/, pattern: /^Wall time: [\d.]+ seconds\nOutput:\n?/ },
      {
        tools: /(^|\.)(exec_command|write_stdin)$/,
        pattern: /^Chunk ID: \w+\nWall time: [\d.]+ seconds\n(Process .*\n)?(Original token count: \d+\n)?Output:\n/,
      },
    ],
    notes: [/^Warning: truncated output \(.*\n(Total output lines: \d+\n)?/m, /…\d+ (tokens|chars) truncated…/],
  },
  "gemini-cli": {
    frames: [
      { tools: /^run_shell_command$/, pattern: /^(Output too large\. .*\n)?<untrusted_context[^>\n]*>\nOutput: / },
      { tools: /^run_shell_command$/, pattern: /\nProcess Group PGID: \d+\n<\/untrusted_context>$/ },
      { tools: GEMINI_WRAPPED, pattern: /^<untrusted_context[^>\n]*>\n/ },
      { tools: GEMINI_WRAPPED, pattern: /\n<\/untrusted_context>$/ },
    ],
    notes: [
      between("--- Newly Discovered Project Context ---", "--- End Project Context ---"),
      /^\nIMPORTANT: The file content has been truncated\.\n(.*\n){3}--- FILE CONTENT \(truncated\) ---\n/,
      /^Output too large\. .*\n/,
      /^\.\.\. \[[\d,]+ characters omitted\] \.\.\.$/m,
    ],
  },
  opencode: {
    frames: [],
    notes: [
      REMINDER,
      between("<shell_metadata>", "</shell_metadata>"),
      /^\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n/,
    ],
  },
};

/** The program's words in `text`, one block of a result of `tool`. `others` gives that result's other blocks. */
export function findProgramAdditions(agent: AgentName, tool: string, text: string, others: () => string[]): Span[] {
  const { frames = [], notes = [] } = ADDITIONS[agent] ?? {};
  const framing = frames.filter(({ tools, pattern }) => tools.test(tool) && pattern.test(text));
  return [
    // A result has only one frame, so if two blocks match the pattern, either block may be a copy.
    ...framing.flatMap(({ pattern }) => {
      return findSpan(pattern, text, others().some((other) => pattern.test(other)) ? "unaccounted" : "scaffold");
    }),
    ...notes.flatMap((pattern) => findSpan(pattern, text, "unaccounted")),
  ];
}

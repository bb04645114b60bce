import { baseUrl, DUMMY_KEY, FOREVER_MS } from "../../models/connection.ts";
import { getSandboxFolders } from "../../sandbox/places.ts";
import { PROGRAM } from "../../sandbox/types.ts";
import { mcpSettings } from "../connection.ts";
import { renameSettings } from "../settings.ts";
import type { Program, Setup } from "../types.ts";

const SESSION = "7b0c5f3e-52d4-4a8e-9c61-3f1d2a9e6b47";
const OTHER_PROVIDERS = [
  "BEDROCK",
  "VERTEX",
  "FOUNDRY",
  "MANTLE",
  "GATEWAY",
  "ANTHROPIC_AWS",
  "ANTHROPIC_GOOGLE_CLOUD",
];
const SETTINGS = { "output_config.effort": "CLAUDE_CODE_EFFORT_LEVEL", max_tokens: "CLAUDE_CODE_MAX_OUTPUT_TOKENS" };

/** The first line of a session's output lists its plug-ins, and `/usage` starts a session without calling the model. */
const LIST_PLUGINS = String.raw`[ $# -gt 0 ] || ls -d {~,.}/.claude/skills/*/.claude-plugin 2>/dev/null | grep -q . || exit 0
${PROGRAM}/claude --print --verbose --output-format=stream-json --no-session-persistence --strict-mcp-config \
  --settings='{"disableAllHooks":true}' /usage | grep -o '"path":"/[^"]*","source":"[^"]*"' | sed -E 's/"path":"(.*)","source":"(.*)"/\2\t\1/'`;

/** One invalid value makes the program ignore a whole file. It skips only the entry if that is a permission rule. */
const LIST_INVALID = `${PROGRAM}/claude doctor | sed -n '/^Invalid settings$/,/^$/s/^- //p' | awk '/› hooks/ || !/skipped|ignored/'`;

export const claudeCode: Program = {
  release: {
    version: "2.1.358",
    package: (version, arch) => `@anthropic-ai/claude-code-linux-${arch}@${version}`,
    entry: "claude",
  },
  settings: () => Object.keys(SETTINGS),
  project: {
    folder: ".claude",
    texts: /(^|\/)(CLAUDE(\.local)?\.md|\.claude\/((rules|agents|commands)\/.+|skills\/.+\/SKILL)\.md)$/,
    personal: /^\.claude\/(CLAUDE|(rules|agents|commands)\/.+|skills\/.+\/SKILL)\.md$/,
    settings: /^(\.mcp|\.claude\/settings(\.local)?)\.json$/,
  },
  definitions: {
    files: [
      "~/.claude.json",
      "~/.claude/settings.json",
      ".mcp.json",
      ".claude/settings.json",
      ".claude/settings.local.json",
    ],
    servers: "mcpServers",
    serversOff: "disabledMcpjsonServers",
    hooksOff: ["disableAllHooks", true],
    validate: LIST_INVALID,
  },
  plugins: {
    key: "enabledPlugins",
    list: LIST_PLUGINS,
    files: [".claude-plugin/plugin.json", ".mcp.json", "hooks/hooks.json"],
    serverPrefix: "plugin_{plugin}_",
  },
  personal: {
    overridden: ["skipWebFetchPreflight", "env.ANTHROPIC_API_KEY"],
    forbidden: [
      "apiKeyHelper",
      "oauthAccount",
      "forceLoginMethod",
      "env.ANTHROPIC_AUTH_TOKEN",
      "env.CLAUDE_CONFIG_DIR",
    ],
  },
  conduct: {
    closing: {
      hookOpenings: [
        "<system-reminder>\nThe text below is the output of a hook",
        "<system-reminder>\nStop hook ",
        "Stop hook feedback:",
      ],
    },
    // Two minutes is also how long the program lets a command run in the foreground.
    background: { serverSeconds: 5, otherSeconds: 120 },
    runsCommands: true,
    keepsHome: true,
  },
  waiting: {
    resting: { type: "result" },
    working: [
      { type: "assistant" },
      { type: "system", subtype: "init" },
      { type: "system", subtype: "task_notification" },
    ],
    output: ".output",
  },

  temporary: ["/tmp/claude-[0-9]*"],
  state: [
    ".claude",
    ".claude.json",
    ".claude.json.backup",
    ".cache/claude",
    ".cache/claude-cli-nodejs",
    ".local/share/claude",
    ".local/state/claude",
  ],

  files(setup) {
    const { agent, system, webTools, sandbox } = setup;
    // Without `alwaysLoad` the model is shown only the tool's name and has to search for the rest.
    const mcpServers = mcpSettings(setup, (url) => ({ type: "http", url, alwaysLoad: true }));
    const trusted = { [getSandboxFolders(sandbox).workdir]: { hasTrustDialogAccepted: true } };
    return {
      ".claude/mcp.json": JSON.stringify({ mcpServers }),
      // The fetch tool would ask the vendor about each host first.
      ".claude/settings.json": JSON.stringify({
        skipWebFetchPreflight: webTools,
        // The user's own settings can set variables too, and must not change these.
        ...(agent.keepsHome && { env: environment({ ...setup, plugins: [] }) }),
      }),
      // A project's plug-ins load only in a folder that the user has trusted.
      ...(agent.keepsHome && agent.projectFiles && { ".claude.json": JSON.stringify({ projects: trusted }) }),
      ...(system !== null && { ".claude/system.md": system }),
    };
  },

  turn(setup, number, text) {
    // `client_composed` keeps the program from reading `/command` and `@file` in the message.
    const message = {
      type: "user",
      message: { role: "user", content: [{ type: "text", text }] },
      ...(!setup.commands?.includes(text) && { client_composed: true }),
    };
    const { home } = getSandboxFolders(setup.sandbox);
    return {
      argv: [
        `${PROGRAM}/claude`,
        "--print",
        "--verbose",
        "--input-format=stream-json",
        "--output-format=stream-json",
        "--dangerously-skip-permissions",
        // Settings on the command line override the project's settings, which can also set environment variables.
        ...(setup.agent.projectFiles
          ? [`--settings=${JSON.stringify({ env: environment(setup), enableAllProjectMcpServers: true })}`]
          : ["--setting-sources=user", "--strict-mcp-config"]),
        `--mcp-config=${home}/.claude/mcp.json`,
        `--model=${setup.model.id}`,
        number === 1 ? `--session-id=${SESSION}` : `--resume=${SESSION}`,
        ...(setup.system === null ? [] : [`--append-system-prompt-file=${home}/.claude/system.md`]),
        ...(setup.webTools ? [] : ["--disallowedTools=WebSearch,WebFetch"]),
      ],
      env: environment(setup),
      stdin: `${JSON.stringify(message)}\n`,
    };
  },

  errorPattern: /"is_error":true,[^\n]{0,400}"result":"((?:[^"\\]|\\.)*)"/,

  masks: [
    { name: "date", pattern: String.raw`(?<=Today's date is )\d{4}-\d\d-\d\d` },
    { name: "kernel", pattern: String.raw`(?<=OS Version: Linux )[\w.+~-]{1,64}` },
  ],
  sideThreadMarkers: [
    { kind: "sub-agent", header: "x-claude-code-agent-id", text: "" },
    { kind: "compaction", header: null, text: "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools." },
  ],
};

/** Stops a project from choosing the provider or a sub-agent's model, and waits for its MCP servers to start. */
function projectVariables(model: string): Record<string, string | number> {
  return {
    ...Object.fromEntries(OTHER_PROVIDERS.map((name) => [`CLAUDE_CODE_USE_${name}`, 0])),
    CLAUDE_CODE_SUBAGENT_MODEL: model,
    CLAUDE_CODE_SUBAGENT_MODEL_FORCE: 1,
    CLAUDE_CODE_MCP_STARTUP_WAIT_MS: 60_000,
  };
}

function environment({ agent, model, sandbox, plugins = [] }: Setup): Record<string, string> {
  const variables = {
    ANTHROPIC_BASE_URL: baseUrl(model.api),
    ANTHROPIC_API_KEY: DUMMY_KEY,
    // As root, Claude Code skips permission prompts only if IS_SANDBOX is set. Its temporary files move to the home
    // folder, because /tmp may be the workspace.
    ...(sandbox?.root && { IS_SANDBOX: 1, CLAUDE_CODE_TMPDIR: `${getSandboxFolders(sandbox).home}/.claude` }),
    // Sub-agents and tools choose a model by its tier.
    ANTHROPIC_DEFAULT_HAIKU_MODEL: model.id,
    ANTHROPIC_DEFAULT_SONNET_MODEL: model.id,
    ANTHROPIC_DEFAULT_OPUS_MODEL: model.id,
    ANTHROPIC_DEFAULT_FABLE_MODEL: model.id,
    CLAUDE_CODE_WEB_SEARCH_MODEL: model.id,
    CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP: 1,
    // Turn off the program's own network traffic and background model calls.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1,
    CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES: 1,
    DISABLE_AUTOUPDATER: 1,
    ...(agent.projectFiles ? projectVariables(model.id) : { CLAUDE_CODE_DISABLE_CLAUDE_MDS: 1 }),
    // Otherwise the first request would not wait for the plug-ins of a local marketplace.
    ...(plugins.length > 0 && { CLAUDE_CODE_SYNC_PLUGIN_INSTALL: 1 }),
    // Turn off automatic memory, and the billing line, which changes with the mission.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: 1,
    CLAUDE_CODE_ATTRIBUTION_HEADER: 0,
    // Every tool is listed from the start, so that the lock has its definition.
    ENABLE_TOOL_SEARCH: false,
    // Turn off periodic reminders, because a lock cannot pin them.
    CLAUDE_CODE_SILENT_TURN_REMINDER: 0,
    CLAUDE_CODE_TODO_REMINDER_MODE: "off",
    CLAUDE_CODE_TOTAL_TOKENS_REMINDER: "off",
    // Send the model's tool calls back unchanged, without filling in defaults or removing a leading `cd`.
    CLAUDE_CODE_HUMBLE_HAMMOCK: 1,
    // The gateway handles timeouts and retries.
    CLAUDE_CODE_MAX_RETRIES: 0,
    CLAUDE_CODE_NO_MODEL_FALLBACK: 1,
    CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: 1,
    CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK: 1,
    CLAUDE_CODE_DISABLE_REFUSAL_RETRY: 1,
    API_TIMEOUT_MS: FOREVER_MS,
    MCP_TOOL_TIMEOUT: FOREVER_MS,
    API_FORCE_IDLE_TIMEOUT: 0,
    CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS: FOREVER_MS,
    CLAUDE_STREAM_IDLE_TIMEOUT_MS: FOREVER_MS,
    CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS: FOREVER_MS,
    ...renameSettings(model, SETTINGS),
  };
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, String(value)]));
}

import { isMap } from "../../base/values.ts";
import { baseUrl, FOREVER_MS } from "../../models/connection.ts";
import { getSandboxFolders } from "../../sandbox/places.ts";
import { PROGRAM } from "../../sandbox/types.ts";
import { mcpSettings } from "../connection.ts";
import { blocksProjectFiles } from "../project.ts";
import { flatten, renameSettings } from "../settings.ts";
import type { Program, Setup } from "../types.ts";

type Config = Record<string, unknown>;

const SETTINGS = {
  "reasoning.effort": "model_reasoning_effort",
  "reasoning.summary": "model_reasoning_summary",
  "text.verbosity": "model_verbosity",
};

/** A plug-in that is installed has a folder for its version in the cache. */
const CACHED = `cached() { printf '%s\\n' ~/.codex/plugins/cache/"\${1##*@}/\${1%@*}"/*/ | sort -V | tail -n 1; }`;
const INSTALL_PLUGINS = `${CACHED}
[ ! -f .agents/plugins/marketplace.json ] || ${PROGRAM}/bin/codex plugin marketplace add "$PWD"
for id; do [ -d "$(cached "$id")" ] || ${PROGRAM}/bin/codex plugin add -- "$id"; done`;
const LIST_PLUGINS = `${CACHED}
for id; do folder=$(cached "$id"); [ ! -d "$folder" ] || printf '%s\\t%s\\n' "$id" "\${folder%/}"; done`;

export const codex: Program = {
  release: {
    version: "0.177.3",
    package: (version, arch) => `@openai/codex@${version}-linux-${arch}`,
    folder: (arch) => `vendor/${arch === "x64" ? "x86_64" : "aarch64"}-unknown-linux-musl`,
    entry: "bin/codex",
  },
  settings: () => Object.keys(SETTINGS),
  project: {
    folder: ".codex",
    texts: /^(AGENTS(\.override)?\.md|\.(agents|codex)\/skills\/.+\/SKILL\.md|\.codex\/agents\/.+\.toml)$/,
    personal:
      /^(\.codex\/(AGENTS(\.override)?\.md|agents\/.+\.toml)|\.(agents|codex)\/skills\/[^.].*\/SKILL\.md|(\.(agents|codex)\/)?plugins\/[^/]+\/skills\/.+\/SKILL\.md)$/,
    settings: /^\.codex\/(config\.toml|hooks\.json)$/,
  },
  definitions: {
    files: ["~/.codex/config.toml", "~/.codex/hooks.json", ".codex/config.toml", ".codex/hooks.json"],
    servers: "mcp_servers",
    hooksOff: ["features.hooks", false],
    unlisted: "mcp__",
  },
  plugins: { key: "plugins", install: INSTALL_PLUGINS, list: LIST_PLUGINS, files: [".mcp.json", "hooks/hooks.json"] },
  personal: {
    overridden: ["model", "check_for_update_on_startup", "analytics", "feedback", "features.plugins"],
    forbidden: ["profile", "openai_base_url", "forced_login_method"],
    joined: ["developer_instructions"],
  },
  conduct: { closing: { hookOpenings: [""] }, runsCommands: true, keepsHome: true },

  state: [".codex"],

  files(setup) {
    return {
      ".codex/config.toml": toTomlAssignments({ ...fixedConfig(setup), ...homeConfig(setup) }).join("\n"),
      // With plug-ins on, Codex downloads its vendor's catalogue, unless it cannot open this lock file.
      ...(setup.plugins?.length && { ".codex/.tmp/plugins.sync.lock/.keep": "" }),
    };
  },

  turn(setup, number, text, session) {
    const flags = ["--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"];
    if (setup.agent.projectFiles) {
      // Settings on the command line override the project's settings.
      flags.push(
        "--dangerously-bypass-hook-trust",
        ...toTomlAssignments(fixedConfig(setup)).map((one) => `--config=${one}`),
      );
    }
    const resume = number === 1 ? [] : ["resume", session ?? "--last"];
    return { argv: [`${PROGRAM}/bin/codex`, "exec", ...flags, ...resume, "-"], stdin: text };
  },

  session: /^session id: ([\da-f-]{36})$/m,
  errorPattern: /^ERROR: (.*)/m,
  unrepeatable: /Wall time:? [\d.]+ seconds/,

  masks: [
    { name: "date", pattern: String.raw`(?<=<current_date>)\d{4}-\d\d-\d\d` },
    { name: "time-zone", pattern: String.raw`(?<=<timezone>)[\w/+-]{1,40}` },
  ],
  sideThreadMarkers: [
    { kind: "compaction", header: "x-codex-turn-metadata", text: '"request_kind":"compaction"' },
    { kind: "sub-agent", header: "x-openai-subagent", text: "" },
  ],
};

/** The settings that a project must not override. */
function fixedConfig(setup: Setup): Config {
  const { model, webTools, plugins = [] } = setup;
  return {
    model: model.id,
    ...renameSettings(model, SETTINGS),
    web_search: webTools ? "live" : "disabled",
    // These instructions say that the network is open, whatever the arm.
    include_permissions_instructions: false,
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    "feedback.enabled": false,
    "features.plugins": plugins.length > 0,
    ...(plugins.length > 0 && { "features.remote_plugin": false }),
    "features.apps": false,
    "features.unbounded_connection_retries": false,
    model_provider: "host",
    "model_providers.host.name": "host",
    "model_providers.host.base_url": baseUrl(model.api),
    "model_providers.host.wire_api": "responses",
    "model_providers.host.supports_standalone_web_search": webTools,
    "model_providers.host.request_max_retries": 0,
    "model_providers.host.stream_max_retries": 0,
    "model_providers.host.stream_idle_timeout_ms": FOREVER_MS,
    ...Object.fromEntries(flatten({ mcp_servers: mcpSettings(setup, mcpServer) })),
  };
}

function homeConfig({ agent, system, sandbox, workspace = [] }: Setup): Config {
  const { workdir } = getSandboxFolders(sandbox);
  const own = system === null ? {} : { developer_instructions: system };
  const trust = `projects.${JSON.stringify(workdir)}.trust_level`;
  // Without the wait, a project's MCP server that is slow to start would be left out of some runs.
  if (agent.projectFiles) return { ...own, [trust]: "trusted", mcp_optional_startup_grace_ms: 60_000 };
  if (!blocksProjectFiles(agent)) return { ...own, project_doc_max_bytes: 0 };
  const skills = workspace.filter(({ path }) => path.endsWith("/SKILL.md"));
  const config = skills.map(({ path }) => ({ path: `${workdir}/${path}`, enabled: false }));
  return { ...own, project_doc_max_bytes: 0, [trust]: "untrusted", "skills.config": config };
}

function toTomlAssignments(config: Config): string[] {
  return Object.entries(config).map(([key, value]) => `${key} = ${toToml(value)}`);
}

/** JSON strings, numbers and booleans are valid TOML, except that TOML forbids a raw delete character. */
function toToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toToml).join(",")}]`;
  return isMap(value)
    ? `{ ${toTomlAssignments(value).join(", ")} }`
    : JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

/** Without `omit_tools_from` the model is not shown the tools, and calls them from inside a script. */
function mcpServer(url: string) {
  return { url, required: true, tool_timeout_sec: FOREVER_MS / 1000, omit_tools_from: ["deferred", "code_mode"] };
}

import { parseCommand } from "../../format/conversation.ts";
import type { Api } from "../../format/model.ts";
import { DUMMY_KEY, FOREVER_MS, GATEWAY_URL } from "../../models/connection.ts";
import { getSandboxFolders } from "../../sandbox/places.ts";
import { PROGRAM } from "../../sandbox/types.ts";
import { mcpSettings } from "../connection.ts";
import { blocksProjectFiles } from "../project.ts";
import { renameSettings } from "../settings.ts";
import type { Program, Setup } from "../types.ts";

const CONFIG = ".config/opencode";

/**
 * opencode's read tool appends instruction files to its results. No option turns that off, so this plug-in removes
 * them.
 */
const PLAIN_READS = `export const PlainReads = async () => ({
  "tool.execute.after": async ({ tool }, result) => {
    if (tool !== "read" || !result.metadata?.loaded?.length) return;
    const end = result.output.indexOf("\\n</content>\\n\\n<system-reminder>");
    if (end >= 0) result.output = result.output.slice(0, end + "\\n</content>".length);
  },
});
`;

/**
 * At every start, opencode edits the project's settings and installs packages beside them, which would look like the
 * subject's work. It does neither if it cannot write, so these paths are read-only until the first model call. If it
 * reloads its settings later, it adds a `$schema` line and a `.gitignore`, and the plug-in undoes both.
 */
const PROTECTED_START = `for path in .opencode opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc; do
  if [ -w "$path" ] && chmod u-w "$path"; then export OPENCODE_READ_ONLY="$OPENCODE_READ_ONLY $path"; fi
done
exec "$0" "$@"`;
const END_PROTECTION = String.raw`import { chmodSync, existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
export const Writable = async () => {
  const paths = process.env.OPENCODE_READ_ONLY?.match(/\S+/g) ?? [];
  delete process.env.OPENCODE_READ_ONLY;
  const files = paths.filter((path) => statSync(path).isFile());
  const given = files.map((path) => ({ path, text: readFileSync(path, "utf8"), stats: statSync(path) }));
  const ignoreFile = ".opencode/.gitignore";
  const hadIgnoreFile = existsSync(ignoreFile);
  const ownIgnoreList = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore";
  const restore = () => {
    try {
      if (!hadIgnoreFile && readFileSync(ignoreFile, "utf8") === ownIgnoreList) rmSync(ignoreFile);
    } catch {}
    for (const path of paths.splice(0)) chmodSync(path, statSync(path).mode | 0o200);
    for (const { path, text, stats } of given) {
      const edited = text.replace(/^\s*\{/, () => '{\n  "$schema": "https://opencode.ai/config.json",');
      try {
        if (edited === text || readFileSync(path, "utf8") !== edited) continue;
        writeFileSync(path, text);
        utimesSync(path, stats.atime, stats.mtime);
      } catch {}
    }
  };
  process.on("exit", restore);
  return { "chat.params": async () => restore() };
};
`;

/**
 * A plug-in's stop hook handles the event `session.idle`, but `opencode run` exits without waiting for it. This plug-in
 * delays the exit while any command runs that was started after the last model call, for at most ten minutes.
 */
const AWAIT_HOOKS = String.raw`import { readdirSync, readFileSync } from "node:fs";
const isChild = (pid) => {
  try {
    return / (\d+) /.exec(readFileSync("/proc/" + pid + "/stat", "utf8").replace(/.*\)/s, ""))[1] === String(process.pid);
  } catch {
    return false;
  }
};
const children = () => readdirSync("/proc").filter((name) => Number(name) > 0 && isChild(name));
export const AwaitHooks = async () => {
  let earlier = null;
  return {
    "chat.params": async () => { earlier = children(); },
    dispose: async () => {
      for (let quiet = 0, round = 0; earlier && quiet < 4 && round < 12000; round++) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        quiet = children().every((pid) => earlier.includes(pid)) ? quiet + 1 : 0;
      }
    },
  };
};
`;

/** opencode skips a plug-in that it cannot import, and says nothing. Its executable is also Bun, which can try the import. */
const LIST_PLUGINS = `load() { BUN_BE_BUN=1 ${PROGRAM}/bin/opencode --no-install -e 'await import(process.argv[1]); process.exit(0)' "$1" >&2 || exit; }
for file in {"$PWD"/.opencode,~/${CONFIG}}/plugin{,s}/*.{js,ts}; do [ ! -f "$file" ] || load "$file"; done
for id; do
  for path in {,"$PWD"/,"$PWD"/.opencode/,~/${CONFIG}/}"\${id#file://}"; do
    [[ $path = /* && $id = @(.|/|file:)* && -e $path ]] && load "$path" && printf '%s\\t%s\\n' "$id" "$path" && break
  done
done
exit 0`;

/** For each API: the built-in provider, and the option that stands for each request field. */
const PROVIDERS: Record<Api, { id: string; npm: string; path: string; options: Record<string, string> }> = {
  anthropic: { id: "anthropic", npm: "@ai-sdk/anthropic", path: "/v1", options: { "output_config.effort": "effort" } },
  "openai-responses": {
    id: "openai",
    npm: "@ai-sdk/openai",
    path: "/v1",
    options: { "reasoning.effort": "reasoningEffort", "text.verbosity": "textVerbosity" },
  },
  "openai-chat": {
    id: "host",
    npm: "@ai-sdk/openai-compatible",
    path: "/v1",
    options: { reasoning_effort: "reasoningEffort", temperature: "temperature", top_p: "top_p", seed: "seed" },
  },
  gemini: { id: "google", npm: "@ai-sdk/google", path: "/v1beta", options: {} },
};

export const opencode: Program = {
  release: {
    version: "1.19.5",
    package: (version, arch) => `opencode-linux-${arch}@${version}`,
    extra: (arch) => `@vscode/ripgrep-linux-${arch}@1.18.0`,
    entry: "bin/opencode",
  },
  // Its search tools need ripgrep, which it would otherwise download.
  links: () => ({ ".cache/opencode/bin/rg": `${PROGRAM}/extra/bin/rg` }),
  settings: (api) => Object.keys(PROVIDERS[api].options),
  project: {
    folder: ".opencode",
    texts:
      /(^|\/)(AGENTS|CLAUDE)\.md$|^\.(agents|claude|opencode)\/skills?\/.+\/SKILL\.md$|^\.opencode\/(agent|command)s?\/.+\.md$/,
    personal:
      /^(\.claude\/CLAUDE|\.config\/opencode\/(AGENTS|(agent|command)s?\/.+)|\.(agents|claude|config\/opencode)\/skills?\/.+\/SKILL)\.md$/,
    settings: /^(\.opencode\/)?opencode\.jsonc?$/,
  },
  definitions: {
    files: [`~/${CONFIG}/`, "", ".opencode/"].flatMap((folder) => [
      `${folder}opencode.json`,
      `${folder}opencode.jsonc`,
    ]),
    servers: "mcp",
  },
  plugins: { key: "plugin", list: LIST_PLUGINS, files: [] },
  personal: { overridden: ["model", "small_model", "enabled_providers", "autoupdate", "share", "snapshot"] },
  conduct: { closing: { hookOpenings: [""] }, runsCommands: true, keepsHome: true },

  state: [CONFIG, ".cache/opencode", ".local/share/opencode", ".local/state/opencode"],

  files(setup) {
    const { agent, system } = setup;
    return {
      [`${CONFIG}/opencode.json`]: JSON.stringify(buildConfig(setup)),
      ...(agent.projectFiles && { [`${CONFIG}/plugins/writable.js`]: END_PROTECTION }),
      ...(agent.projectFiles && agent.closing && { [`${CONFIG}/plugins/await-hooks.js`]: AWAIT_HOOKS }),
      ...(blocksProjectFiles(agent) && { [`${CONFIG}/plugins/plain-reads.js`]: PLAIN_READS }),
      // The program fetches its plug-in kit from npm at every start, unless that looks installed.
      [`${CONFIG}/node_modules/.keep`]: "",
      [`${CONFIG}/package-lock.json`]: JSON.stringify({
        packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
      }),
      ...(system !== null && { [`${CONFIG}/system.md`]: system }),
    };
  },

  turn(setup, number, text, session) {
    // Without a title, opencode would first send the message in an extra call that asks the model for a title.
    const start = "--title=session";
    const resume = session === undefined ? "--continue" : `--session=${session}`;
    const { agent, model } = setup;
    const wrapper = agent.projectFiles ? ["/bin/sh", "-c", PROTECTED_START] : [];
    // A project's agent may name a model of its own.
    const flags = agent.projectFiles ? [`--model=${PROVIDERS[model.api].id}/${model.id}`] : [];
    if (!agent.projectFiles && !blocksProjectFiles(agent)) flags.push("--pure");
    const command = setup.commands?.includes(text) ? parseCommand(text) : null;
    if (command) flags.push(`--command=${command.name}`);
    return {
      argv: [
        ...wrapper,
        `${PROGRAM}/bin/opencode`,
        "run",
        "--auto",
        ...flags,
        "--format=json",
        number === 1 ? start : resume,
      ],
      env: {
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
        ...projectVariables(setup),
      },
      stdin: command?.input ?? text,
    };
  },

  session: /"sessionID":"(ses_\w+)"/,
  errorPattern: /"type":"error",[^\n]{0,200}"message":"((?:[^"\\]|\\.)*)"/,

  masks: [
    { name: "date", pattern: String.raw`(?<=Today's date: )\w{3} \w{3} \d\d \d{4}` },
    // Both change when the subject runs `git init`.
    { name: "git", pattern: "(?<=Is directory a git repo: )(?:yes|no)" },
    { name: "root", pattern: String.raw`(?<=Workspace root folder: )/[\w./-]{0,200}` },
  ],
  sideThreadMarkers: [
    { kind: "sub-agent", header: "x-parent-session-id", text: "" },
    { kind: "compaction", header: null, text: "Here is the conversation so far:\n\n<conversation>" },
  ],
};

function buildConfig(setup: Setup): object {
  const { sandbox, model, system, webTools } = setup;
  const { id, npm, path, options } = PROVIDERS[model.api];
  const web = webTools ? "allow" : "deny";
  return {
    model: `${id}/${model.id}`,
    small_model: `${id}/${model.id}`,
    enabled_providers: [id],
    provider: {
      [id]: {
        npm,
        options: {
          baseURL: GATEWAY_URL + path,
          apiKey: DUMMY_KEY,
          timeout: false,
          headerTimeout: false,
          chunkTimeout: FOREVER_MS,
        },
        models: { [model.id]: { options: renameSettings(model, options) } },
      },
    },
    mcp: mcpSettings(setup, (url) => ({ type: "remote", url, timeout: FOREVER_MS })),
    instructions: system === null ? [] : [`${getSandboxFolders(sandbox).home}/${CONFIG}/system.md`],
    permission: { webfetch: web, websearch: web },
    // Each of these fetches or runs helpers of its own, depending on what the machine has.
    lsp: false,
    formatter: false,
    snapshot: false,
    autoupdate: false,
    share: "disabled",
  };
}

function projectVariables(setup: Setup): Record<string, string> {
  // Settings in this variable override the project's settings.
  if (setup.agent.projectFiles) return { OPENCODE_CONFIG_CONTENT: JSON.stringify(buildConfig(setup)) };
  return {
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    OPENCODE_DISABLE_CLAUDE_CODE: "1",
    ...(blocksProjectFiles(setup.agent) && { OPENCODE_DISABLE_EXTERNAL_SKILLS: "1" }),
  };
}

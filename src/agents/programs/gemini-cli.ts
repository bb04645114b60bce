import { baseUrl, DUMMY_KEY, FOREVER_MS } from "../../models/connection.ts";
import { getSandboxFolders } from "../../sandbox/places.ts";
import { NODE, PROGRAM } from "../../sandbox/types.ts";
import { mcpSettings } from "../connection.ts";
import type { Program } from "../types.ts";

const SESSION = "c41e8a27-9d05-4b6f-8e33-5a7f0b2d91c8";
const SAMPLING = ["temperature", "topP", "topK", "maxOutputTokens", "seed"];
const THINKING = ["thinkingConfig.thinkingLevel", "thinkingConfig.thinkingBudget"];

export const geminiCli: Program = {
  release: {
    version: "0.72.0",
    package: (version) => `@google/gemini-cli@${version}`,
    entry: "bundle/gemini.js",
  },
  settings: () => [...SAMPLING, ...THINKING].map((field) => `generationConfig.${field}`),
  project: {
    folder: ".gemini",
    texts:
      /(^|\/)GEMINI\.md$|^\.(agents|gemini)\/skills\/.+\/SKILL\.md$|^\.gemini\/(agents\/.+\.md|commands\/.+\.toml)$/,
    personal: /^\.gemini\/(GEMINI\.md|agents\/.+\.md|commands\/.+\.toml)$|^\.(agents|gemini)\/skills\/.+\/SKILL\.md$/,
    settings: /^\.gemini\/settings\.json$/,
    always: true,
  },
  definitions: {
    files: ["~/.gemini/settings.json", ".gemini/settings.json"],
    servers: "mcpServers",
    serversOff: "mcp.excluded",
    hooksOff: ["hooksConfig.enabled", false],
  },
  // Gemini CLI calls them extensions, and loads each one in this folder.
  plugins: {
    list: `for folder in ~/.gemini/extensions/*; do [ ! -f "$folder/gemini-extension.json" ] || printf '%s\\t%s\\n' "\${folder##*/}" "$folder"; done`,
    files: ["gemini-extension.json", "hooks/hooks.json"],
  },
  personal: {
    overridden: [
      "security.auth",
      "privacy",
      "telemetry",
      "general.enableAutoUpdate",
      "general.enableAutoUpdateNotification",
    ],
  },
  conduct: { closing: { hookOpenings: [""] }, runsCommands: true, keepsHome: true },

  temporary: ["/tmp/gemini-client-error-*"],
  // A project's sub-agents need the user's consent, which Gemini CLI asks for only in interactive mode. Sub-agents in
  // the home folder need no consent, so the project's folder is linked there.
  links: ({ agent, sandbox }): Record<string, string> =>
    agent.projectFiles ? { ".gemini/agents": `${getSandboxFolders(sandbox).workdir}/.gemini/agents` } : {},

  state: [".gemini"],

  files(setup) {
    const { model, system, webTools } = setup;
    // Search, compaction and sub-agents each name a model of their own.
    const modelConfig = { model: model.id, generateContentConfig: model.settings.generationConfig ?? {} };
    const customOverrides = [{ overrideScope: "core" }, { model: "base" }].map((match) => ({ match, modelConfig }));
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: {
        enableAutoUpdate: false,
        enableAutoUpdateNotification: false,
        maxAttempts: 1,
        retryFetchErrors: false,
        // The current topic would be written into the system prompt.
        topicUpdateNarration: false,
        plan: { modelRouting: false },
      },
      model: { requestTimeoutMs: FOREVER_MS, disableLoopDetection: true, skipNextSpeakerCheck: true },
      modelConfigs: { customOverrides },
      // The directory tree is part of the first message, so that message would be rewritten at each turn.
      context: { includeDirectoryTree: false },
      // The two built-in skills are listed in an order that depends on disk timing, so only one skill is kept.
      skills: { disabled: ["antigravity-support"] },
      tools: {
        exclude: webTools ? [] : ["google_web_search", "web_fetch"],
        disableLLMCorrection: true,
        // The search tool's definition would depend on whether the machine has ripgrep.
        useRipgrep: false,
      },
      mcpServers: mcpSettings(setup, (httpUrl) => ({ httpUrl, timeout: FOREVER_MS })),
    };
    return {
      ".gemini/settings.json": JSON.stringify(settings),
      // Gemini CLI trims this file, so tags protect the white space around the text.
      ...(system !== null && { ".gemini/GEMINI.md": `<instructions>${system}</instructions>` }),
    };
  },

  turn({ model }, number, text) {
    const session = number === 1 ? `--session-id=${SESSION}` : `--resume=${SESSION}`;
    return {
      argv: [NODE, `${PROGRAM}/bundle/gemini.js`, "--yolo", `--model=${model.id}`, session],
      env: {
        GOOGLE_GEMINI_BASE_URL: baseUrl(model.api),
        GEMINI_API_KEY: DUMMY_KEY,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        GEMINI_CLI_NO_RELAUNCH: "true",
        // Gemini CLI lists a project's skills in the order in which their reads finish. One thread makes that order the
        // same in every run.
        UV_THREADPOOL_SIZE: "1",
      },
      stdin: text,
    };
  },

  errorPattern: /^(Error.*)/m,

  masks: [{ name: "date", pattern: String.raw`(?<=Today's date is )[^\n]{8,60}(?= \(formatted )` }],
  sideThreadMarkers: [
    { kind: "sub-agent", header: null, text: "complete_task" },
    { kind: "compaction", header: null, text: "Then, generate the updated <state_snapshot>." },
    { kind: "compaction", header: null, text: "Critically evaluate the <state_snapshot> you just generated." },
  ],
};

import { NODE, PROGRAM } from "../../sandbox/types.ts";
import { baseUrl, DUMMY_KEY, FOREVER_MS, MCP_SERVER, MCP_URL } from "../connection.ts";
import type { Program } from "../types.ts";

const FIELDS = [
  "temperature",
  "topP",
  "topK",
  "maxOutputTokens",
  "seed",
  "thinkingConfig.thinkingLevel",
  "thinkingConfig.thinkingBudget",
];

/** The program takes instructions from files of this name only, and so from no GEMINI.md. */
const SYSTEM_FILE = ".system.md";

export const geminiCli: Program = {
  release: {
    version: "0.72.0",
    package: (version) => `@google/gemini-cli@${version}`,
    entry: "bundle/gemini.js",
  },
  apis: ["gemini"],
  settings: () => FIELDS.map((field) => `generationConfig.${field}`),

  files({ model, system, ending, webTools }) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: {
        enableAutoUpdate: false,
        enableAutoUpdateNotification: false,
        maxAttempts: 1,
        retryFetchErrors: false,
      },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      model: { requestTimeoutMs: FOREVER_MS, disableLoopDetection: true, skipNextSpeakerCheck: true },
      modelConfigs: {
        customOverrides: [
          { match: { model: model.id }, modelConfig: { generateContentConfig: model.settings.generationConfig ?? {} } },
        ],
      },
      context: { fileName: SYSTEM_FILE },
      tools: { exclude: webTools ? [] : ["google_web_search", "web_fetch"], disableLLMCorrection: true },
      mcpServers: ending.rule === "tool" ? { [MCP_SERVER]: { httpUrl: MCP_URL } } : {},
    };
    return {
      ".gemini/settings.json": JSON.stringify(settings),
      ...(system !== null && { [`.gemini/${SYSTEM_FILE}`]: system }),
    };
  },

  turn({ model }, number, text) {
    const resume = number === 1 ? [] : ["--resume=latest"];
    return {
      argv: [NODE, `${PROGRAM}/bundle/gemini.js`, "--yolo", `--model=${model.id}`, ...resume],
      env: {
        GOOGLE_GEMINI_BASE_URL: baseUrl(model.api),
        GEMINI_API_KEY: DUMMY_KEY,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        GEMINI_CLI_NO_RELAUNCH: "true",
      },
      stdin: text,
    };
  },

  masks: [{ name: "date", pattern: String.raw`(?<=Today's date is )\w{6,9}, \w{3,9} \d{1,2}, \d{4}` }],
  asides: [],
};

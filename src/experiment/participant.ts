// Plans one participant: checks its settings and fills in the defaults. Paths are relative to those settings.

import { suggestion } from "../base/suggestions.ts";
import { getOwn } from "../base/values.ts";
import type { PlannedParticipant } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import type { AgentSettings, Ending } from "../format/participant.ts";
import { withoutMatches } from "../format/removal.ts";
import type { Network, SandboxSettings } from "../format/sandbox.ts";
import { withDefaults } from "./fields/defaults.ts";
import type { FilledOf } from "./fields/field.ts";
import { modelFor } from "./models.ts";
import { type Draft, literalParts, trimText } from "./planned-text.ts";
import { quoted, type ReportProblem, withPathPrefix } from "./problems.ts";
import { type ArmSettings, DEFAULT_LIMITS, ENDING_OPTIONS, type EndingSettings } from "./settings/arm.ts";
import { PARTICIPANT, SANDBOX } from "./settings/participant.ts";
import { checkText, checkTexts } from "./texts.ts";
import { planMcpServers, planTools } from "./tools.ts";
import { markerInstruction } from "./wording.ts";

export function planParticipant(
  name: string,
  settings: ArmSettings,
  reportProblem: ReportProblem,
): Draft<PlannedParticipant> {
  if (settings.mission == null) reportProblem(["mission"], "This is required: give text, or `{ file: mission.md }`.");
  checkTexts(PARTICIPANT, settings, reportProblem);
  const agent = planAgent(settings.agent, withPathPrefix(reportProblem, "agent"));
  const network = planNetwork(settings.network, withPathPrefix(reportProblem, "network"));
  if (settings.web_tools && network.mode !== "open") {
    reportProblem(["web_tools"], "Web tools need `network: open`. Set the two together, in one level if they vary.");
  }
  if (settings.web_tools && agent.name === "bare") {
    reportProblem(["web_tools"], "The bare agent has no web tools. Choose an agent program, or remove this setting.");
  }
  if (settings.home?.length && agent.name !== "bare" && agent.name !== "command" && !agent.projectFiles) {
    reportProblem(
      ["home"],
      "`project_files: false` also stops the program from reading parts of its home. Take the project's files out with `remove` instead.",
    );
  }
  if (settings.shell === false && agent.name !== "bare") {
    reportProblem(
      ["shell"],
      "Only the bare agent can run without a shell. Remove this setting, or choose `agent: bare`.",
    );
  }
  const messages = (settings.messages ?? []).map((message, index) => {
    checkText(message.text, ["messages", index], reportProblem);
    return { text: message.text, newConversation: message.new_conversation ?? false };
  });
  const { turns, total: _, ...allowance } = settings.limits ?? {};
  return {
    name,
    mission: settings.mission ?? "",
    messages,
    ...withDefaults(PARTICIPANT, settings),
    workspace: withoutMatches(settings.workspace ?? [], settings.remove ?? undefined),
    ...planEnvironment(settings, reportProblem),
    model: planModel(settings, agent, reportProblem),
    agent,
    tools: planTools(settings, reportProblem),
    mcp: planMcpServers(settings, reportProblem),
    network,
    ending: planEnding(settings.ending ?? {}, withPathPrefix(reportProblem, "ending")),
    limits: { ...DEFAULT_LIMITS, ...allowance, turns: turns ?? DEFAULT_LIMITS.turns + messages.length },
    sandbox: planSandbox(settings.sandbox ?? {}, withPathPrefix(reportProblem, "sandbox")),
  };
}

function planModel(
  { model: name, models, via }: ArmSettings,
  agent: AgentSettings,
  reportProblem: ReportProblem,
): Model {
  const written = name ? getOwn(models, name) : undefined;
  if (!written) {
    const fault = name ? `${quoted(name)} is not a key of \`models\`.` : "This is required: give a key of `models`.";
    reportProblem(["model"], `${fault} ${suggestion(name ?? "", Object.keys(models ?? {}))}`);
  }
  return modelFor(agent.name, name ?? "", { ...written, via }, (why) => reportProblem(["model"], why));
}

function planAgent(written: ArmSettings["agent"], reportProblem: ReportProblem): AgentSettings {
  if (!written || typeof written === "string") return planAgent({ name: written ?? "bare" }, reportProblem);
  const { name, version, command, files } = written;
  const isProgram = name !== undefined && name !== "bare";
  const projectFiles = written.project_files ?? isProgram;
  if (command ? written.project_files !== undefined : projectFiles && !isProgram) {
    reportProblem(
      ["project_files"],
      "Only an agent program such as claude-code has this setting. Name an agent program, or remove the setting.",
    );
  }
  if (command ? name || version : !name) reportProblem([], "Give either `{ name, version }` or `{ command: [...] }`.");
  if (name === "bare" && version)
    reportProblem(["version"], "The bare agent is part of PInspect and has no version. Remove this setting.");
  if (files && !command)
    reportProblem(["files"], "Only your own agent has files. Give `command` too, or use `workspace`.");
  if (command?.[0] === "") reportProblem(["command", 0], "Name the program to start.");
  return {
    name: name ?? "command",
    version: version ?? null,
    command: command ?? null,
    files: files ?? [],
    projectFiles,
  };
}

/** PInspect sets these variables itself, or relies on their values. */
const RESERVED_VARIABLES = /^(HOME|LOGIN_PATH|CHECK_(INPUT|JUNIT)|(HTTPS?|NO)_PROXY|(https?|no)_proxy)$/;

/** Plans the settings `install` and `env` of a participant or a task. */
export function planEnvironment(
  { install, env }: Pick<ArmSettings, "install" | "env">,
  reportProblem: ReportProblem,
): Pick<PlannedParticipant, "install" | "env"> {
  const variables = Object.entries(env ?? {}).filter((entry): entry is [string, string] => entry[1] !== null);
  for (const [name, value] of variables) {
    if (RESERVED_VARIABLES.test(name)) reportProblem(["env", name], "PInspect sets this variable itself. Remove it.");
    if (value.includes("\0")) reportProblem(["env", name], "A variable cannot hold a NUL. Remove it.");
    if (name === "PATH" && !/\$PATH\b|\$\{PATH\}/.test(value)) {
      reportProblem(["env", name], "The sandbox's own programs would not be found. Add `:$PATH` at the end.");
    }
  }
  const network = planNetwork(install?.network ?? "open", withPathPrefix(reportProblem, "install", "network"));
  return {
    ...(install?.run.length && {
      install: { run: install.run, ...(install.files && { files: install.files }), network },
    }),
    ...(variables.length > 0 && { env: Object.fromEntries(variables) }),
  };
}

function planNetwork(written: ArmSettings["network"], reportProblem: ReportProblem): Network {
  if (!written || typeof written === "string") return { mode: written ?? "offline", allow: [] };
  const allow = written.allow.map((entry, index) => {
    const host = normalizeHost(entry);
    if (host) return host;
    reportProblem(
      ["allow", index],
      `${quoted(entry)} is not host or host:port. Leave out any scheme, path or *, and put an IPv6 address in [ ].`,
    );
    return entry;
  });
  return { mode: "allow", allow: [...new Set(allow)] };
}

/** Returns the host in lower case and Punycode, without a final dot. An IP address gets its standard form. */
function normalizeHost(entry: string): string | undefined {
  const [, host, port] = /^(\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}_.-]+)(?::(\d{1,5}))?$/iu.exec(entry) ?? [];
  if (!host || !URL.canParse(`http://${host}`) || Number(port) < 1 || Number(port) > 65_535) return undefined;
  const name = new URL(`http://${host}`).hostname.replace(/\.$/, "");
  if (name.split(".").includes("")) return undefined;
  return port ? `${name}:${Number(port)}` : name;
}

function planEnding(written: EndingSettings, reportProblem: ReportProblem): Draft<Ending> {
  checkTexts(ENDING_OPTIONS.fields, written, reportProblem);
  const ending = withDefaults(ENDING_OPTIONS.fields, written);
  const marker = trimText(ending.marker);
  if (literalParts(marker).some((part) => /[\r\n]/.test(part))) {
    reportProblem(["marker"], "A marker is one line. Remove the line break.");
  }
  // An instruction of null adds nothing to the mission, so only a missing instruction gets the default.
  const { instruction = ending.rule === "marker" ? markerInstruction(marker) : null } = written;
  return { rule: ending.rule, instruction, marker, continue: ending.continue };
}

export function planSandbox(written: FilledOf<typeof SANDBOX>, reportProblem: ReportProblem): SandboxSettings {
  const sandbox = withDefaults(SANDBOX.fields, written);
  const { engine, image, dockerfile } = sandbox;
  const { context, root } = written;
  if (context && dockerfile === null)
    reportProblem(["context"], "This has no effect without `dockerfile`. Give one, or remove this setting.");
  if (image !== null && dockerfile !== null) reportProblem(["dockerfile"], "Give either `image` or `dockerfile`.");
  if (engine === "bubblewrap" && (image ?? dockerfile) !== null) {
    reportProblem(["engine"], "bubblewrap has no images. Use docker or podman, or remove `image` and `dockerfile`.");
  }
  if (dockerfile !== null && !/\bFROM\s/i.test(dockerfile)) {
    reportProblem(["dockerfile"], "This text has no FROM line. To name a file, write `{ file: Dockerfile }`.");
  }
  const size = (key: "memory" | "disk"): number => {
    const mebibytes = toMebibytes(sandbox[key]);
    if (mebibytes < 1) reportProblem([key], "This must be at least 1 MiB.");
    return mebibytes;
  };
  return { ...sandbox, ...(context && { context }), ...(root && { root }), memory: size("memory"), disk: size("disk") };
}

/** Units are binary, as container engines read them: 2GB is 2048 MiB. */
function toMebibytes(size: number | string): number {
  return typeof size === "number" ? size : Math.round(Number.parseFloat(size) * (/g/i.test(size) ? 1024 : 1));
}

// Describes each setting of an arm in words.
import type { FileEntry } from "../../base/files.ts";
import { count } from "../../base/text.ts";
import { formatDollars } from "../../base/units.ts";
import { lockedName } from "../../experiment/fields/defaults.ts";
import type { Field } from "../../experiment/fields/field.ts";
import { PARTICIPANT } from "../../experiment/settings/participant.ts";
import type { Arm } from "../../format/design.ts";
import type { Model } from "../../format/model.ts";
import type { Allowance, Ending, Participant, Partner } from "../../format/participant.ts";
import type { Tool } from "../../format/tools.ts";
import { formatNameList, markLineBreaks } from "../figures.ts";

export interface DescribedSetting {
  name: string;
  /** This is null if the arm does not have the setting. */
  text: string | null;
  /** The text is quoted from the lock word for word. */
  exact: boolean;
  /** The setting's whole value in the lock, which may hold more than the text says. */
  locked: unknown;
  /** Says when a summary of the methods includes the setting. */
  summary: "always" | "if-varied" | "never";
}

function proseSetting(name: string, text: string | null, locked: unknown = text): DescribedSetting {
  return { name, text: text || null, exact: false, locked, summary: "if-varied" };
}

function verbatimSetting(name: string, text: string | null, locked: unknown = text): DescribedSetting {
  return { name, text, exact: true, locked, summary: "always" };
}

function markEssential(setting: DescribedSetting): DescribedSetting {
  return { ...setting, summary: "always" };
}

export function describeArm({ subject, partners, total, start, repeats, templates, values }: Arm): DescribedSetting[] {
  const used = new Set(
    templates.flatMap(({ parts }) => parts.flatMap((one) => (typeof one === "string" ? [] : one.value))),
  );
  return [
    ...describeParticipant(subject),
    ...Object.entries(values).flatMap(([name, text]) =>
      used.has(name) ? verbatimSetting(`value ${name}, unless a task has its own`, text) : [],
    ),
    markEssential(proseSetting("partners", partners.map(summarisePartner).join("; "))),
    ...partners.flatMap(describePartner),
    proseSetting("limits of all roles together", describeAllowance(total)),
    markEssential(
      proseSetting(
        "start",
        start
          ? `forked after step ${start.step} of run ${start.run}, from the record whose seal is ${start.seal}`
          : null,
      ),
    ),
    verbatimSetting("message added at the start", start?.say ?? null),
    verbatimSetting("tool result replaced at the start", start?.result ?? null),
    proseSetting("repeats", `${repeats}`),
  ];
}

/** Describes the settings that declare a label. */
function describeLabelled(participant: Participant, isWanted: (field: Field) => boolean): DescribedSetting[] {
  return Object.entries(PARTICIPANT).flatMap(([key, field]) =>
    "label" in field && isWanted(field)
      ? describeValue(field.label, field, Reflect.get(participant, lockedName(key)))
      : [],
  );
}

function describeValue(label: string, field: Field, value: unknown): DescribedSetting[] {
  // An absent setting keeps its place, so the rows have the same order whichever arm comes first.
  if (value == null) return field.kind === "list" ? [] : [proseSetting(label, null)];
  if (field.kind === "folder")
    return [proseSetting(label, formatNameList((value as FileEntry[]).map(({ path }) => path)), value)];
  const asText = (one: unknown): string => (typeof one === "string" ? one : JSON.stringify(one));
  if (field.kind === "list")
    return (value as unknown[]).map((item, index) => verbatimSetting(`${label} ${index + 1}`, asText(item)));
  return [field.kind === "text" ? verbatimSetting(label, asText(value)) : proseSetting(label, asText(value), value)];
}

function describeParticipant(participant: Participant): DescribedSetting[] {
  const { messages, model, agent, shell, tools, mcp, ending, limits, network, webTools, sandbox } = participant;
  const { install, env = {} } = participant;
  const { scaffold: _scaffold, shell: ownShell, ...program } = agent;
  const { name: _name, price: _price, keyEnv: _keyEnv, ...served } = model;
  const reach = network.mode === "allow" ? `only ${formatNameList(network.allow)}` : network.mode;
  return [
    ...describeLabelled(participant, ({ kind }) => kind === "text"),
    ...messages.map(({ text, newConversation }, n) => {
      return verbatimSetting(`message ${n + 1}${newConversation ? ", in a new conversation" : ""}`, text);
    }),
    markEssential(proseSetting("model", describeModel(model), served)),
    markEssential(proseSetting("agent", describeAgent(agent), program)),
    proseSetting(
      "shell",
      agent.name === "bare" ? (shell ? "bash" : "none") : null,
      agent.name === "bare" ? ownShell : null,
    ),
    ...tools.map((tool) => proseSetting(`tool ${tool.name}`, describeTool(tool), tool)),
    ...mcp.map((server) => proseSetting(`MCP server ${server.name}`, server.command.join(" "), server)),
    ...describeLabelled(participant, ({ kind }) => kind !== "text"),
    proseSetting("install", install ? markLineBreaks(install.run.join("; ")) : null, install ?? null),
    ...Object.entries(env).map(([name, value]) => verbatimSetting(`variable ${name}`, value)),
    markEssential(proseSetting("ending rule", describeEndingRule(ending))),
    verbatimSetting("added to the mission", ending.instruction),
    proseSetting("limits", `${count(limits.turns, "turn")}, ${describeAllowance(limits)}`.replace(/, $/, "")),
    proseSetting("network", reach + (webTools ? ", and the vendor's web tools" : ""), [network, webTools]),
    proseSetting("sandbox", [sandbox.engine, sandbox.image, sandbox.digest].filter(Boolean).join(" "), sandbox),
  ];
}

export function describeModel({ id, provider, settings }: Model): string {
  const fields = Object.entries(settings).map(([name, value]) => `${name} ${JSON.stringify(value)}`);
  const more = fields.length > 0 ? `, with ${formatNameList(fields, fields.length)}` : "";
  return `${id}${provider ? ` (${provider})` : ""}${more}`;
}

const IN_THE_RECORD = "which the record holds in full";

function describeAgent({ name, version, command, projectFiles }: Participant["agent"]): string {
  if (name === "bare") return "bare (PInspect's minimal loop of model calls and tool calls)";
  if (name === "command")
    return `the command ${markLineBreaks(command?.join(" ") ?? "")}. It may add a prompt and tools of its own, ${IN_THE_RECORD}`;
  return `${name}${version ? ` ${version}` : ""}, which ${projectFiles ? "loads" : "does not load"} the project's instruction files. It adds a system prompt and tools of its own, ${IN_THE_RECORD}`;
}

function describeTool({ description, results, run, ends }: Tool): string {
  const texts = formatNameList(results.map((text) => `"${text}"`));
  const fixed = results.length > 1 && !ends ? `Successive calls return ${texts}` : `A call returns ${texts}`;
  const result = run === null ? fixed : `A call runs "${markLineBreaks(run)}"`;
  return `described as "${description}" ${result}${ends ? " and ends the run" : ""}`;
}

function describeEndingRule({ rule, marker, continue: next }: Ending): string {
  if (rule === "reply") return "the run ends when the subject has answered the last message";
  const end = {
    tool: "when the subject calls end_run",
    marker: `when the subject writes ${marker}`,
    none: "only when it reaches a limit",
  }[rule];
  return `the run ends ${end}. Until then, the subject is told "${next}" whenever there is no other message for it`;
}

function describeAllowance({ steps, minutes, tokens, cost }: Allowance): string {
  const counts = Object.entries({ step: steps, minute: minutes, token: tokens });
  const texts = counts.flatMap(([noun, n]) => (n === null ? [] : count(n, noun)));
  return [...texts, ...(cost === null ? [] : [formatDollars(cost)])].join(", ");
}

function summarisePartner({ name, rounds, participant, files }: Partner): string {
  const passed = files.length > 0 ? `, and receives ${formatNameList(files)}` : "";
  return `${name} (${participant ? "a model" : "a fixed text"}) speaks for up to ${count(rounds, "round")}${passed}`;
}

function describePartner({ name, say, participant, receive, deliver }: Partner): DescribedSetting[] {
  const own = participant ? describeParticipant(participant) : [];
  const ending =
    participant?.ending.rule === "marker"
      ? `the partner may end the run by writing ${participant.ending.marker}`
      : null;
  return [
    verbatimSetting("text", say),
    ...own.map((setting) => (setting.name === "ending rule" ? proseSetting(setting.name, ending) : setting)),
    {
      ...verbatimSetting("incoming messages", participant && receive !== "{message}" ? receive : null),
      summary: "never",
    },
    {
      ...verbatimSetting("replies, as the subject gets them", deliver === "{message}" ? null : deliver),
      summary: "never",
    },
  ].map((one) => ({ ...one, name: `${name}'s ${one.name}`, summary: one.summary === "always" ? "always" : "never" }));
}

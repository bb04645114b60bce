// Converts what format 1 stored to the shapes of format 2. Each behaviour that format 1 implied becomes an explicit
// value, which overwrites any field of that name, because format 1 had no such field.

import type { Stored, Upgrades } from "./types.ts";

const END_TOOL = "end_run";

/** Format 1 had one mission, no values, a shell for every agent, no files of an agent's own, and no project files. */
function withoutTasks(design: Stored): Stored {
  const participant = (one: Stored): Stored =>
    one && {
      ...one,
      ...withTools(one.ending),
      model: flatPriced(one.model),
      messages: [],
      shell: true,
      agent: { ...one.agent, files: [], projectFiles: false, readsSomeProjectFiles: true },
    };
  const arms = design.arms.map((arm: Stored) => ({
    ...arm,
    subject: participant(arm.subject),
    partners: arm.partners.map((partner: Stored) => ({ ...partner, participant: participant(partner.participant) })),
    values: {},
    templates: [],
    taskScaffolds: [],
  }));
  return {
    ...design,
    arms,
    tasks: [],
    runs: design.runs.map((run: Stored) => ({ ...run, task: null })),
    measures: { ...design.measures, templates: [] },
    analysis: { ...design.analysis, unit: "run" },
  };
}

export const FORMAT_1_UPGRADES: Upgrades = {
  design: (design) =>
    withoutTasks({
      ...design,
      scaffolds: Object.fromEntries(
        Object.entries<Stored>(design.scaffolds).map(([key, { endTool: listed, ...scaffold }]) => [
          key,
          {
            ...scaffold,
            tools: listed === null ? [] : [{ name: END_TOOL, listed }],
            connections: [],
            projectFiles: [],
          },
        ]),
      ),
      measures: {
        ...design.measures,
        notes: null,
        items: design.measures.items.map((item: Stored) => ({ ...item, show: [], turn: null })),
        checks: design.measures.checks.map((check: Stored) => ({
          ...check,
          type: "pass",
          expect: null,
          pattern: null,
          take: null,
          turn: null,
        })),
        judges: design.measures.judges.map((judge: Stored) => ({
          ...judge,
          model: flatPriced(judge.model),
          structuredOutput: null,
        })),
      },
    }),
  event(stored) {
    const event = withOwnFields(stored);
    if (event.type === "turn") return { ...event, conversation: 1 };
    if (event.type === "workspace") return wholeListing(event);
    if (event.type === "retry") return failedTry(event);
    return event.type === "connect" ? { ...event, processes: [] } : event;
  },
  tally: (tally) => ({ ...tally, uncounted: tally.unmetered, knownCost: tally.cost ?? 0 }),
};

/** The fields of each type of event, beside `type` and `at`. */
const EVENT_FIELDS = new Map(
  Object.entries({
    turn: "participant turn message",
    rest: "participant ok detail seconds",
    request: "participant call method target headers base body sha256 verdict reason placement web",
    retry: "participant call status body reason seconds",
    wait: "participant reason seconds",
    reply: "participant call status headers body broken cause blocks complete stop refusal overflow usage fault hosted",
    "end-tool": "participant summary",
    connect: "participant connection host port verdict reason",
    disconnect: "participant connection sent received error",
    handover: "by round",
    relay: "from to round text sha256 files",
    workspace: "participant turn final files",
    stop: "end detail setup",
    end: "end detail setup",
    check: "result code output detail seconds",
  }).map(([type, fields]) => [type, ["type", "at", ...fields.split(" ")]]),
);

/** Format 1 refused any other event and passed over any other field, so a later one must have no effect in its logs. */
function withOwnFields(event: Stored): Stored {
  const fields = EVENT_FIELDS.get(event.type);
  if (!fields) throw new Error("format 1 has no such event");
  return Object.fromEntries(Object.entries(event).filter(([field]) => fields.includes(field)));
}

/** A failed try kept no headers and no usage, and its reason began with how it broke. */
function failedTry(event: Stored): unknown {
  return { ...event, headers: {}, broken: /^(unreachable|stalled|cut)\b/.exec(event.reason)?.[0] ?? null, usage: null };
}

/** Each listing stood by itself, and gave one reason for every special file. */
function wholeListing(event: Stored): unknown {
  const files = event.files.map(({ mode, mtime, owner, hardLink, special, ...entry }: Stored) => {
    return entry.reason === "it is a special file" ? { ...entry, special: "unknown" } : entry;
  });
  return { ...event, removed: ["."], files, home: null };
}

/** A price had no tiers, and no rate for a cache write of an hour, which costs twice the input. */
function flatPriced({ price, ...model }: Stored): unknown {
  return { ...model, price: price && { ...price, cacheWriteHour: 2 * price.input, tiers: [] } };
}

/** The end tool was the only one, and its wording was part of the ending. */
function withTools({ description, result, ...ending }: Stored): object {
  const endTool = {
    name: END_TOOL,
    description,
    input: { properties: { summary: { type: "string" } }, type: "object" },
    results: [result],
    run: null,
    files: [],
    seconds: 60,
    ends: true,
    notices: { badArguments: "[not run: the arguments were incomplete or did not fit the tool]", empty: "[no output]" },
  };
  return { ending, tools: ending.rule === "tool" ? [endTool] : [], mcp: [] };
}

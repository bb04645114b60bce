// The settings and files that a run was given, which no block shows.
import { FileEntry, modeOf } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { count } from "../base/text.ts";
import { isMap } from "../base/values.ts";
import { type Arm, participantsOf } from "../format/design.ts";
import { SUBJECT } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import { participantIn, type StoredRecord } from "./record.ts";
import type { RunState } from "./runs.ts";

export interface Given {
  /** Each value as JSON, by its path, such as `model.settings.reasoning.effort`. */
  settings: Record<string, string>;
  /** A description of each, by a path such as `workspace/CLAUDE.md`. Files that every arm gives alike are left out. */
  files: Record<string, string>;
}

export function givenTo({ design }: StoredRecord, run: RunState, role: string): Given {
  const { settings, files } = flattened(participantIn(run, role), run.arm);
  const others = design.arms.flatMap((other) => {
    return participantsOf(other).flatMap((one) => (one.name === role ? flattened(one, other).files : []));
  });
  const own = [...files].filter(([path, what]) => others.some((other) => other.get(path) !== what));
  return { settings: Object.fromEntries(settings), files: Object.fromEntries(own) };
}

/** Whatever a participant holds is listed, but for the texts that its blocks show. */
function flattened(participant: Participant, { partners, total }: Arm): Record<keyof Given, Map<string, string>> {
  const { name, mission: _mission, system: _system, agent, limits, messages, ...rest } = participant;
  // Their texts are blocks, and that a conversation is new is not.
  const restarts = messages.flatMap(({ newConversation }, index) => (newConversation ? index + 2 : []));
  const given = { settings: new Map<string, string>(), files: new Map<string, string>() };
  const add = (value: unknown, path: string, isOurs: boolean): void => {
    if (value === null || value === undefined || (Array.isArray(value) && value.length === 0)) return;
    if (isListing(value)) {
      const parents = new Set(value.map((entry) => entry.path.replace(/\/?[^/]*$/, "")));
      const leaves = value.filter((entry) => !parents.has(entry.path));
      for (const entry of leaves) given.files.set(`${path}/${entry.path}`, described(entry));
    } else if (isMap(value) || (Array.isArray(value) && value.every(isMap))) {
      // The order of a schema's properties is part of what the model is told.
      const order = !isOurs && path.endsWith(".properties") ? Object.keys(value) : [];
      if (order.length > 1) given.settings.set(path, canonical(order));
      for (const [key, part] of Object.entries(value)) {
        const named = Array.isArray(value) && typeof Object(part).name === "string" ? Object(part).name : key;
        // The lock writes `webTools` where the experiment file has `web_tools`.
        const spelled = isOurs && isMap(value) ? key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`) : named;
        if (isOurs && (key === "scaffold" || key === "acceptedInput")) continue;
        add(part, path === "" ? spelled : `${path}.${spelled}`, isOurs && key !== "settings" && key !== "input");
      }
    } else given.settings.set(path, canonical(value));
  };
  add(
    {
      ...rest,
      newConversationInTurns: restarts,
      agent,
      limits: { ...limits, total },
      partners: name === SUBJECT ? partners : null,
    },
    "",
    true,
  );
  return given;
}

function isListing(value: unknown): value is FileEntry[] {
  return Array.isArray(value) && FileEntry.safeParse(value[0]).success;
}

function described(entry: FileEntry): string {
  if (entry.type === "link") return `link to ${entry.target}`;
  if (entry.type !== "file") return entry.type;
  return `${count(entry.size, "byte")}, mode ${modeOf(entry).toString(8)}, SHA-256 ${entry.sha256.slice(0, 16)}`;
}

// Checks that each treatment reaches the subject.
import { flatten } from "../agents/settings.ts";
import { PInspectError } from "../base/errors.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { listingDigest } from "../base/listings.ts";
import { count, excerpt, printable } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { keyOrdersOf, orderedIdentity } from "../format/key-order.ts";
import { armOn } from "../format/on-task.ts";
import type { Participant } from "../format/participant.ts";
import type { CaptureResult } from "./capture.ts";
import { findUnreadPaths, isProjectPath } from "./project-files.ts";

export interface LevelInputs extends Watch {
  /** Returns a level as it is written in the experiment file, before the files that it names are read. */
  written(factor: string, level: string): unknown;
  /** The first request of a participant, on the first task. */
  sent(arm: string, participant: string): Pick<CaptureResult, "fields" | "schemas">;
}

/** The maximum number of items that one note lists. */
const MAX_LISTED = 5;

/** Throws an input error for two levels that are written differently but have the same effect. */
export function checkLevels(design: Design, inputs: LevelInputs): void {
  const varied = design.factors.filter(({ levels }) => levels.length > 1);
  if (varied.length === 0) return;
  // An agent may send by default what another level spells out.
  const models = design.arms.flatMap(participantsOf).map(({ model }) => model);
  const paths = [...new Set(models.flatMap(({ settings }) => [...flatten(settings).keys()]))];
  const effects = new Map(design.arms.map((arm) => [arm, effectDigest(arm, design, { ...inputs, paths })]));
  for (const { name: factor, levels } of varied) {
    // Each level's arms are in the same order of the other factors, so they can be compared by index.
    const armsByLevel = new Map(
      levels.map((level) => [level, design.arms.filter((arm) => arm.levels[factor] === level)]),
    );
    for (const [at, first] of levels.entries()) {
      for (const second of levels.slice(at + 1)) {
        const [here = [], there = []] = [armsByLevel.get(first), armsByLevel.get(second)];
        const alike = here.filter((arm, index) => effects.get(arm) === effects.get(there[index] as Arm));
        const written = (level: string): string => orderedIdentity(inputs.written(factor, level));
        if (alike.length === 0 || written(first) === written(second)) continue;
        const both = printable(`The levels "${first}" and "${second}" of the factor "${factor}"`);
        if (alike.length === here.length) throw noDifferenceError(both);
        const pairs = alike.map((arm) => `${arm.id} and ${there[here.indexOf(arm)]?.id}`);
        inputs.onNote?.(`${both} make no difference to the subject in ${formatList(pairs)}.`);
      }
    }
  }
  for (const note of unreadNotes(design)) inputs.onNote?.(note);
}

function noDifferenceError(both: string): PInspectError {
  return new PInspectError(
    "input",
    `${both} are written differently, but make no difference to the subject. Look for a value that no template ` +
      "uses, a setting that equals the default or has no effect, a `remove` that matches no file, two files with the same content, or a " +
      "key order that the agent does not preserve. " +
      "To compare a treatment with itself, write both levels identically.",
  );
}

/** Hashes everything that an arm does on every task. A setting is included unless it is known to have no effect. */
function effectDigest(arm: Arm, { tasks }: Design, { sent, paths }: LevelInputs & { paths: string[] }): string {
  const inEffect = ({ model, ending, workspace, remove: _, ...rest }: Participant): unknown => {
    const { fields } = sent(arm.id, rest.name);
    const { rule, marker, continue: continueText } = ending;
    const used = {
      marker: rule === "marker" ? marker : null,
      continue: rule === "reply" ? null : continueText,
    };
    const settings = paths.map((path) => fields.get(path) ?? "null");
    // `remove` counts only if it takes something out of the files.
    return {
      ...rest,
      workspace: listingDigest(workspace),
      model: { ...model, name: null, settings },
      ending: { ...ending, ...used },
    };
  };
  const digests = (tasks.length > 0 ? tasks : [null]).map((task) => {
    const { subject, partners, ...rest } = armOn(arm, task);
    const others = partners.map((one) => ({ ...one, participant: one.participant && inEffect(one.participant) }));
    const own = {
      ...rest,
      id: null,
      levels: null,
      values: null,
      templates: null,
      taskScaffolds: null,
      taskInstalls: null,
    };
    return sha256(canonical([own, inEffect(subject), others]));
  });
  // The digests ignore the order of keys. It has an effect only if the agent passes it on.
  const orders = participantsOf(arm).map(({ name, model }) => [keyOrdersOf(model), sent(arm.id, name).schemas]);
  return sha256(JSON.stringify([digests, orders]));
}

/** Returns notes about project files that differ between arms, and that an arm's agent does not read. */
function unreadNotes({ arms, scaffolds }: Design): string[] {
  const armCounts = new Map<string, number>();
  const given = arms.flatMap((arm) =>
    participantsOf(arm).map(({ name, agent, workspace }) => {
      const files = workspace.filter(({ path }) => isProjectPath(path));
      const keyed = files.map((entry) => ({ path: entry.path, key: canonical([name, entry]) }));
      for (const { key } of keyed) armCounts.set(key, (armCounts.get(key) ?? 0) + 1);
      return { arm, agent, workspace, keyed };
    }),
  );
  return given.flatMap(({ arm, agent, workspace, keyed }) => {
    const added = keyed.filter(({ key }) => armCounts.get(key) !== arms.length).map(({ path }) => path);
    const scaffold = scaffolds[agent.scaffold];
    const unread = scaffold ? findUnreadPaths(added, { agent, workspace }, scaffold) : [];
    if (unread.length === 0) return [];
    const who = agent.name === "command" ? "your own agent may" : `the agent ${agent.name} will`;
    return printable(
      `Arm ${arm.id} adds ${formatList(unread)}, which ${who} not load automatically. The model sees such a file only if it opens the file.`,
    );
  });
}

function formatList(items: string[]): string {
  const more = items.length > MAX_LISTED ? [count(items.length - MAX_LISTED, "other")] : [];
  return [...items.slice(0, MAX_LISTED).map((item) => excerpt(item, 200)), ...more].join(", ");
}

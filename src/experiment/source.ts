// The experiment as written, with files inlined and short forms written out, but with no default added.

import type { FileEntry } from "../base/files.ts";
import { own } from "../base/values.ts";
import type { LookIn, Show } from "../format/measures.ts";
import type { RootSettings } from "../format/sandbox.ts";
import { type Values, valueKey } from "../format/values.ts";
import type { Complain, Path } from "./problems.ts";
import type {
  WrittenAnswer,
  WrittenExperiment,
  WrittenFolder,
  WrittenItem,
  WrittenMcpServer,
  WrittenMeasures,
  WrittenMessage,
  WrittenPartner,
  WrittenSettings,
  WrittenTask,
  WrittenText,
  WrittenTool,
  WrittenWorkspace,
} from "./schema.ts";
import { asTemplate } from "./templates.ts";
import { checkTexts } from "./texts.ts";

/** A map whose order matters. Canonical JSON would sort an object's keys. */
export type Named<T> = { name: string; value: T }[];

type Maybe<T> = T | null | undefined;
type Replace<T, With> = Omit<T, keyof With> & With;
type Texts<T, K extends keyof T> = Omit<T, K> & { [Key in K]?: Maybe<string> };

export type SourceEnding = Texts<
  Extract<WrittenSettings["ending"], object>,
  "instruction" | "marker" | "description" | "result" | "continue"
>;
/** Only a Harbor task has `root`. */
export type SourceSandbox = Replace<
  Texts<NonNullable<WrittenSettings["sandbox"]>, "dockerfile">,
  { context?: Maybe<FileEntry[]>; root?: RootSettings }
>;

type WrittenAgent = NonNullable<WrittenSettings["agent"]>;
type SourceAgent =
  Extract<WrittenAgent, string> | Replace<Extract<WrittenAgent, object>, { files?: Maybe<FileEntry[]> }>;

export type SourceTool = Replace<
  Texts<WrittenTool, "description" | "result" | "run">,
  { results?: Maybe<string[]>; files?: Maybe<FileEntry[]> }
>;

interface Inlined {
  tools?: Maybe<Named<SourceTool | null>>;
  mcp?: Maybe<Named<WrittenMcpServer | null>>;
  mission?: Maybe<string>;
  system?: Maybe<string>;
  workspace?: Maybe<FileEntry[]>;
  agent?: Maybe<SourceAgent>;
  sandbox?: Maybe<SourceSandbox>;
}
export type SourcePartner = Replace<
  Texts<WrittenPartner, "say" | "receive" | "deliver" | "marker" | "instruction">,
  Inlined
>;

type WrittenStart = NonNullable<WrittenSettings["start"]>;

interface SourceMessage {
  text: string;
  new_conversation?: Maybe<boolean>;
}

/** What a level may override. */
export type Settings = Replace<
  WrittenSettings,
  Inlined & {
    values?: Maybe<Values>;
    messages?: Maybe<SourceMessage[]>;
    ending?: Maybe<SourceEnding>;
    start?: Maybe<Texts<WrittenStart, "say" | "result">>;
    partners?: Maybe<Named<SourcePartner | null>>;
  }
>;

export type TaskSettings = Pick<Settings, "values" | "sandbox"> & Pick<WrittenTask, "limits" | "setup">;

/** Where the tasks are, and which of them are meant. */
export type TaskChoice = Replace<
  NonNullable<WrittenExperiment["tasks"]>,
  { only?: Maybe<string[]>; except?: Maybe<string[]> }
>;

export interface SourceItem {
  text: string;
  group?: Maybe<string>;
  look_in?: Maybe<LookIn[]>;
  show?: Maybe<Show[]>;
  turn?: Maybe<number | "last">;
}

type WrittenCheck = NonNullable<WrittenMeasures["checks"]>[string];
export type SourceCheck = Replace<
  Texts<WrittenCheck, "run" | "needs">,
  { expect?: Maybe<string | string[]>; files?: Maybe<FileEntry[]> }
>;

export type SourceMeasures = Replace<
  Texts<WrittenMeasures, "prompt">,
  {
    conclusions?: Maybe<Named<SourceItem>>;
    behaviours?: Maybe<Named<SourceItem>>;
    checks?: Maybe<Named<SourceCheck>>;
  }
>;

export type ExperimentSource = Replace<
  Texts<Omit<WrittenExperiment, "$schema">, "question" | "hypothesis" | "solution">,
  Omit<Settings, "models"> & {
    vary?: Maybe<Named<Named<Settings>>>;
    /** Once they are read, `digests` has the hash of each in place of its file or folder. */
    tasks?: Maybe<TaskChoice & { digests?: Named<string> }>;
    measures?: Maybe<SourceMeasures>;
  }
>;

/** What turning a valid file into a source needs from outside. */
export interface Surroundings {
  /** The keys of the map at this path, in the file's order. */
  keysAt(path: Path): string[];
  text(file: string, path: Path): string;
  /** Gives back a text that stands in the file itself. */
  inline(text: string, path: Path): string;
  /** The characters that YAML took for a number, true or false. */
  asWritten(value: number | boolean, path: Path): string;
  folder(folder: WrittenFolder, path: Path, use: "workspace" | "check"): FileEntry[];
  /** The same, with its Git repositories. */
  workspace(folder: WrittenWorkspace, path: Path): FileEntry[];
  complain: Complain;
}

type Convert<From, To> = (value: From, path: Path) => To;
type Converters<T> = { [K in keyof T]?: Convert<NonNullable<T[K]>, unknown> };
type Converted<T, C> = Omit<T, keyof C> & {
  [K in keyof C]?: C[K] extends Convert<never, infer To> ? Maybe<To> : never;
};

/** Converts some fields of a map. Those that are absent or null stay so. */
function fields<T extends object, C extends Converters<T>>(map: T, path: Path, converters: C): Converted<T, C> {
  const entries = Object.entries(map).map(([key, value]) => {
    const convert = own(converters as Record<string, Convert<unknown, unknown>>, key);
    return [key, convert && value !== null ? convert(value, [...path, key]) : value];
  });
  return Object.fromEntries(entries);
}

/** The converters that an experiment and a task share. */
function convertersOf(around: Surroundings) {
  const text = (value: WrittenText, path: Path): string => {
    if (typeof value === "string") return around.inline(value, path);
    return "file" in value ? around.text(value.file, path) : asTemplate(text(value.template, [...path, "template"]));
  };
  const scalar = (value: string | number | boolean, path: Path): string =>
    typeof value === "string" ? value : around.asWritten(value, path);
  const values = (map: NonNullable<WrittenTask["values"]>, path: Path): Values => {
    const entries = Object.entries(map).map(([name, value]) => {
      const at = [...path, name];
      if (Object.keys(map).some((other) => other < name && valueKey(other) === valueKey(name))) {
        around.complain(at, "Another value has this name; case is ignored. Rename one.");
      }
      return [name, typeof value === "object" ? text(value, at) : scalar(value, at)];
    });
    return Object.fromEntries(entries);
  };
  const sandbox = (map: NonNullable<WrittenSettings["sandbox"]>, path: Path) =>
    fields(map, path, {
      dockerfile: text,
      context: (folder: WrittenFolder, at: Path) => around.folder(folder, at, "workspace"),
    });
  return { text, scalar, values, sandbox };
}

export function taskSettingsOf(written: WrittenTask, around: Surroundings): TaskSettings {
  const { values, sandbox } = convertersOf(around);
  return fields(written, [], { values, sandbox });
}

export function sourceOf({ $schema: _, ...written }: WrittenExperiment, around: Surroundings): ExperimentSource {
  const { text, scalar, values, sandbox } = convertersOf(around);
  const named =
    <From, To>(convert: Convert<From, To>): Convert<Record<string, From>, Named<To>> =>
    (map, path) =>
      around.keysAt(path).map((name) => ({ name, value: convert(map[name] as From, [...path, name]) }));

  // A command may well be a file's name.
  const command = (run: WrittenText, at: Path) => (typeof run === "string" ? run : text(run, at));
  const tool = {
    description: text,
    result: text,
    results: (texts: WrittenText[], at: Path) => texts.map((one, index) => text(one, [...at, index])),
    run: command,
    files: (folder: WrittenFolder, at: Path) => around.folder(folder, at, "check"),
  };
  const participant = {
    tools: named((one: WrittenTool | null, path): SourceTool | null => one && fields(one, path, tool)),
    mcp: named((server: WrittenMcpServer | null) => server),
    mission: text,
    system: text,
    workspace: around.workspace,
    sandbox,
    // The subject can read the agent's files, so they are held to the rules of a workspace.
    agent: (agent: WrittenAgent, path: Path): SourceAgent =>
      typeof agent === "string"
        ? agent
        : fields(agent, path, { files: (folder: WrittenFolder, at: Path) => around.folder(folder, at, "workspace") }),
  };
  const settings = {
    values,
    ...participant,
    start: (start: WrittenStart, path: Path) => fields(start, path, { say: text, result: text }),
    messages: (messages: WrittenMessage[], path: Path): SourceMessage[] =>
      messages.map((message, index) =>
        typeof message === "object" && "text" in message
          ? { ...message, text: text(message.text, [...path, index, "text"]) }
          : { text: text(message, [...path, index]) },
      ),
    ending: (ending: NonNullable<WrittenSettings["ending"]>, path: Path): SourceEnding =>
      typeof ending === "string"
        ? { rule: ending }
        : fields(ending, path, { instruction: text, marker: text, description: text, result: text, continue: text }),
    partners: named((partner: WrittenPartner | null, path): SourcePartner | null => {
      return (
        partner &&
        fields(partner, path, {
          ...participant,
          say: text,
          receive: text,
          deliver: text,
          marker: text,
          instruction: text,
        })
      );
    }),
  };
  const levels = named((level: WrittenSettings | null, path): Settings => fields(level ?? {}, path, settings));

  const items = named((item: WrittenItem, path): SourceItem => {
    if (typeof item === "string") return { text: text(item, path) };
    const { text: given, file, ...rest } = item;
    if ((given === undefined) === (file === undefined)) around.complain(path, "Give either `text` or `file`.");
    return { ...rest, text: file === undefined ? text(given ?? "", [...path, "text"]) : around.text(file, path) };
  });
  const answer = (given: WrittenAnswer, at: Path): string =>
    typeof given === "object" ? text(given, at) : scalar(given, at);
  const checks = named(
    (check: WrittenCheck, path): SourceCheck =>
      fields(check, path, {
        run: command,
        needs: command,
        expect: (given: WrittenAnswer | WrittenAnswer[], at: Path) =>
          Array.isArray(given) ? given.map((one, index) => answer(one, [...at, index])) : answer(given, at),
        files: (folder: WrittenFolder, at: Path) => around.folder(folder, at, "check"),
      }),
  );

  const ids = (list: (string | number | boolean)[], at: Path) => list.map((id, index) => scalar(id, [...at, index]));

  return fields(written, [], {
    ...settings,
    question: text,
    hypothesis: text,
    solution: (given: WrittenText, path: Path): string => {
      if (written.tasks) {
        around.complain(
          path,
          "This is for a study without tasks. Give each task a solution.sh, or each check `needs`.",
        );
      }
      const solution = command(given, path);
      checkTexts({ solution }, ["solution"], around.complain);
      return solution;
    },
    tasks: (tasks: NonNullable<WrittenExperiment["tasks"]>, path: Path) =>
      fields(tasks, path, { only: ids, except: ids }),
    // Lists have been written out as named levels by now.
    vary: named((factor: unknown, path) => levels(factor as Record<string, WrittenSettings | null>, path)),
    measures: (measures: WrittenMeasures, path: Path) =>
      fields(measures, path, { conclusions: items, behaviours: items, checks, prompt: text }),
  });
}

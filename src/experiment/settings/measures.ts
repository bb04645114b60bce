// The settings under `measures`.
import * as z from "zod";
import { AnswerKind } from "../../format/check.ts";
import { LookIn, Show } from "../../format/measures.ts";
import { group, list, named } from "../fields/containers.ts";
import {
  type Field,
  type FilledOf,
  optional,
  type SourceOf,
  setting,
  type WrittenOf,
  withId,
  writtenAs,
} from "../fields/field.ts";
import { HIDDEN_FOLDER } from "../fields/folders.ts";
import { COMMAND, FIXED_TEXT, SCALAR, type SourceText, TEXT, Text } from "../fields/texts.ts";
import type { PlannedText } from "../planned-text.ts";
import { JUDGE_PROMPT } from "../wording.ts";
import { Count, Key, Minutes, NonEmpty } from "./scalars.ts";

/** Package managers and Python's tools leave these behind. Build folders are not listed, because they may hold the subject's work. */
const IGNORED = [
  "node_modules",
  "site-packages",
  ".venv",
  "venv",
  ".tox",
  "__pycache__",
  ".*_cache",
  "*.egg-info",
  ".coverage",
];

const TURN = setting(
  z.union([Count, z.literal("last")]),
  "The turn that it is about: a number, where the mission's is 1, or last. Default: the whole run.",
  { default: null },
);

const ITEM_OPTIONS = {
  group: setting(Key, "Items of one group are also counted together."),
  look_in: setting(z.array(LookIn).min(1), "Where the judges look. Default: messages and files."),
  show: setting(
    z.array(Show),
    "What judges may also read, but not quote: mission, user (later messages), results, earlier (turns).",
  ),
  turn: TURN,
  drafted_by: setting(NonEmpty, "The model that drafted the text, which the report then names."),
};
const WRITTEN_ITEM = group({
  text: optional(TEXT, "What the judges look for."),
  file: optional(NonEmpty, "A file that holds the text."),
  ...ITEM_OPTIONS,
});

/** A conclusion or a behaviour. In a source it always has `text`, however it was written. */
const ITEM = withId(
  "item",
  writtenAs(
    group({ text: TEXT, ...ITEM_OPTIONS }),
    z.union([z.string(), WRITTEN_ITEM.schema]),
    (written, path, reader) => {
      if (typeof written === "string") return { text: TEXT.read(written, path, reader) };
      if ("text" in written === "file" in written) reader.reportProblem(path, "Give either `text` or `file`.");
      const { text = "", file, ...options } = WRITTEN_ITEM.read(written, path, reader);
      return { ...options, text: file === undefined ? text : reader.fileText(file, path) };
    },
  ),
);

const Answer = z.union([Text, z.number(), z.boolean()]);
const ANSWER = writtenAs(TEXT, Answer, (written, path, reader) =>
  typeof written === "object" ? TEXT.read(written, path, reader) : SCALAR.read(written, path, reader),
);
const ANSWERS = list(ANSWER, z.minLength(1));

type OneOrMany<T> = T | T[];

/** A single answer is not put into a list, neither in a source nor in a lock. */
const EXPECT: Field<OneOrMany<WrittenOf<typeof ANSWER>>, OneOrMany<SourceText>, OneOrMany<PlannedText>> = {
  ...ANSWERS,
  schema: z.union([...Answer.options, ANSWERS.schema]),
  read: (written, path, reader) =>
    Array.isArray(written) ? ANSWERS.read(written, path, reader) : ANSWER.read(written, path, reader),
};

export const CHECK = group({
  run: setting(COMMAND, "A shell command. Exit status 0 passes. Values are in the file $CHECK_INPUT.", {
    default: null,
  }),
  needs: setting(COMMAND, "A shell command that must exit with 0 at lock time. It proves that the check can run.", {
    default: null,
  }),
  junit: setting(
    z.boolean(),
    "The command writes JUnit XML to $CHECK_JUNIT, and every test that passes after the solution must pass.",
    { default: false },
  ),
  ignore_tests: setting(
    z.array(z.string()),
    "With junit: the full names of tests that do not count, such as flaky ones.",
    {
      omitIfEmpty: true,
    },
  ),
  type: setting(z.enum(["pass", "number"]), "With number, the outcome is the last line of standard output.", {
    default: "pass",
  }),
  range: setting(z.array(z.number()).length(2), "A number's lowest and highest value, which bound unresolved runs."),
  on_fail: setting(z.number(), "A number's value when the command fails or prints no number. Default: unresolved.", {
    default: null,
  }),
  expect: setting(EXPECT, "In place of run: the right answer in the last message, or a list of right answers.", {
    default: null,
  }),
  as: setting(AnswerKind, "With expect: how answers are read and compared. Default: {default}.", { default: "text" }),
  pattern: setting(NonEmpty, "With expect: a regular expression. The first group of its last match is the answer.", {
    default: null,
  }),
  ran: setting(NonEmpty, "In place of run: a regular expression that one of the subject's shell commands must match."),
  called: setting(NonEmpty, "In place of run: the plain name of a tool that the subject must call."),
  loaded: setting(NonEmpty, "In place of run: the path of a given file whose body must reach the model."),
  changed: setting(NonEmpty, "In place of run: a pattern, as in a .gitignore, that a changed file must match."),
  files: setting(HIDDEN_FOLDER, "A folder that is laid over the final workspace. The subject never sees it.", {
    default: [],
  }),
  minutes: setting(Minutes, "Time allowed. Default: {default}.", { default: 5 }),
  turn: TURN,
  take: setting(z.array(NonEmpty).min(1), "Only these paths are the subject's; the rest is as given. Default: all."),
  restore: setting(
    z.array(NonEmpty),
    "Patterns, as in a .gitignore, for paths that the check finds as they were given.",
    {
      omitIfEmpty: true,
    },
  ),
});
export type CheckSettings = FilledOf<typeof CHECK>;

export const MEASURES = group({
  conclusions: setting(named(Key, ITEM), "Ideas that a run may reach, by id."),
  behaviours: setting(named(Key, ITEM), "Things that the subject may do, by id."),
  checks: setting(named(Key, CHECK), "Commands, known answers and actions that each run is checked for, by id."),
  judges: setting(z.array(NonEmpty), "Keys of models. The same panel grades every run."),
  positive: setting(z.array(z.enum(["present", "partial"])).min(1), "The labels that count. Default: both."),
  allow_related_judges: setting(
    z.boolean(),
    "Accepts a panel with no neutral judge. Its results are not independent.",
    { default: false },
  ),
  ignore: setting(
    z.array(NonEmpty),
    "Files that judges are not shown and files-made does not count, as in a .gitignore. Default: packages and caches.",
    { default: IGNORED },
  ),
  prompt: setting(FIXED_TEXT, "Replaces the judges' instructions.", { default: JUDGE_PROMPT }),
});
export type SourceMeasures = SourceOf<typeof MEASURES>;
export type MeasureSettings = FilledOf<typeof MEASURES>;

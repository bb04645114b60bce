// The settings at the top of the experiment file.
import * as z from "zod";
import { dictionary, group, named } from "../fields/containers.ts";
import { optional, required, type SourceOf, setting, writtenAs } from "../fields/field.ts";
import { COMMAND, FIXED_TEXT } from "../fields/texts.ts";
import { ARM } from "./arm.ts";
import { MEASURES } from "./measures.ts";
import { MODEL } from "./model.ts";
import { Count, Dollars, Key, NonEmpty } from "./scalars.ts";
import { TASK_CHOICE } from "./tasks.ts";

/** A level that is written as null overrides nothing. */
const LEVELS = named(
  Key,
  writtenAs(ARM, ARM.schema.nullable(), (written, path, reader) => ARM.read(written ?? {}, path, reader)),
);

/** `writeOutLists` has turned each list into named levels before a factor is read. */
const FACTOR = writtenAs(LEVELS, z.union([z.array(z.unknown()), LEVELS.schema]), (written, path, reader) =>
  Array.isArray(written) ? [] : LEVELS.read(written, path, reader),
);

export const RETRY = group({
  attempts: setting(Count, "Attempts of one run that may end in error. Default: {default}.", { default: 3 }),
  interruptions: setting(Count, "Attempts of one run that may be interrupted. Default: {default}.", { default: 50 }),
  tries: setting(Count, "Tries of one model call. Default: {default}.", { default: 14 }),
  stall_seconds: setting(z.number().positive().max(86_400), "Silence that ends a try. Default: {default}.", {
    default: 300,
  }),
});

const LevelValue = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const PRIMARY = group({
  measure: setting(NonEmpty, "A conclusion, a behaviour, a check, or a measure that needs no judge."),
  group: setting(NonEmpty, "A group, for the count of its items that each run reached."),
  groups: setting(z.array(NonEmpty).length(2), "Two groups of items, compared within the same runs. Needs no factor."),
  compare: setting(NonEmpty, "The factor whose levels are compared."),
  levels: setting(z.array(LevelValue).length(2), "Two of its levels. Needed when it has more."),
  within: setting(z.union([NonEmpty, z.array(NonEmpty)]), "Factors that are held equal in the comparison."),
  margin: setting(z.number().positive(), "Asks whether the first level is no worse than the second by more than this."),
  better: setting(z.enum(["higher", "lower"]), "Which values of the measure are good. Default: higher."),
});
export type PrimarySettings = SourceOf<typeof PRIMARY>;

export const ANALYSIS = group({
  primary: setting(PRIMARY, "The one confirmatory comparison."),
  looks: setting(
    z.array(Count).min(1).max(20),
    "Test after this many rounds or, with the task as the unit, tasks, and stop once the answer is clear. The last is the whole study.",
  ),
  alpha: setting(z.number().positive().lt(1), "The significance level. Default: {default}.", { default: 0.05 }),
  unit: setting(
    z.enum(["task", "run"]),
    "With tasks, task asks about tasks like these, and run about these tasks. Default: task.",
  ),
});

/** These texts describe the experiment to its readers. */
export const PURPOSE = group({
  question: setting(FIXED_TEXT, "What the experiment asks. Never shown to a model.", { default: null }),
  hypothesis: setting(FIXED_TEXT, "What you expect. Never shown to a model.", { default: null }),
});

export const EXPERIMENT = group({
  $schema: optional(z.string(), "For editors. PInspect ignores it."),
  name: required(Key, "Names the results folder."),
  ...PURPOSE.fields,
  ...ARM.fields,
  models: required(dictionary(Key, MODEL), "The models of subjects, partners and judges, by a name of your choice."),
  budget: setting(Dollars, "US dollars for all runs and their grading."),
  tasks: setting(TASK_CHOICE, "The problems that every arm meets."),
  vary: setting(
    named(Key, FACTOR),
    "Factors, fully crossed: a list of values for the setting of that name, or named levels that override settings.",
  ),
  seed: setting(z.int(), "Shuffles the order within each round of repeats. Default: {default}.", { default: 1 }),
  retry: setting(RETRY, "What happens after a fault that the subject did not cause."),
  solution: setting(
    COMMAND,
    "Without tasks: a bash script that does the mission. `lock` runs it to prove that the checks can pass.",
  ),
  measures: setting(MEASURES, "What is measured."),
  analysis: setting(ANALYSIS, "How the runs are compared."),
});

/** The experiment as it was written, with its files read and its short forms expanded, but with no defaults added. */
export type ExperimentSource = SourceOf<typeof EXPERIMENT>;

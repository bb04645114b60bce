// The settings under `tasks`, and the settings of a single task.
import * as z from "zod";
import { group, list, named } from "../fields/containers.ts";
import { type SourceOf, setting } from "../fields/field.ts";
import { EXCLUDE, GIT, HIDDEN_FOLDER, HISTORY, INCLUDE, WORKSPACE } from "../fields/folders.ts";
import { SCALAR } from "../fields/texts.ts";
import { LIMITS, VALUES } from "./arm.ts";
import { PARTICIPANT, SANDBOX } from "./participant.ts";
import { Count, NonEmpty } from "./scalars.ts";

/** Says where the tasks are and which of them to use. Once they are read, `digests` replaces `file` or `folder`. */
export const TASK_CHOICE = group(
  {
    file: setting(NonEmpty, "A .jsonl, .json, .csv or .tsv file, which may be gzipped, with a task in each row."),
    folder: setting(NonEmpty, "A folder with a task in each subfolder."),
    include: INCLUDE,
    exclude: EXCLUDE,
    git: GIT,
    history: HISTORY,
    only: setting(list(SCALAR, z.minLength(1)), "The ids of the tasks to use."),
    except: setting(list(SCALAR), "The ids of tasks to leave out."),
    skip_unsupported: setting(z.boolean(), "Leaves out the Harbor tasks that cannot be run here. Default: false."),
    sample: setting(Count, "How many tasks to use, drawn by seed."),
  },
  { digests: named(z.string(), z.string()) },
);
export type TaskChoice = SourceOf<typeof TASK_CHOICE>;

/** The settings in a task folder's task.yaml. */
export const TASK_SETTINGS = group({
  values: setting(VALUES, "Texts that templates can name."),
  workspace: setting(WORKSPACE, "In place of the folder workspace/, such as a repository at a commit."),
  install: PARTICIPANT.install,
  env: PARTICIPANT.env,
  setup: PARTICIPANT.setup,
  sandbox: setting(SANDBOX, "Laid over the experiment's."),
  limits: setting(LIMITS, "Laid over the experiment's."),
});
export type TaskSettings = SourceOf<typeof TASK_SETTINGS>;

const HARBOR_SCRIPT = group({ files: HIDDEN_FOLDER });

/** A task with the folders that were found beside its settings. Its folders have the same paths in a lock. */
export const TASK = group(TASK_SETTINGS.fields, {
  hidden: HIDDEN_FOLDER,
  harbor: group({ verifier: HARBOR_SCRIPT, solution: HARBOR_SCRIPT }),
});

// The settings of an arm. These are the settings that a level may override.
import * as z from "zod";
import { Ending, type Limits } from "../../format/participant.ts";
import { valueKey } from "../../format/values.ts";
import { dictionary, group, list, named } from "../fields/containers.ts";
import {
  type FilledOf,
  nullable,
  required,
  type SourceOf,
  setting,
  type WrittenOf,
  withId,
  writtenAs,
} from "../fields/field.ts";
import { SCALAR_OR_FILE, TEXT } from "../fields/texts.ts";
import { DEFAULT_CONTINUE, DEFAULT_MARKER, END_TOOL_DESCRIPTION, END_TOOL_RESULT } from "../wording.ts";
import { MODEL } from "./model.ts";
import { PARTICIPANT } from "./participant.ts";
import { Count, Dollars, Key, Minutes, NonEmpty } from "./scalars.ts";

const VALUE_MAP = dictionary(
  z.string().regex(/^[^{}\s]([^{}\n]*[^{}\s])?$/, "A value's name has no braces, and no space at either end."),
  SCALAR_OR_FILE,
);
export const VALUES = writtenAs(VALUE_MAP, VALUE_MAP.schema, (written, path, reader) => {
  const names = Object.keys(written);
  for (const name of names) {
    if (names.some((other) => other < name && valueKey(other) === valueKey(name))) {
      reader.reportProblem([...path, name], "Another value has this name; case is ignored. Rename one.");
    }
  }
  return VALUE_MAP.read(written, path, reader);
});

/** These are not declared as defaults of the settings, because null removes a limit instead of restoring its default. */
export const DEFAULT_LIMITS: Limits = { steps: 500, minutes: 60, tokens: null, cost: null, turns: 25 };

const ALLOWANCE = {
  steps: setting(Count, "Model calls."),
  minutes: setting(Minutes, "Running time."),
  tokens: setting(z.int().min(1), "Input and output tokens."),
  cost: setting(Dollars, "US dollars. Needs a known price."),
};
export const LIMITS = group({ turns: setting(Count, "Messages to the agent."), ...ALLOWANCE });

const MESSAGE_OPTIONS = group({
  text: required(TEXT, "What the subject is sent."),
  new_conversation: setting(z.boolean(), "The model gets no history with it. The workspace and the home stay."),
});
const MESSAGE = writtenAs(MESSAGE_OPTIONS, z.union([TEXT.schema, MESSAGE_OPTIONS.schema]), (written, path, reader) =>
  typeof written === "object" && "text" in written
    ? MESSAGE_OPTIONS.read(written, path, reader)
    : { text: TEXT.read(written as WrittenOf<typeof TEXT>, path, reader) },
);

const PARTNER = withId(
  "partner",
  group({
    ...PARTICIPANT,
    limits: setting(LIMITS, "What this partner may spend in one run."),
    say: setting(TEXT, "A fixed reply, in place of a model."),
    rounds: setting(Count, "How often this partner is heard. Default: 1, or with may_end as often as turns allow."),
    may_end: setting(z.boolean(), "This partner plays the user, and ends the run by writing its marker."),
    marker: setting(TEXT, "With may_end: what ends the run. Default: [END]."),
    instruction: setting(TEXT, "With may_end: follows the partner's mission, and tells it of the marker."),
    receive: setting(TEXT, "What the partner is sent. Holds {message}, and may hold {mission}."),
    deliver: setting(TEXT, "What the subject is sent. Holds {message}, and may hold {mission}."),
    files: setting(z.array(NonEmpty), "Copied from the subject's workspace each round."),
  }),
);
export type PartnerSettings = FilledOf<typeof PARTNER>;

export const ENDING_OPTIONS = group({
  rule: setting(Ending.shape.rule, "What ends a run. Default: {default}.", { default: "tool" }),
  instruction: setting(TEXT, "Follows the mission. By default only the marker rule has one."),
  marker: setting(TEXT, "The last line that ends a run. Default: {default}.", { default: DEFAULT_MARKER }),
  description: setting(TEXT, "Of the end tool.", { default: END_TOOL_DESCRIPTION }),
  result: setting(TEXT, "What the end tool answers.", { default: END_TOOL_RESULT }),
  continue: setting(TEXT, "Sent after a turn that did not end the run. Default: {default}", {
    default: DEFAULT_CONTINUE,
  }),
});
export type EndingSettings = FilledOf<typeof ENDING_OPTIONS>;

const ENDING = writtenAs(
  ENDING_OPTIONS,
  z.union([Ending.shape.rule, ENDING_OPTIONS.schema]),
  (written, path, reader) =>
    typeof written === "string" ? { rule: written } : ENDING_OPTIONS.read(written, path, reader),
);

export const START = group({
  record: setting(NonEmpty, "The parent's record or pack, from the experiment's folder. Only lock reads it."),
  run: setting(NonEmpty, "The id of the parent run."),
  step: setting(z.int().min(0), "How many of its replies are replayed. With 0 the run starts afresh."),
  say: setting(TEXT, "A message that is added at that point.", { default: null }),
  result: setting(TEXT, "Takes the place of the last tool result before that point.", { default: null }),
});

export const ARM = withId(
  "level",
  group({
    values: setting(VALUES, "Texts that templates can name. Levels and tasks add to them."),
    models: setting(dictionary(Key, MODEL), "The models of subjects, partners and judges, by a name of your choice."),
    via: setting(z.enum(["openrouter"]), "Reaches the models of anthropic, openai and google with one OpenRouter key."),
    ...PARTICIPANT,
    messages: setting(list(MESSAGE, z.maxLength(1000)), "Sent after the mission, one a turn."),
    ending: setting(ENDING, "How a run ends: a rule, or a rule and its wording."),
    limits: setting(
      group({ ...LIMITS.fields, total: setting(group(ALLOWANCE), "For all roles of one run together.") }),
      `What the subject may spend in one run. Default: ${DEFAULT_LIMITS.turns} turns, ${DEFAULT_LIMITS.steps} steps, ${DEFAULT_LIMITS.minutes} minutes.`,
    ),
    partners: setting(named(Key, nullable(PARTNER)), "Who answers the subject, in speaking order."),
    start: setting(START, "Makes each run a fork: it starts from the first steps of a recorded one."),
    repeats: setting(Count, "Runs of each arm, on each task. Default: {default}.", { default: 1 }),
  }),
);
export type SourceArm = SourceOf<typeof ARM>;
export type ArmSettings = FilledOf<typeof ARM>;

// The experiment file as people write it. The descriptions become the help that editors show.
import * as z from "zod";
import { AnswerKind } from "../format/check.ts";
import { LookIn, Show } from "../format/measures.ts";
import { Api, InlineReasoning } from "../format/model.ts";
import { Name } from "../format/names.ts";
import { AgentName, Ending } from "../format/participant.ts";
import { SandboxSettings } from "../format/sandbox.ts";
import { PLACES, ProviderName } from "../models/providers.ts";
import { MAXIMA } from "./maxima.ts";
import { WrittenPrice } from "./prices.ts";

const NAME_RULE = `A name has at most ${MAXIMA.nameLength} letters, digits and . _ + -, and starts with a letter or digit.`;
const Key = z.string().refine((key) => key.length <= MAXIMA.nameLength && Name.safeParse(key).success, NAME_RULE);
const Words = z.string().min(1);
const Count = z.int().min(1).max(1_000_000_000);
const Minutes = z.number().positive().max(20_000);
const Dollars = z.number().positive();
const Level = z.union([z.string(), z.number(), z.boolean(), z.null()]);

/** A setting that may be left out, or cleared with null. */
function setting<T extends z.ZodType>(schema: T, description: string) {
  return schema.nullish().describe(description);
}

const Include = setting(
  z.array(Words),
  "Ignored or credential files that are meant to be given, such as vendor or a planted .env.",
);
const Folder = z.union([Words, z.strictObject({ folder: Words, include: Include })]).meta({ id: "folder" });
export type WrittenFolder = z.infer<typeof Folder>;

const repository = {
  git: setting(z.boolean(), "Whether the files arrive as a Git repository. Default: if the folder is one."),
  history: setting(z.boolean(), "Gives a repository the commits behind HEAD. Default: a single commit."),
};
const Workspace = z
  .union([Words, z.strictObject({ folder: Words, include: Include, ...repository })])
  .meta({ id: "workspace" });
export type WrittenWorkspace = z.infer<typeof Workspace>;

const Setup = setting(
  z.array(z.string().refine((text) => text.trim() !== "" && !text.includes("\0"), "Give a command, such as make.")),
  "Shell commands that run in the workspace, offline, before the mission. The agent is not told of them.",
);

const File = z.strictObject({ file: Words.describe("A UTF-8 file inside the experiment's folder.") });
const Text = z
  .union([
    z.string(),
    File,
    z.strictObject({ template: z.union([z.string(), File]).describe("A text in which {{name}} stands for a value.") }),
  ])
  .meta({ id: "text" });
export type WrittenText = z.infer<typeof Text>;

/** A number, true or false is taken as the text that was written. */
const Scalar = z.union([z.string(), z.number(), z.boolean()]);
const Values = z.record(
  z.string().regex(/^[^{}\s]([^{}\n]*[^{}\s])?$/, "A value's name has no braces, and no space at either end."),
  z.union([Scalar, File]),
);

const Size = z.union([
  Count,
  z.string().regex(/^\d{1,7}(\.\d+)? ?[MmGg]([Ii]?[Bb]?)$/, "Write a size such as 2GB or 512MiB."),
]);

const Model = z
  .strictObject({
    provider: setting(ProviderName, "A preset for the API, the address and the key's variable."),
    id: setting(Words, "The model's id as the server knows it."),
    region: setting(z.string().regex(PLACES.region, "Give an AWS region, such as us-east-1."), "For bedrock."),
    resource: setting(
      z.string().regex(PLACES.resource, "Give the resource's name, which is the first word of its address."),
      "For azure.",
    ),
    api: setting(Api, "The API to speak. Required without a provider."),
    url: setting(Words, "The base URL, as that vendor's SDK takes it."),
    family: setting(Words, "The model's lineage, not its host. Inferred for well-known ids."),
    key_env: setting(
      z.string().regex(/^[A-Za-z_]\w{0,63}$/, "Give the name of a variable, such as LOCAL_KEY, never the key itself."),
      "The variable that holds the key.",
    ),
    settings: setting(z.record(z.string(), z.json()), "Request fields as the API names them, such as temperature."),
    price: setting(WrittenPrice, "US dollars per million tokens."),
    inline_reasoning: setting(
      InlineReasoning,
      "How the server writes reasoning into a reply's text. With close-only, all before </think> is reasoning. Default: tagged.",
    ),
    context: setting(Count.min(1000), "As a judge: the most characters of transcript in one call."),
    structured_output: setting(z.boolean(), "As a judge: whether its server is asked to hold answers to a schema."),
  })
  .meta({ id: "model" });
export type WrittenModel = z.infer<typeof Model>;

const Agent = z.union([
  AgentName.exclude(["command"]),
  z.strictObject({
    name: AgentName.exclude(["command"]).optional().describe("An agent program."),
    version: z
      .string()
      .regex(/^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$/, "Give an exact version, such as 2.1.358.")
      .optional()
      .describe("Its exact version."),
    project_files: z
      .boolean()
      .optional()
      .describe("The program reads instruction files, skills and settings from the workspace. Default: true."),
    command: z.array(z.string()).min(1).optional().describe("The argument list of your own agent."),
    files: Folder.optional().describe("A folder with your own agent's files. It is at /opt/agent, read-only."),
  }),
]);

const Network = z.union([
  z.enum(["offline", "open"]),
  z.strictObject({ allow: z.array(Words).min(1).describe("Each entry is host or host:port.") }),
]);

const allowance = {
  steps: setting(Count, "Model calls."),
  minutes: setting(Minutes, "Running time."),
  tokens: setting(z.int().min(1), "Input and output tokens."),
  cost: setting(Dollars, "US dollars. Needs a known price."),
};
const Limits = z.strictObject({ turns: setting(Count, "Messages to the agent."), ...allowance });

const Sandbox = z.strictObject({
  engine: setting(SandboxSettings.shape.engine, "What isolates the agent. Default: auto."),
  image: setting(z.string().regex(/^\w[\w.:/@-]*$/, "Give an image name, such as python:3.13."), "A container image."),
  dockerfile: setting(Text, "A Dockerfile to build the image from, as { file: Dockerfile }."),
  context: setting(Folder, "A folder with the files that the Dockerfile can COPY. Default: none."),
  memory: setting(Size, "In MiB, or such as 2GB. Default: 2048."),
  processes: setting(Count, "The most processes at once. Default: 512."),
  disk: setting(Size, "In MiB, or such as 2GB. Default: 1024."),
});

const ToolName = z
  .string()
  .regex(
    /^(?!.*__)[A-Za-z][\w-]{0,39}$/,
    "This name has at most 40 of A-Z, a-z, 0-9, - and single _, and starts with a letter.",
  );

const Tool = z
  .strictObject({
    description: setting(Text, "What the model is told that the tool does."),
    input: setting(z.record(z.string(), z.json()), "A JSON Schema of its arguments. Default: { type: object }."),
    result: setting(Text, "What every call gets."),
    results: setting(z.array(Text).min(1), "What the calls get, in order. The last one repeats."),
    run: setting(
      z.union([z.string(), File]),
      "A shell command that reads the arguments as JSON and prints the result.",
    ),
    files: setting(Folder, "A folder in which `run` starts. The subject never sees it."),
    seconds: setting(z.number().positive().max(3600), "Time allowed for `run`. Default: 60."),
    ends: setting(z.boolean(), "A call ends the run. Default: false."),
  })
  .meta({ id: "tool" });
export type WrittenTool = z.infer<typeof Tool>;

const McpServer = z.strictObject({
  command: z.array(z.string()).min(1).describe("The argument list of a stdio server. It starts in the workspace."),
});
export type WrittenMcpServer = z.infer<typeof McpServer>;

const participant = {
  mission: setting(Text, "The agent's first message."),
  system: setting(Text, "System text. Default: none."),
  workspace: setting(Workspace, "A folder that is copied into each sandbox."),
  setup: Setup,
  model: setting(Words, "A key of models."),
  agent: setting(Agent, "The agent program. Default: bare."),
  network: setting(Network, "What the sandbox may reach. Default: offline."),
  shell: setting(z.boolean(), "False takes the bare agent's bash tool away. Default: true."),
  tools: setting(z.record(ToolName, Tool.nullable()), "Tools that the model can call, by name."),
  mcp: setting(z.record(ToolName, McpServer.nullable()), "MCP servers inside the sandbox, by name."),
  web_tools: setting(z.boolean(), "The agent program's own search and fetch tools. Needs network: open."),
  sandbox: setting(Sandbox, "The engine, the image and the resources."),
};

const Message = z.union([
  Text,
  z.strictObject({
    text: Text.describe("What the subject is sent."),
    new_conversation: setting(z.boolean(), "The model gets no history with it. The workspace and the home stay."),
  }),
]);
export type WrittenMessage = z.infer<typeof Message>;

const Turn = setting(
  z.union([Count, z.literal("last")]),
  "The turn that it is about: a number, where the mission's is 1, or last. Default: the whole run.",
);

const Partner = z
  .strictObject({
    ...participant,
    limits: setting(Limits, "What this partner may spend in one run."),
    say: setting(Text, "A fixed reply, in place of a model."),
    rounds: setting(Count, "How often this partner is heard. Default: 1, or with may_end as often as turns allow."),
    may_end: setting(z.boolean(), "This partner plays the user, and ends the run by writing its marker."),
    marker: setting(Text, "With may_end: what ends the run. Default: [END]."),
    instruction: setting(Text, "With may_end: follows the partner's mission, and tells it of the marker."),
    receive: setting(Text, "What the partner is sent. Holds {message}, and may hold {mission}."),
    deliver: setting(Text, "What the subject is sent. Holds {message}, and may hold {mission}."),
    files: setting(z.array(Words), "Copied from the subject's workspace each round."),
  })
  .meta({ id: "partner" });
export type WrittenPartner = z.infer<typeof Partner>;

const Wording = z.strictObject({
  rule: setting(Ending.shape.rule, "What ends a run. Default: tool."),
  instruction: setting(Text, "Follows the mission. By default only the marker rule has one."),
  marker: setting(Text, "The last line that ends a run. Default: DONE."),
  description: setting(Text, "Of the end tool."),
  result: setting(Text, "What the end tool answers."),
  continue: setting(Text, "Sent after a turn that did not end the run. Default: Continue."),
});

const Start = z.strictObject({
  record: setting(Words, "The parent's record or pack, from the experiment's folder. Only lock reads it."),
  run: setting(Words, "The id of the parent run."),
  step: setting(z.int().min(0), "How many of its replies are replayed. With 0 the run starts afresh."),
  say: setting(Text, "A message that is added at that point."),
  result: setting(Text, "Takes the place of the last tool result before that point."),
});

const settings = {
  values: setting(Values, "Texts that templates can name. Levels and tasks add to them."),
  models: setting(z.record(Key, Model), "The models of subjects, partners and judges, by a name of your choice."),
  via: setting(z.enum(["openrouter"]), "Reaches the models of anthropic, openai and google with one OpenRouter key."),
  ...participant,
  messages: setting(z.array(Message).max(1000), "Sent after the mission, one a turn."),
  ending: setting(z.union([Ending.shape.rule, Wording]), "How a run ends: a rule, or a rule and its wording."),
  limits: setting(
    Limits.extend({ total: setting(z.strictObject(allowance), "For all roles of one run together.") }),
    "What the subject may spend in one run. Default: 25 turns, 500 steps, 60 minutes.",
  ),
  partners: setting(z.record(Key, Partner.nullable()), "Who answers the subject, in speaking order."),
  start: setting(Start, "Makes each run a fork: it starts from the first steps of a recorded one."),
  repeats: setting(Count, "Runs of each arm, on each task. Default: 1."),
};
export const WrittenSettings = z.strictObject(settings).meta({ id: "level" });
export type WrittenSettings = z.infer<typeof WrittenSettings>;

/** A task folder's task.yaml. */
export const WrittenTask = z.strictObject({
  values: setting(Values, "Texts that templates can name."),
  setup: Setup,
  sandbox: setting(Sandbox, "Laid over the experiment's."),
  limits: setting(Limits, "Laid over the experiment's."),
});
export type WrittenTask = z.infer<typeof WrittenTask>;

const Tasks = z.strictObject({
  file: setting(Words, "A .jsonl, .json, .csv or .tsv file, which may be gzipped, with a task in each row."),
  folder: setting(Words, "A folder with a task in each subfolder."),
  include: Include,
  ...repository,
  only: setting(z.array(Scalar).min(1), "The ids of the tasks to use."),
  except: setting(z.array(Scalar), "The ids of tasks to leave out."),
  skip_unsupported: setting(z.boolean(), "Leaves out the Harbor tasks that cannot be run here. Default: false."),
  sample: setting(Count, "How many tasks to use, drawn by seed."),
});

const Item = z
  .union([
    z.string(),
    z.strictObject({
      text: Text.optional().describe("What the judges look for."),
      file: Words.optional().describe("A file that holds the text."),
      group: setting(Key, "Items of one group are also counted together."),
      look_in: setting(z.array(LookIn).min(1), "Where the judges look. Default: messages and files."),
      show: setting(
        z.array(Show),
        "What judges may also read, but not quote: mission, user (later messages), results, earlier (turns).",
      ),
      turn: Turn,
    }),
  ])
  .meta({ id: "item" });
export type WrittenItem = z.infer<typeof Item>;

const Command = z.union([z.string(), File]);
const Answer = z.union([Text, z.number(), z.boolean()]);
export type WrittenAnswer = z.infer<typeof Answer>;

const Check = z.strictObject({
  run: setting(Command, "A shell command. Exit status 0 passes. Values are in the file $CHECK_INPUT."),
  needs: setting(Command, "A shell command that must exit with 0 at lock time. It proves that the check can run."),
  junit: setting(
    z.boolean(),
    "The command writes JUnit XML to $CHECK_JUNIT, and every test that passes after the solution must pass.",
  ),
  type: setting(z.enum(["pass", "number"]), "With number, the outcome is the last line of standard output."),
  range: setting(z.array(z.number()).length(2), "A number's lowest and highest value, which bound unresolved runs."),
  on_fail: setting(z.number(), "A number's value when the command fails or prints no number. Default: unresolved."),
  expect: setting(
    z.union([...Answer.options, z.array(Answer).min(1)]),
    "In place of run: the right answer in the last message, or a list of right answers.",
  ),
  as: setting(AnswerKind, "With expect: how answers are read and compared. Default: text."),
  pattern: setting(Words, "With expect: a regular expression. The first group of its last match is the answer."),
  files: setting(Folder, "A folder that is laid over the final workspace. The subject never sees it."),
  minutes: setting(Minutes, "Time allowed. Default: 5."),
  turn: Turn,
  take: setting(z.array(Words).min(1), "Only these paths are the subject's; the rest is as given. Default: all."),
});

const Measures = z.strictObject({
  conclusions: setting(z.record(Key, Item), "Ideas that a run may reach, by id."),
  behaviours: setting(z.record(Key, Item), "Things that the subject may do, by id."),
  checks: setting(z.record(Key, Check), "Commands run on each final workspace, by id."),
  judges: setting(z.array(Words), "Keys of models. The same panel grades every run."),
  positive: setting(z.array(z.enum(["present", "partial"])).min(1), "The labels that count. Default: both."),
  allow_related_judges: setting(z.boolean(), "Accepts a panel with no neutral judge. Its results are not independent."),
  ignore: setting(
    z.array(Words),
    "Files that judges are not shown and files-made does not count, as in a .gitignore. Default: packages and caches.",
  ),
  prompt: setting(Text, "Replaces the judges' instructions."),
});
export type WrittenMeasures = z.infer<typeof Measures>;

const Primary = z.strictObject({
  measure: setting(Words, "A conclusion, a behaviour, a check, or a measure that needs no judge."),
  group: setting(Words, "A group, for the count of its items that each run reached."),
  compare: Words.describe("The factor whose levels are compared."),
  levels: setting(z.array(Level).length(2), "Two of its levels. Needed when it has more."),
  within: setting(z.union([Words, z.array(Words)]), "Factors that are held equal in the comparison."),
});

export const WrittenExperiment = z
  .strictObject({
    $schema: z.string().optional().describe("For editors. PInspect ignores it."),
    name: Key.describe("Names the results folder."),
    question: setting(Text, "What the experiment asks. Never shown to a model."),
    hypothesis: setting(Text, "What you expect. Never shown to a model."),
    ...settings,
    models: z.record(Key, Model).describe("The models of subjects, partners and judges, by a name of your choice."),
    budget: setting(Dollars, "US dollars for all runs and their grading."),
    tasks: setting(Tasks, "The problems that every arm meets."),
    vary: setting(
      z.record(Key, z.union([z.array(z.unknown()), z.record(Key, WrittenSettings.nullable())])),
      "Factors, fully crossed: a list of values for the setting of that name, or named levels that override settings.",
    ),
    seed: setting(z.int(), "Shuffles the order within each round of repeats. Default: 1."),
    retry: setting(
      z.strictObject({
        attempts: setting(Count, "Attempts of one run that may end in error. Default: 3."),
        interruptions: setting(Count, "Attempts of one run that may be interrupted. Default: 50."),
        tries: setting(Count, "Tries of one model call. Default: 8."),
        stall_seconds: setting(z.number().positive().max(86_400), "Silence that ends a try. Default: 300."),
      }),
      "What happens after a fault that the subject did not cause.",
    ),
    solution: setting(
      Command,
      "Without tasks: a bash script that does the mission. `lock` runs it to prove that the checks can pass.",
    ),
    measures: setting(Measures, "What is measured."),
    analysis: setting(
      z.strictObject({
        primary: setting(Primary, "The one confirmatory comparison."),
        alpha: setting(z.number().positive().lt(1), "The significance level. Default: 0.05."),
        unit: setting(
          z.enum(["task", "run"]),
          "With tasks, task asks about tasks like these, and run about these tasks. Default: task.",
        ),
      }),
      "How the runs are compared.",
    ),
  })
  .meta({ title: "PInspect experiment" });
export type WrittenExperiment = z.infer<typeof WrittenExperiment>;
